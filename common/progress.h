/* What is going on, on standard error: lasting lines, and one live line below them. */
#pragma once

#include <glib.h>

void progress_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Whether a live line would be shown now: at most ten times a second on a terminal, and elsewhere
 * every ten seconds, by the machine's clock. */
gboolean progress_live_is_due(void);

/* Replaces the live line, or with no terminal prints it, if it is due. */
void progress_live(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Removes the live line; call it before printing a result. */
void progress_clear(void);
