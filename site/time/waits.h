/* Calls with a time-out. The kernel's own time-out is never early, as the lab's clock is never
 * behind; where it would be late, we interrupt the thread and give the result of a time-out. */
#pragma once

#include "site/time/filter.h"

extern const Trap wait_traps[];

/* When the thread's wait is to be ended, or NEVER. */
Micros wait_due(const Thread *thread);

/* The latest end of a wait that is so close behind `first` that one jump may serve both. */
Micros waits_shared_end(Micros first);

/* Asks it to stop, for wait_settle. */
void wait_interrupt(Thread *thread);

/* For a thread that a signal or wait_interrupt has stopped. If that broke a wait, it either ends as
 * a time-out or tells the time that is left. One that the kernel then resumes is trapped again. */
void wait_settle(Thread *thread);
