/* Reads a scenario's `expect`. The checker judges it. */
#pragma once

#include "checker/expect.h"
#include "common/yaml.h"

typedef struct {
    const char *stack;
    const char *cluster; /* NULL if no scope in the file can mean it */

    /* The cluster is a user's file that the scenario was not written for. What the scenario expects
     * to go wrong is then no excuse: it was said of its own cluster. */
    gboolean foreign;
} ExpectScope;

/* `map` may be NULL. The result borrows from it, and from the arena. */
gboolean expect_read(const Yaml *map, const ExpectScope *scope, Expectations *expect, Arena *arena,
                     GError **error);
