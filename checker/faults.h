/* The faults and operations of a run, each with its start and its end. */
#pragma once

#include "history/events.h"

typedef struct {
    const FaultEvent *event; /* what it was */
    const char *kind, *text;
    gboolean operation;
    Micros began, applied;
    Micros lifting, healed; /* TIME_NEVER if it stayed */
} TimedFault;

/* An array of TimedFault, in the order in which they were applied. */
GArray *faults_from_events(const Events *events, Arena *arena);

static inline gboolean fault_is(const TimedFault *fault, FaultTrait traits) {
    return (fault->event->traits & traits) != 0;
}

static inline gboolean fault_freezes_nodes(const TimedFault *fault) {
    return fault->event->whole && fault_is(fault, TRAIT_FREEZES);
}

/* Whether it is on links, which it cuts or degrades, rather than on nodes. */
gboolean fault_has_cuts(const TimedFault *fault);

gboolean fault_names(const TimedFault *fault, const char *node);
gboolean fault_cuts(const TimedFault *fault, const char *from, const char *to);

/* Whether it is on the link between two nodes, in either direction. */
gboolean fault_separates(const TimedFault *fault, const char *a, const char *b);
