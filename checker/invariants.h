/* The invariants: one row has all that is known of each. */
#pragma once

#include "checker/verdict.h"

typedef struct Judge Judge;

typedef struct {
    const char *name;
    const char *promise; /* for a newcomer */

    /* The workloads that bring it, NULL-ended. Every run has the ledger. */
    const char *const *workloads;

    /* Gives its ruling, once all is measured. Only a history that cannot be read is an error. */
    gboolean (*judge)(Judge *judge, GError **error);

    /* Of a violation: adds to the advice, and gives the cause in a few words, or NULL. */
    const char *(*advise)(Judge *judge);
} Invariant;

extern const Invariant invariant_table[INVARIANT_COUNT];

/* NULL-ended, in the table's order. */
const char *const *invariant_names(void);

/* Whether some invariant judges this workload's history. */
gboolean invariants_cover(const char *workload);
