/* A run's events.jsonl, read in order of time. */
#pragma once

#include "common/json.h"
#include "history/ledger/ledger.h"

typedef struct {
    Micros time;
    const char *name;
    json_t *fields;
} RawEvent;

typedef struct {
    gboolean present;
    GArray *list; /* RawEvent */
    Skipped skipped;
} Events;

/* A missing file is no error. */
gboolean events_read(Events *events, const char *run_dir, GError **error);
void events_clear(Events *events);

/* The last event of this name, or NULL. */
const RawEvent *events_last(const Events *events, const char *name);

gboolean event_is(const RawEvent *event, const char *name);

/* A text field, or "". */
const char *event_text(const RawEvent *event, const char *field);

/* Its `timeline`, or 0. */
json_int_t event_timeline(const RawEvent *event);

/* A field that holds a time, or else the event's own. */
Micros event_time(const RawEvent *event, const char *field);
