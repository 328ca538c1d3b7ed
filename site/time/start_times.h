/* A process's start in /proc/PID/stat, on the lab's clock. Patroni takes a postmaster for another
 * program if that differs by 3 s from the start in postmaster.pid. */
#pragma once

#include "site/time/filter.h"

/* They turn the opening of such a file into the making of a copy, and set the thread's `forged`. */
extern const Trap start_time_traps[];

/* Fills the copy, when that call returns. */
void start_time_finish(Thread *thread);
