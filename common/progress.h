/* What is going on, on standard error: lasting lines, and one live line below them. */
#pragma once

#include <glib.h>

void progress_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* On a terminal, replaces the live line. Elsewhere it is printed at most every ten seconds. */
void progress_live(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Removes the live line; call it before printing a result. */
void progress_clear(void);
