/* What the clock library (data/clock_library.c) is told: by the timekeeper, how far the lab's clock
 * is ahead; and by a node's agent, how wrong the node's wall clock is. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

#define CLOCK_LIBRARY "site/time/clock_library.so"

/* The library's entry point is the address of this. */
typedef struct {
    int (*read_below)(clockid_t, struct timespec *); /* the clock that is shifted */
    _Atomic int64_t gained;                          /* in microseconds */
} ClockBase;

#define CLOCK_SHIFT_FILE "/run/pglab-clock"

/* At the monotonic time `since` the clock is `offset` ahead, and it gains `drift` of all time that
 * passes. Times are in microseconds. */
typedef struct {
    int64_t since, offset;
    double drift;
} ClockShift;

/* The agent fills in the next slot and then names it, so that readers need no lock. */
enum { CLOCK_SHIFT_SLOTS = 16 };
typedef struct {
    atomic_uint current;
    ClockShift slots[CLOCK_SHIFT_SLOTS];
} ClockShiftFile;

static inline int64_t clock_shift_at(const ClockShift *shift, int64_t monotonic) {
    return shift->offset + (int64_t)(shift->drift * (double)(monotonic - shift->since));
}
