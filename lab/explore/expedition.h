/* Runs a search in real labs, and keeps its folder up to date after each run. */
#pragma once

#include "lab/explore/search.h"
#include "lab/matrix/pool.h"

typedef struct {
    Search *search;
    const PoolLimits *limits;
    const char *folder;
    const json_t *request, *cell; /* see ground.h */
    const char *stop_at;          /* an invariant whose first shrunk finding ends it, or NULL */
    json_t *record;               /* explore.json, to which the runs and findings are added */
} Expedition;

gboolean expedition_run(const Expedition *expedition, GError **error);
