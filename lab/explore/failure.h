/* What went wrong in a run, and how it came about. Failures of one cause are one finding. */
#pragma once

#include "report/explore.h"

typedef struct {
    Symptom symptom;
    const char *cause; /* interned, so that equal causes are one pointer */
} RunFailure;

static inline gboolean failure_equal(RunFailure a, RunFailure b) {
    return a.symptom == b.symptom && a.cause == b.cause;
}

/* An array of RunFailure, each once: the violations, then the incidents that are not by design. */
GArray *failures_of(const Verdict *verdict);
