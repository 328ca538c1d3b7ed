/* One run of the suites, as its three engines see it. */
#pragma once

#include "suite/footprint.h"
#include "suite/server.h"
#include "suite/suite.h"
#include "suite/upstream/corpus.h"

#define SUITE_DOMAIN "behavior_and_core_experience"

typedef struct {
    const SuiteOptions *options;
    const Target *target;
    const Target *writer; /* the target, or its primary */
    const Server *server; /* the writer */
    int major;
    Footprint *footprint;
    Results *results;
    Restarter restart; /* of the writer */
    /* For upstream's tests: */
    char *bindir;
    Corpus *corpus;
    const char *obstacle; /* why they can only be listed; or NULL */
} SuiteRun;

/* Whether the options ask for a test of this id, place and weight. */
gboolean suite_selects(const SuiteOptions *options, const TestResult *test);

/* The same for some test in that place whose id begins with `prefix`. */
gboolean suite_may_select(const SuiteOptions *options, const TestResult *place, const char *prefix);

/* Each lists its tests with results_ask, and adds their results, even when it then fails because it
 * could not go on. */
gboolean regress_run(const SuiteRun *run, GError **error);
gboolean isolation_run(const SuiteRun *run, GError **error);

/* Whether the options can select any of its tests; known without a corpus. */
gboolean regress_wanted(const SuiteOptions *options);
gboolean isolation_wanted(const SuiteOptions *options);
