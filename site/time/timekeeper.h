/* The timekeeper. It runs a program, and all that this starts, on a clock of their own, and moves
 * that clock to their next deadline whenever they have nothing to do. See docs/time.md. */
#pragma once

#include <glib.h>

/* Runs `argv`, which talks to it through common/skip.h, and passes on the signals that end a run.
 * Returns the exit status; or -1, with the reason, if the program must be run in real time instead.
 * Once in a process, and before it starts any thread or child. */
int timekeeper_run(const char *const *argv, GError **error);
