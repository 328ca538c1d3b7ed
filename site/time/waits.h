/* Calls with a time-out. The kernel's own time-out is never early, as the lab's clock is never
 * behind; where it would be late, we interrupt the thread and give the result of a time-out. */
#pragma once

#include "site/time/filter.h"

extern const Trap wait_traps[];

/* When the thread's wait is to be ended, or NEVER. */
Micros wait_due(const Thread *thread);

/* Moves the clock to `first`, or to the end of a wait so close behind that one jump serves both. */
void waits_jump(Micros first);

/* Lets a held thread go on, and asks any other to stop, for wait_settle. */
void wait_end(Thread *thread);

/* For a thread that a signal or wait_end has stopped. If that broke a wait, it either ends as
 * a time-out or tells the time that is left. One that the kernel then resumes is trapped again. */
void wait_settle(Thread *thread);
