/* One `pglab watch`: the ledger on a cluster that somebody else runs, of which it has only URLs.
 * The first is the route, and is written to. The others are instances, and are only read. */
#pragma once

#include "checker/verdict.h"
#include "common/heartbeat.h"
#include "common/yaml.h"
#include "history/rundir.h"
#include "lab/watch/locator.h"
#include "workload/ledger/ledger.h"
#include "workload/watch.h"

typedef struct {
    const char *const *urls;
    const char *scenario; /* a file, or NULL */
    gboolean allow_commands, allow_published;
    const char *schema; /* one that exists, or NULL */
    const char *results;
    Micros duration; /* without a scenario */
    Micros pause, recovery_timeout;
    const char *const *argv; /* as typed, after the command's name */
} WatchRequest;

/* NULL, with an error, if it could not begin or be judged. */
Verdict *watcher_run(const WatchRequest *request, GError **error);

/* The rest is for the files of this folder. */

typedef struct Watcher Watcher;

typedef struct {
    Watcher *watcher;
    const char *name; /* NULL for the route */
    Locator *locator;
    Watch *role; /* an instance's, while it is asked */
} WatchedUrl;

struct Watcher {
    const WatchRequest *request;
    Arena *arena;
    GArray *urls; /* WatchedUrl */
    const Yaml *steps;
    RunInfo info;
    RunDir *dir;

    struct {
        const char *name; /* as SQL spells it */
        const char *make_sql, *remove_sql;
        gboolean may_exist;
        Pq *checking; /* whether it is still there */
    } table;
    const char *server_sql, *timeline_sql, *identity_sql;

    LedgerOutside ledger;
    gpointer clients;
    Heartbeat heartbeat;
    guint ticker;

    /* What the clients have seen so far. */
    guint64 acks, fresh_acks;
    char *acker; /* the newest primary to have acked */
    gint64 timeline;
    guint takeovers;
    Micros acked, acked_call; /* the latest ack, and the latest call that got one */
    Micros fresh_call;        /* that, on a new connection */
    Micros troubled;          /* the latest failure, silence or command */
    gboolean down;            /* the user has been told so */

    Micros deadline;  /* of the ending's waits */
    gboolean hurried; /* Ctrl-C has shortened them */
};

static inline WatchedUrl *watcher_url(const Watcher *watcher, guint index) {
    return &g_array_index(watcher->urls, WatchedUrl, index);
}

/* plan.c: reads the URLs and the scenario, and connects to nothing. */
gboolean watcher_plan(Watcher *watcher, GError **error);

/* table.c: finds out what the cluster can tell, and makes the table. */
gboolean watcher_make_table(Watcher *watcher, GError **error);

/* Begins to look whether a failover has taken the table along, and then makes it again. */
void watcher_check_table(Watcher *watcher);

/* One try. Failing that, it says what to run. */
gboolean watcher_remove_table(Watcher *watcher, GError **error);

/* clients.c */
void watcher_start_clients(Watcher *watcher);
void watcher_stop_clients(Watcher *watcher);
WorkloadPlace watcher_place(const Watcher *watcher, const char *node);

/* LoopConditions: writes have gone on for a while, also on new connections; and every instance
 * answers, with one primary. */
gboolean watcher_is_steady(gpointer watcher, GError **why_not);
gboolean watcher_is_whole(gpointer watcher, GError **why_not);

/* steps.c: whatever ends the steps, their commands are undone. */
gboolean watcher_check_steps(Watcher *watcher, GError **error);
gboolean watcher_run_steps(Watcher *watcher, GError **error);

/* ending.c: waits for recovery, stops the clients, dumps the rows and removes the table. Ctrl-C
 * only shortens its waits. */
void watcher_end(Watcher *watcher);
