/* What a scenario expects of its run, which decides the exit status. It is kept in run.json, and
 * judged here alone. */
#pragma once

#include "checker/evidence.h"
#include "checker/verdict.h"

typedef enum { EXPECT_HOLDS, EXPECT_VIOLATED, EXPECT_ANY } ExpectedRuling;
extern const char *const expected_ruling_names[];

/* Of a number in report.json, or of a list's length. NAN is no bound. */
typedef struct {
    const char *path;
    double at_least, at_most;
} FigureBounds;

typedef struct {
    ExpectedRuling invariants[INVARIANT_COUNT];
    Maybe failover;
    unsigned ended_by; /* a bit for each EndedBy that will do; 0 for any */
    unsigned caveats;  /* a bit for each CaveatCode that must be there */
    GArray *figures;   /* FigureBounds */
} Expectations;

json_t *expect_to_json(const Expectations *expect);

/* Borrows from `object`. With NULL: that every invariant holds. */
Expectations expect_from_json(const json_t *object, Arena *arena);

/* Sets the verdict's `status`, `expected` and `mismatches`. */
void expect_judge(const Evidence *run, Verdict *verdict);
