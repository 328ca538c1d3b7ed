/* RFC 3339 times as histories, events and logs carry them. */
#pragma once

#include "common/clock.h"

#define TIME_NEVER G_MAXINT64

typedef struct {
    Micros time;
    Micros resolution; /* what its last digit is worth */
} Timestamp;

/* Reads a time with any offset and precision from the start of `text`. Gives the number of bytes
 * that it took, or 0. */
size_t timestamp_parse(const char *text, size_t length, Timestamp *stamp);
