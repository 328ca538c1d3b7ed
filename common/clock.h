/* Time in microseconds: the run's clock, and durations as people write them. */
#pragma once

#include <glib.h>

typedef gint64 Micros;

#define MILLIS(n) ((Micros)((n)*1000.0))
#define SECONDS(n) ((Micros)((n)*1000000.0))
#define IN_SECONDS(micros) ((double)(micros) / 1e6)

/* Time since the epoch that never steps: the monotonic clock plus a fixed offset. */
Micros clock_now(void);

/* Processes on one kernel that share the offset share the clock exactly. */
Micros clock_offset(void);
void clock_set_offset(Micros offset);

/* Appends RFC 3339 in UTC, to the microsecond. */
void clock_append(GString *out, Micros time);

/* Reads "200ms", "1.5s", "2m", "1h" or "1m30s", up to a week. */
gboolean duration_parse(const char *text, Micros *duration, GError **error);
