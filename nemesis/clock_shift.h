/* The file through which a node's agent tells the preloaded library how wrong the wall clock is. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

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
