/* What a stock server prints when it is run the same way as the target. */
#pragma once

#include "suite/run.h"
#include "suite/upstream/schedule.h"

/* A folder in the cache with NAME.out for each test that a stock server ran to its end. The first
 * call for a corpus, schedule and database name runs a scratch server. */
char *stock_outputs(const SuiteRun *run, const char *tests, const Schedule *schedule,
                    const char *database, GError **error);

/* Whether two outputs are the same, but for the words in which the server refuses a C library or
 * one of its own files. */
gboolean stock_matches(const char *stock, const char *actual);
