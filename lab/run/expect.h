/* What a scenario expects of its report, which decides the exit status. */
#pragma once

#include "common/error.h"
#include "common/yaml.h"

/* NULL-ended. */
extern const char *const expect_invariants[];

/* The expectations that apply to this stack and cluster. `map` may be NULL. */
json_t *expect_read(const Yaml *map, const char *stack, const char *cluster, GError **error);

/* Adds to the array `mismatches` whatever the report proves to be otherwise. */
ExitStatus expect_judge(const json_t *expect, const json_t *report, json_t *mismatches);
