/* A scratch server for `pglab suite` to be pointed at, and small inputs for it. Strings last until
 * the end of the test case. */
#pragma once

#include "suite/target.h"
#include "tests/support/testing.h"

#define NO_UPSTREAM "-no-pg-regress", "-no-isolation-regress"
/* The backend kills itself, so the postmaster ends every session and recovers. */
#define KILL_BACKEND "EXECUTE format('COPY (SELECT) TO PROGRAM ''kill -9 %s''', pg_backend_pid());"
#define CRASH "DO $$ BEGIN " KILL_BACKEND " END $$;"

/* g_test_run, with the server up. A case leaves it as empty as it found it. */
int suite_server_run_tests(void);
const Target *suite_server(void);

const char *keep(char *text);

/* A query's first value, or "". */
const char *ask_in(const char *database, const char *sql);
const char *ask(const char *sql);

/* Changes if something is made or dropped, in the database or on the server. */
const char *state_of(const char *database);

/* Arguments of pglab suite. `more` is libpq's keywords; `tests` and `specs` are schedules. */
const char *url_with(const char *more);
const char *out_flag(void);
const char *corpus_flag(const char *tests, const char *specs);
const char *probes_flag(const char *yaml);

/* Starts a program, and returns once a statement of its has reached pg_sleep. */
GSubprocess *start_until_asleep(const char *const *argv);
void interrupt_sleeper(GSubprocess *process);

/* A test's entry in a report; if it was not scored, the list of all such. */
const char *test_line(const json_t *report, const char *id);

#define assert_test(report, id, part) assert_contains(test_line(report, id), part)
#define assert_key(report, key, part) assert_contains(keep(json_line(json_at(report, key))), part)
