/* Keeps a probe away from what else the server holds. Probes run in the given database. */
#pragma once

#include "suite/probe/expand.h"
#include "suite/probe/probe.h"
#include "suite/run.h"

/* Why the probe may not run; or NULL. Sets `*hide_public` if it may run only with no schema on its
 * search path but the run's. `pooled` is for a target that keeps no session state. */
char *screen_probe(const SuiteRun *run, const Probe *probe, const Placeholders *values,
                   gboolean pooled, gboolean *hide_public);
