/* alarm and setitimer, on which all of PostgreSQL's time-outs rest. The kernel never sees them. */
#pragma once

#include "site/time/filter.h"

extern const Trap alarm_traps[];

/* Sends the signal of an alarm that is due. */
void alarm_ring(Program *program);
