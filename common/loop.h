/* Waiting on the one main loop: every wait has a deadline, and Ctrl-C ends it. */
#pragma once

#include "common/clock.h"

/* From now on SIGINT, SIGTERM and SIGHUP make waits fail with ERROR_INTERRUPTED. */
void loop_catch_interrupts(void);
gboolean loop_interrupted(void);

/* Lets waits work again, for the clean-up after an interrupt. */
void loop_clear_interrupt(void);

/* Runs the loop until *done is set. Fails with ERROR_TIMEOUT or ERROR_INTERRUPTED. */
gboolean loop_wait(const gboolean *done, Micros timeout, GError **error);

gboolean loop_sleep(Micros duration, GError **error);

/* Returns TRUE, or FALSE with the reason why not yet. */
typedef gboolean (*LoopCondition)(gpointer data, GError **why_not);

/* Tries `condition` every `interval`. A time-out names `what` and the last reason. */
gboolean loop_until(const char *what, LoopCondition condition, gpointer data, Micros interval,
                    Micros timeout, GError **error);
