/* What each server did, counted in a fixed number of slices of time, so that a drawing of a million
 * operations is no larger than one of a thousand. */
#pragma once

#include "checker/evidence.h"

enum { SLICES = 960, MOST_LANES = 12, COLUMNS = 120, LATENCY_STEPS = 128 };

typedef enum {
    CALL_KEPT,
    CALL_ERASED,
    CALL_WARNED,
    CALL_WARNED_ERASED,
    CALL_READ,
    CALL_STALE_READ,
    CALL_ERASED_READ,
    CALL_COUNT,
} CallKind;

typedef struct {
    const char *name;
    const char *address; /* NULL if it is the name, or unknown */
    guint32 calls[CALL_COUNT][SLICES];
} ActivityLane;

typedef struct {
    guint64 acks, errors;
    guint32 latencies[LATENCY_STEPS];
    Micros slowest;
} ActivityColumn;

typedef struct {
    Span span;
    guint lane_count;
    ActivityLane lanes[MOST_LANES];
    ActivityColumn columns[COLUMNS];
} Activity;

/* For g_free. It borrows names from `run`. */
Activity *activity_count(const Evidence *run);

/* When a slice begins. */
Micros activity_slice_time(const Activity *activity, guint slice);

/* To within a tenth. */
Micros column_median_latency(const ActivityColumn *column);
