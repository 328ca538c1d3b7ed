/* Runs a search in real labs, and keeps its folder up to date after each run. */
#pragma once

#include "lab/explore/search.h"
#include "lab/matrix/pool.h"
#include "lab/run/spec.h"

typedef struct {
    Search *search;
    const PoolLimits *limits;
    const RunSpec *spec;    /* with no scenario */
    const RunSpec *against; /* the other side, or NULL */
    const SearchCorpus *corpus;
    const char *stop_at;   /* a symptom whose first shrunk and confirmed finding ends it, or NULL */
    ExploreRecord *record; /* to which the runs and findings are added */
} Exploration;

gboolean explore_run(const Exploration *exploration, GError **error);
