/* The faults and operations of a run, each with its start and its end, from either lab's events. */
#pragma once

#include "history/events.h"

typedef struct {
    json_int_t number; /* -1 in pg-ha-lab's events */
    const char *kind;
    char *text;
    json_t *nodes, *cuts;
    gboolean operation;
    gboolean staging; /* an operation that may only set the stage for a fault */
    gboolean whole;   /* its cuts stop all traffic, or it stops whole nodes */
    Micros began, applied;
    Micros lifting, healed; /* TIME_NEVER if it stayed */
} Fault;

/* An array of Fault, in the order in which they were applied. */
GArray *faults_from_events(const Events *events);

gboolean fault_names(const Fault *fault, const char *node);

/* The node at the start (0) or the end (1) of one of its cuts, or "". */
const char *fault_cut_end(const Fault *fault, size_t cut, size_t end);

gboolean fault_cuts(const Fault *fault, const char *from, const char *to);

/* Whether it cuts the link between two nodes, in either direction. */
gboolean fault_separates(const Fault *fault, const char *a, const char *b);

/* Whether a JSON array has this string. */
gboolean names_include(const json_t *names, const char *name);
