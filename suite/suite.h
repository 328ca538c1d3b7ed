/* The compatibility suites against one server: upstream's regression tests, its isolation specs,
 * and the probes. The server is left as it was found. */
#pragma once

#include "suite/release.h"
#include "suite/restart.h"
#include "suite/results.h"
#include "suite/target.h"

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
