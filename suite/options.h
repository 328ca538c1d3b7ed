/* What a run of the suites is asked to be, and which tests that selects. */
#pragma once

#include "suite/restart.h"
#include "suite/results.h"

/* Zero is the default of each. */
typedef struct {
    int major;               /* to be compatible with; by default what the server claims */
    const char *bindir;      /* of that major's psql, pg_regress and stock server */
    const char *corpus;      /* corpus_find's source */
    const char *probes;      /* a tree of probes, in place of the shipped one */
    const char *category;    /* part of a domain's or topic's name */
    const char *const *only; /* ids of tests, with * and ? */
    const Target *primary;   /* for what writes, when the target is a replica */
    gboolean core_only, no_regress, no_isolation, no_probes;
    gboolean allow_dirty; /* run in a database that has user objects */
    gboolean disposable;  /* nothing on the server matters, so every test may run */
    gboolean force;       /* run upstream's tests even where session state is not kept */
    int parallel;         /* probes at once */
    int shards;           /* databases for the isolation specs */
    Micros timeout;       /* of each test */
    Restarter restart; /* when a test has broken it, and to load the libraries that probes need */
} SuiteOptions;

/* Whether the options ask for a test of this id, place and weight. */
gboolean suite_selects(const SuiteOptions *options, const TestResult *test);

/* The same for some test in that place whose id begins with `prefix`. */
gboolean suite_may_select(const SuiteOptions *options, const TestResult *place, const char *prefix);
