/* Upstream's regression tests: which to run, in what database, and how each is judged. */
#pragma once

#include "suite/run.h"

/* Whether the options can select any of its tests; known without a corpus. */
gboolean regress_wanted(const SuiteOptions *options);
gboolean regress_run(const SuiteRun *run, GError **error);
