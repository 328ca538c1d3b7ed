/* What a process of a lab can ask of the timekeeper (site/time/), which runs a lab that skips idle
 * time. Without one, the lab is in real time and these do nothing. */
#pragma once

#include <glib.h>

/* Whether this process is on a lab's own clock. */
gboolean skip_has_keeper(void);

/* Time is skipped only while this is allowed: a wait for the world outside looks idle too. */
void skip_allow(gboolean allowed);

/* How many microseconds the lab's clock is ahead of the machine's. */
gint64 skip_gained(void);

/* Which program did not follow the lab's clock, and how; or NULL. For g_free. */
char *skip_stray(void);

/* The questions travel as a prctl that the kernel does not have. */
enum { SKIP_PRCTL = 0x70676c62, SKIP_STRAY_SIZE = 256 };
typedef enum { SKIP_ASK_GAINED, SKIP_ASK_ALLOW, SKIP_ASK_STRAY } SkipQuestion;
