/* The lab's threads stop for the timekeeper at a trapped call, a signal, a fork and an exec. */
#pragma once

#include "site/time/filter.h"

extern const Trap stop_traps[];

/* Traces this process and all that it starts. They die with us. */
gboolean stops_trace(pid_t first);

/* Lets all stopped threads go on. Returns the exit status of `first` if it has now ended, or -1. */
int stops_serve(pid_t first);

/* For an idle lab. A parent that was killed as it forked never tells of its child, which would wait
 * for ever. Returns whether there was one. */
gboolean stops_end_orphans(void);

void stops_end_all(void);
