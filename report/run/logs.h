/* The lines of the stack's logs that tell the story of a failover. */
#pragma once

#include "checker/spans.h"

typedef struct {
    Micros time;
    char *file; /* its name in stack/, without ".log" */
    char *text;
    guint repeats; /* how often the file said the same soon after */
} LogLine;

/* An array of LogLine within `span`, in order of time. `total` counts those left out too. A log
 * that cannot be read is passed over: it is no evidence. */
GArray *logs_key_lines(const char *run_dir, const char *words, Span span, guint *total);
