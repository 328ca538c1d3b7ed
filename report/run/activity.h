/* What each server did, counted in a fixed number of slices of time, so that a drawing of a million
 * operations is no larger than one of a thousand. */
#pragma once

#include "checker/evidence.h"

enum { SLICES = 960, MOST_LANES = 12, COLUMNS = 120, LATENCY_STEPS = 128 };

typedef enum {
    DEED_KEPT,
    DEED_ERASED,
    DEED_WARNED,
    DEED_WARNED_ERASED,
    DEED_READ,
    DEED_STALE_READ,
    DEED_ERASED_READ,
    DEED_COUNT,
} Deed;

typedef struct {
    const char *name;
    const char *address; /* NULL if it is the name, or unknown */
    guint32 deeds[DEED_COUNT][SLICES];
} Lane;

typedef struct {
    guint64 acks, errors;
    guint32 latencies[LATENCY_STEPS];
    Micros slowest;
} Column;

typedef struct {
    Span span;
    guint lane_count;
    Lane lanes[MOST_LANES];
    Column columns[COLUMNS];
} Activity;

/* For g_free. It borrows names from `run`. */
Activity *activity_count(const Evidence *run);

/* When a slice begins. */
Micros activity_slice_time(const Activity *activity, guint slice);

/* To within a tenth. */
Micros column_median_latency(const Column *column);
