/* Tests that do not run because they might harm what else the server holds. */
#pragma once

#include "suite/results.h"

/* Adds the test as not scored. `why` is such as "it resets statistics". */
void left_out_add(Results *results, TestResult test, const char *why);

/* Sums up those from the `first` test on. If one is Core, the run is no pass. `other_data` is
 * footprint_other_data's. */
void left_out_explain(Results *results, guint first, const char *other_data);
