#include "common/starvation.h"

#include <time.h>

/* Longer than the head start that the scheduler gives to who has slept. */
#define WORK MILLIS(40)
#define LONGEST MILLIS(600)

static Micros worked(void) {
    return clock_processor_time(CLOCK_THREAD_CPUTIME_ID) / 1000;
}

void starvation_sample(Starvation *starvation) {
    if (clock_is_simulated())
        return;
    Micros began = clock_outside(), before = worked();
    while (worked() - before < WORK && clock_outside() - began < LONGEST)
        continue;
    starvation->got += MAX(worked() - before, 1);
    starvation->wanted += clock_outside() - began;
}

gint64 starvation_percent(const Starvation *starvation) {
    return starvation->wanted ? (100 * starvation->got - 1) / starvation->wanted + 1 : 0;
}
