/* What a stock server prints when it is run the same way as the target. */
#pragma once

#include "suite/run.h"
#include "suite/upstream/schedule.h"

#define STOCK_FAILS_TOO \
    "a stock server fails it too: it may be for another release, or need an earlier test"

typedef struct {
    DriverKind kind;
    const char *tests; /* their folder */
    const Schedule *schedule;
    const char *database;
} StockSpec;

/* Sets `*outputs` to a folder in the cache, which a scratch server fills at the first call for such
 * a spec. With no server of the target's release or the corpus's, it only adds a note. */
gboolean stock_run(const SuiteRun *run, const StockSpec *spec, char **outputs, GError **error);

/* DRIVER_NOT_RUN if `outputs` is NULL or lacks the test. `output`, unless NULL, gets the path of
 * what it printed. */
DriverOutcome stock_outcome(const char *outputs, const char *name, char **output);

/* Whether the test failed, and did no better there. A wrong answer excuses no crash, and nothing a
 * hang. */
gboolean stock_fails_too(const char *outputs, const DriverTest *test);

/* A server may refuse a C library, or one of its own files, in any words. This is `stock` with
 * those of `actual`, as far as the two agree otherwise. */
char *stock_in_words_of(const char *stock, const char *actual);
