/* When a replay sends each of a trace's requests. Of two that were under way together, the one sent
 * later may have got a lock first; sent in the recorded order, they could wait for each other for
 * ever. So a request is held back until where its answer came, which also gives every server the
 * same order. */
#pragma once

#include "oracle/trace.h"

typedef struct {
    guint release;     /* it is sent just before the step with this index, which may be its own */
    gboolean ends_txn; /* it frees locks, so it goes at once, and others wait for its answer */
    gboolean waits;    /* it was seen to wait, so it goes before the commit that it waited for */
} Pace;

/* One for each step. */
Pace *pacing_plan(const Trace *trace);
