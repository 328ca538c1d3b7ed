/* Whether the machine is too busy to be fair to a cluster. A crowded one never stands still for
 * long, yet a server may need seconds on it to take a connection. */
#pragma once

#include "common/clock.h"

typedef struct {
    Micros got, wanted; /* processor time, and the time that getting it took */
} Starvation;

/* Works for a moment, and adds what that took. It holds the loop up for well under a stall. */
void starvation_sample(Starvation *starvation);

/* How much of a processor the samples got, rounded up; 0 if there were none. */
gint64 starvation_percent(const Starvation *starvation);

/* Up to this, a cluster that does not recover may only be starved. */
enum { STARVED_PERCENT = 8 };
