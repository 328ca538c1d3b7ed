/* One run of the suites, as its three engines see it. Each lists its tests with results_ask, and
 * adds their results, even when it then fails because it could not go on. */
#pragma once

#include "suite/footprint.h"
#include "suite/options.h"
#include "suite/server.h"
#include "suite/server_info.h"
#include "suite/upstream/corpus.h"

#define SUITE_DOMAIN "behavior_and_core_experience"

typedef struct {
    const SuiteOptions *options;
    const Target *target;
    const Target *writer;     /* the target, or its primary */
    const ServerInfo *server; /* the writer */
    int major;
    Footprint *footprint;
    Results *results;
    Restarter restart; /* of the writer */
    /* For upstream's tests: */
    char *bindir;
    Corpus *corpus;
    const char *obstacle; /* why they can only be listed; or NULL */
} SuiteRun;
