/* Carries out a matrix's runs, and keeps its folder up to date after each. */
#pragma once

#include "lab/matrix/pool.h"

/* The folder under `results` of the newest matrix that has the same cells and seeds. */
char *campaign_find(const char *results, const json_t *matrix, GError **error);

/* Takes over the runs that have a verdict from the same matrix in `folder`, if there is one. */
gboolean campaign_resume(const char *folder, json_t *matrix, GError **error);

/* Runs what the matrix lacks. `baseline` may be NULL. */
gboolean campaign_run(const char *folder, json_t *matrix, const json_t *baseline,
                      const PoolLimits *limits, GError **error);

/* Prints the cells and how often each would run. */
void campaign_preview(json_t *matrix, gboolean json);
