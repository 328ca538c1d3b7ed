/* The compatibility suites against one server: upstream's regression tests, its isolation specs,
 * and the probes. The server is left as it was found. */
#pragma once

#include "suite/options.h"

/* Adds to the results; the regression tests' ids begin "regress-", the specs' "isolation-". Fails
 * only for bad input, before anything is written. All other trouble, and Ctrl-C, is recorded as
 * something that could not run. */
gboolean suite_run(const SuiteOptions *options, const Target *target, Results *results,
                   GError **error);

/* The same on a disposable server, in a new database that is dropped afterwards. `conninfo` reaches
 * a superuser. */
gboolean suite_run_in_lab(const SuiteOptions *options, const char *conninfo, Results *results,
                          GError **error);

/* Refuses what suite_run would, as far as can be told without a server. */
gboolean suite_check(const SuiteOptions *options, GError **error);
