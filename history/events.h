/* A run's events.jsonl, read in order of time. */
#pragma once

#include "history/event.h"
#include "history/ledger/ledger.h"

typedef struct {
    gboolean present;
    GArray *list; /* Event */
    Skipped skipped;
} Events;

/* All of it lasts as long as the arena. A missing file is no error. */
gboolean events_read(Events *events, const char *run_dir, Arena *arena, GError **error);

/* The last event of this kind, or NULL. */
const Event *events_last(const Events *events, EventKind kind);

/* Puts the list in order again, after events were added. */
void events_sort(Events *events);

/* Whether it is of this kind and about this node. */
gboolean event_is_of(const Event *event, EventKind kind, const char *node);

/* Whether it has a `fault`. */
gboolean event_has_fault(const Event *event);
