/* Upstream's isolation specs, dealt over several databases. Specs can disturb each other through
 * the server that they share, so a failure counts only once it has happened alone. */
#pragma once

#include "suite/run.h"

/* Whether the options can select any of its tests; known without a corpus. */
gboolean isolation_wanted(const SuiteOptions *options);
gboolean isolation_run(const SuiteRun *run, GError **error);
