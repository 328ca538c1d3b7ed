/* Tests that went wrong for the same reason, so that a builder sees what to fix next. */
#pragma once

#include "suite/results.h"

typedef struct {
    const char *name; /* the tests' `kind` */
    int count;
    const TestResult *example;
} Cause;

/* Of the tests with this status, most common first. It borrows from the results. */
GArray *causes_find(const Results *results, TestStatus status);

/* An error without what varies from one statement to the next: "42P01 relation ... does not exist".
 * `sql_state` may be NULL. */
char *cause_of_error(const char *sql_state, const char *message);

/* "topic/id: reason", on one short line. */
char *cause_example(const Cause *cause);
