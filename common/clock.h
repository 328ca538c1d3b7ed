/* Time in microseconds: the run's clock, and durations as people write them. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef gint64 Micros;

#define MILLIS(n) ((Micros)((n)*1000.0))
#define SECONDS(n) ((Micros)((n)*1000000.0))
#define IN_SECONDS(micros) ((double)(micros) / 1e6)

/* MIN and MAX read an argument twice, and a clock moves between the two. */
static inline Micros micros_min(Micros a, Micros b) {
    return MIN(a, b);
}

static inline Micros micros_max(Micros a, Micros b) {
    return MAX(a, b);
}

/* Time since the epoch that never steps: the monotonic clock plus a fixed offset. */
Micros clock_now(void);

/* What recurs in a lab does so on a common beat, since each distinct wake-up costs a lab that skips
 * idle time a jump of its clock. */
#define CLOCK_BEAT MILLIS(100)

/* The time until clock_now() is next `phase` past a multiple of `period`; never 0. */
Micros clock_until_beat(Micros period, Micros phase);

/* Processes on one kernel that share the offset share the clock exactly. */
Micros clock_offset(void);
void clock_set_offset(Micros offset);

/* The machine's own clocks, only for what is compared with another program's reading of them. */
Micros clock_machine_wall(void);
Micros clock_machine_monotonic(void);

/* The nanoseconds for which the process of clock_getcpuclockid has run; 0 if it has ended. */
gint64 clock_processor_time(clockid_t process);

/* clock_now, less the idle time that the lab has skipped: the time of the people who wait. */
Micros clock_outside(void);

/* That in UTC, for naming and dating results. */
GDateTime *clock_date(void);

/* A time of the run's clock on the machine's monotonic one, as g_source_set_ready_time wants it. */
Micros clock_to_monotonic(Micros time);

/* For tests. From now on the clock stands still, but for clock_advance, by which the loop jumps to
 * the next timer whenever it has nothing to do. */
void clock_simulate(void);
gboolean clock_is_simulated(void);
void clock_advance(Micros length);

/* Appends RFC 3339 in UTC, to the microsecond. */
void clock_append(GString *out, Micros time);

/* Reads "200ms", "1.5s", "2m", "1h" or "1m30s", up to a week. */
gboolean duration_parse(const char *text, Micros *duration, GError **error);
