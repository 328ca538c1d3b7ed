/* The invariants: one row has what each promises, and who judges it. */
#pragma once

#include "checker/judge.h"

typedef struct {
    const char *promise; /* for a newcomer */

    /* The workloads that bring it, NULL-ended. Every run has the ledger. */
    const char *const *workloads;

    /* Gives its ruling, once all is measured. Only a history that cannot be read is an error. */
    gboolean (*judge)(Judge *judge, GError **error);

    /* Of a violation: adds to the advice, and gives the cause in a few words, or NULL. */
    const char *(*advise)(Judge *judge);
} Invariant;

extern const Invariant invariant_table[INVARIANT_COUNT];

/* Whether some invariant judges this workload's history. */
gboolean invariants_cover(const char *workload);
