/* How busy the machine is right now. The kernel's load average lags by a minute, which is far
 * longer than a lab's boot, so the run queue is sampled instead. */
#pragma once

#include "common/clock.h"

typedef struct {
    double runnable; /* tasks on or waiting for a processor, averaged over about a second */
    Micros sampled;
} Load;

/* Call it many times a second. */
void load_sample(Load *load);

/* Whether there is memory for this many more labs. */
gboolean load_memory_suffices(int labs);
