/* Timers and waits on the one main loop, all by the run's clock. Ctrl-C ends a wait. */
#pragma once

#include "common/clock.h"

/* Calls `function` once, which must return G_SOURCE_REMOVE. */
guint loop_after(Micros delay, GSourceFunc function, gpointer data);

/* Calls `function` until it returns G_SOURCE_REMOVE. Calls that were missed are not made up for. */
guint loop_every(Micros period, GSourceFunc function, gpointer data);

/* As loop_every, at the multiples of `period`, which is a multiple or a part of CLOCK_BEAT. */
guint loop_on_beat(Micros period, GSourceFunc function, gpointer data);

/* Ends a timer that has not yet ended, unless *timer is 0, and sets that to 0. */
void loop_cancel(guint *timer);

/* Waits until something happens, and handles it. Neither a deadline nor Ctrl-C ends it. Like
 * every wait, it may not be called from a callback. */
void loop_turn(void);

/* From now on SIGINT, SIGTERM and SIGHUP make waits fail with ERROR_INTERRUPTED. */
void loop_catch_interrupts(void);
gboolean loop_interrupted(void);

/* As if such a signal had come. */
void loop_interrupt(void);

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
