/* Asks one instance what it is, ten times a second on one session, and reports each change. */
#pragma once

#include "history/event.h"

typedef struct Watch Watch;

typedef struct {
    InstanceState state; /* with `last_answer`, whatever the role */
    gint64 changes;      /* of the role, the server or the timeline */
    Micros timed_out;    /* when a question last went unanswered */
    gboolean silent;     /* it is down because the last one did; it was not refused */
} WatchReport;

typedef void (*WatchChanged)(const InstanceState *state, gpointer data);

/* `conninfo` says where the instance is at present, or gives NULL. */
Watch *watch_start(const char *(*conninfo)(gpointer data), const char *identity_sql,
                   WatchChanged changed, gpointer data);
void watch_free(Watch *watch);

/* Its texts last until the loop turns. */
WatchReport watch_report(const Watch *watch);
