/* JUnit XML, as CI systems read it. */
#pragma once

#include <glib.h>

typedef enum {
    JUNIT_PASSED,
    JUNIT_FAILED,
    JUNIT_ERROR, /* it could not be judged */
    JUNIT_SKIPPED,
} JunitOutcome;

typedef struct {
    const char *suite; /* cases that share it are put together */
    const char *name;
    JunitOutcome outcome;
    double seconds;
    const char *message; /* one line, or NULL */
    const char *detail;  /* or NULL */
} JunitCase;

typedef struct Junit Junit;

Junit *junit_new(const char *name);
void junit_free(Junit *junit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Junit, junit_free)

/* Keeps none of the strings, which may hold any bytes. */
void junit_add(Junit *junit, const JunitCase *test);

char *junit_render(const Junit *junit);
