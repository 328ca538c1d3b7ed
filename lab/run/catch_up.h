/* Whether every instance has the same rows, by each workload's digest. */
#pragma once

#include "lab/run/run.h"

typedef struct {
    Run *run;
    const Claims *claims;

    /* What the last comparison found. */
    gboolean differ;                            /* two instances answered, and not alike */
    gboolean timed_out;                         /* a question did, so nothing is known */
    const char *conninfos[STACK_MAX_INSTANCES]; /* by which to read each instance; may be NULL */
} CatchUp;

/* A LoopCondition on a CatchUp. */
gboolean catch_up_done(gpointer catch_up, GError **why_not);
