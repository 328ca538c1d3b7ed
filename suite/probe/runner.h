/* Runs probes: many at once, in a schema of the run's own, with the extensions that they name. */
#pragma once

#include "suite/run.h"

enum { PROBES_PARALLEL = 50 };

/* `target` describes the run's target, which may be a replica of run->server. The teardowns of
 * probes that an interrupt cut short are run before it returns ERROR_INTERRUPTED. */
gboolean probes_run(const SuiteRun *run, const ServerInfo *target, const GPtrArray *probes,
                    GError **error);
