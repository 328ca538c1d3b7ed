#include "workload/watch.h"

#include "common/loop.h"
#include "workload/ledger/ledger.h"

#define PATIENCE SECONDS(3)

struct Watch {
    const char *(*conninfo)(void);
    char *sql;
    WatchChanged changed;
    WatchReport report;
    char *server, *sync_names; /* the report's */
    Pq *pq;
    gboolean reused; /* the session has answered before */
};

static gboolean look(gpointer data);

static void conclude(Watch *watch, InstanceState state) {
    WatchReport *report = &watch->report;
    const InstanceState *old = &report->state;
    gboolean other = !report->changes || state.role != old->role ||
                     state.timeline != old->timeline || g_strcmp0(state.server, old->server) != 0;
    state.last_answer = state.role == ROLE_DOWN ? old->last_answer : 0;
    if (other || g_strcmp0(state.sync_names, old->sync_names) != 0)
        watch->changed(&state);

    g_free(watch->server);
    g_free(watch->sync_names);
    state.server = watch->server = g_strdup(state.server);
    state.sync_names = watch->sync_names = g_strdup(state.sync_names);
    if (state.role != ROLE_DOWN)
        state.last_answer = clock_now();
    report->state = state;
    report->changes += other;
    loop_after(clock_until_beat(CLOCK_BEAT, 0), look, watch);
}

static void on_failure(Watch *watch, gboolean timed_out) {
    g_clear_pointer(&watch->pq, pq_close);
    /* A session can be ended while its server goes on. */
    if (watch->reused && !timed_out) {
        look(watch);
        return;
    }
    watch->report.silent = timed_out;
    if (timed_out)
        watch->report.timed_out = clock_now();
    conclude(watch, (InstanceState){.role = ROLE_DOWN});
}

static void on_reply(Pq *pq, const PqReply *reply, gpointer data) {
    Watch *watch = data;
    const PGresult *row = pq_last(reply);
    if (reply->status == PQ_OK && !row) {
        pq_send(pq, watch->sql, NULL, PATIENCE, on_reply, watch);
    } else if (reply->status == PQ_OK && PQntuples(row) == 1 && PQnfields(row) == 4) {
        InstanceState state = ledger_identity_read(row);
        state.sync_names = PQgetisnull(row, 0, 3) ? NULL : PQgetvalue(row, 0, 3);
        watch->report.silent = FALSE;
        conclude(watch, state);
    } else {
        on_failure(watch, reply->timed_out);
    }
}

static gboolean look(gpointer data) {
    Watch *watch = data;
    watch->reused = watch->pq != NULL;
    if (watch->pq)
        pq_send(watch->pq, watch->sql, NULL, PATIENCE, on_reply, watch);
    else if (watch->conninfo())
        watch->pq = pq_connect(watch->conninfo(), PATIENCE, on_reply, watch);
    else
        on_failure(watch, FALSE);
    return G_SOURCE_REMOVE;
}

Watch *watch_start(const char *(*conninfo)(void), const char *identity_sql, WatchChanged changed) {
    Watch *watch = g_new(Watch, 1);
    *watch =
        (Watch){.conninfo = conninfo,
                .changed = changed,
                .sql = g_strdup_printf(
                    "SELECT %s, current_setting('synchronous_standby_names', true)", identity_sql)};
    look(watch);
    return watch;
}

WatchReport watch_report(const Watch *watch) {
    return watch->report;
}
