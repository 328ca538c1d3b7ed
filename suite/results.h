/* What a run of tests found, and its reports: text, YAML, JSON, JUnit and HTML. */
#pragma once

#include "common/clock.h"
#include "common/error.h"
#include "common/json.h"

typedef enum {
    TEST_PASSED,
    TEST_FAILED,
    TEST_SKIPPED, /* not scored, for the reason given */
} TestStatus;

typedef struct {
    const char *domain, *topic, *id; /* reports group by the first two */
    TestStatus status;
    gboolean optional; /* its failure does not decide the exit status */
    Micros duration;
    const char *reason; /* one line; this and the rest may be NULL */
    const char *diff;
    const char *description;
    const char *sql_state;
    const char *kind;    /* what it shares with others of the same cause; by default the reason */
    gboolean rows_right; /* it failed, but not by its rows */
    gboolean silent;     /* the server accepted a statement that then had no effect */
    gboolean alter;      /* the test writes */
} TestResult;

typedef struct {
    char *title;
    GPtrArray *tests;   /* TestResult */
    GPtrArray *asked;   /* TestResult: see results_ask */
    GPtrArray *notes;   /* strings */
    GPtrArray *not_run; /* strings: what was asked for and could not run, and why */
    json_t *facts; /* top-level keys of the YAML and JSON reports: "target", "run" and others */
    json_t *tables;
    gboolean verbose;     /* say each result as it comes */
    gboolean interrupted; /* Ctrl-C was taken in hand, so the loop no longer shows it */
    Micros started;
    GStringChunk *strings;
} Results;

Results *results_new(const char *title);
void results_free(Results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_free)

/* Copies the test. Here and below, text is made printable and loses any target's password. */
void results_add(Results *results, const TestResult *test);

/* Adds it as not scored. */
void results_skip(Results *results, TestResult test, const char *why);

/* Notes a test that was asked for, so that it cannot vanish from the report. */
void results_ask(Results *results, const TestResult *test);

/* Adds each of those that has no result yet as not scored, for this reason. */
void results_settle(Results *results, const char *why);

/* Something that explains the results. It is said at once, and once only. */
void results_note(Results *results, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Records, and says at once, that `what` could not run. The run is then no pass. */
void results_not_run(Results *results, const char *what, const char *why);

/* Adds a row to the table of this title in the text and HTML reports. The first is its heading. */
void results_row(Results *results, const char *table, const char *const *cells);

typedef struct {
    int core_total, core_passed, optional_total, optional_passed, skipped, silent;
} Tally;

/* A NULL domain or topic means all. */
Tally results_tally(const Results *results, const char *domain, const char *topic);

/* Failed if a Core test failed; else inconclusive if something could not run or nothing was scored.
 */
ExitStatus results_status(const Results *results);

/* One line: the verdict and the scores. */
char *results_summary(const Results *results);

char *results_tables(const Results *results);
char *results_text(const Results *results);
json_t *results_json(const Results *results);
char *results_junit(const Results *results);
char *results_html(const Results *results);

/* Writes the YAML report to `path`, and beside it the same name with .json, .xml and .html. */
gboolean results_write(const Results *results, const char *path, GError **error);

/* Refuses, before the run, a path that cannot be written or whose neighbours are not a report's. */
gboolean results_check_path(const char *path, GError **error);

/* For the reports: the tests of each topic, as arrays in an array, sorted by domain and topic. */
GPtrArray *results_by_topic(const Results *results);

/* "permission denied", "not configured" or "not supported", by the SQLSTATE; else NULL. */
const char *results_cause(const TestResult *test);
