/* How long a node's threads wait for a processor. Pods have control groups of their own, so they
 * can starve while the lab's programs run well. The kernel's count tells it for each. */
#pragma once

#include "common/clock.h"

/* The time between two looks. */
#define RUN_QUEUE_PERIOD SECONDS(5)

typedef struct {
    GHashTable *threads; /* at the last look; NULL before the first */
} RunQueue;

/* The longest that a thread below `proc` has waited since the last look, of those that got no more
 * than STARVED_PERCENT of the time that they wanted. A busy machine alone gives next to nothing. */
Micros run_queue_starved(RunQueue *queue, const char *proc);
void run_queue_clear(RunQueue *queue);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunQueue, run_queue_clear)
