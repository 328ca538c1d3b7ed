/* A run directory holds its scenario and cluster files, so `pglab run DIR` can make the run again.
 */
#pragma once

#include "lab/run/plan.h"

/* Writes them into the run directory, without secrets. */
gboolean again_keep_files(const Plan *plan, const char *run_dir, GError **error);

/* Makes `spec`, whose scenario is a run directory, ask for that run. What could name a program, and
 * each secret, is not taken from the directory and must be among the options that are `given`. */
gboolean again_read(RunSpec *spec, const RunSpec *given, GError **error);
