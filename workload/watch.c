#include "workload/watch.h"

#include "common/loop.h"
#include "workload/ledger/ledger.h"

#define PATIENCE SECONDS(3)

/* A server that is slow to start or stop forks a process for each look, only to turn it away. */
#define LONG_TURNED_AWAY SECONDS(3)
#define SLOW_BEAT (3 * CLOCK_BEAT)

struct Watch {
    const char *(*conninfo)(gpointer data);
    char *sql;
    WatchChanged changed;
    gpointer data;
    WatchReport report;
    char *server, *sync_names; /* the report's */
    Pq *pq;
    gboolean reused;    /* the session has answered before */
    Micros asked;       /* an answer that was held up says nothing of the time since */
    Micros turned_away; /* since when it has been at every look, or 0 */
    guint timer;
};

static gboolean look(gpointer data);

static void conclude(Watch *watch, InstanceState state) {
    WatchReport *report = &watch->report;
    const InstanceState *old = &report->state;
    gboolean other = !report->changes || state.role != old->role ||
                     state.timeline != old->timeline || g_strcmp0(state.server, old->server) != 0;
    state.last_answer = old->last_answer;
    if (other || state.unreachable != old->unreachable ||
        g_strcmp0(state.sync_names, old->sync_names) != 0)
        watch->changed(&state, watch->data);

    g_free(watch->server);
    g_free(watch->sync_names);
    state.server = watch->server = g_strdup(state.server);
    state.sync_names = watch->sync_names = g_strdup(state.sync_names);
    if (state.role != ROLE_DOWN)
        state.last_answer = watch->asked;
    report->state = state;
    report->changes += other;
    gboolean slow = watch->turned_away && clock_now() - watch->turned_away > LONG_TURNED_AWAY;
    watch->timer = loop_after(clock_until_beat(slow ? SLOW_BEAT : CLOCK_BEAT, 0), look, watch);
}

/* By the server, or by its machine. */
static gboolean is_refusal(const PqReply *reply) {
    return g_str_has_prefix(reply->sqlstate, "57P") ||
           (reply->error &&
            (strstr(reply->error, "Connection refused") || strstr(reply->error, "No such file")));
}

static void on_failure(Watch *watch, gboolean timed_out, gboolean refused) {
    g_clear_pointer(&watch->pq, pq_close);
    /* A session can be ended while its server goes on. */
    if (watch->reused && !timed_out) {
        look(watch);
        return;
    }
    watch->report.silent = timed_out;
    if (timed_out)
        watch->report.timed_out = clock_now();
    conclude(watch, (InstanceState){.role = ROLE_DOWN, .unreachable = !refused});
}

static void on_reply(Pq *pq, const PqReply *reply, gpointer data) {
    Watch *watch = data;
    const PGresult *row = pq_last(reply);
    watch->turned_away =
        g_str_equal(reply->sqlstate, "57P03") ? watch->turned_away ?: watch->asked : 0;
    if (reply->status == PQ_OK && !row) {
        watch->asked = clock_now();
        pq_send(pq, watch->sql, NULL, PATIENCE, on_reply, watch);
    } else if (reply->status == PQ_OK && PQntuples(row) == 1 && PQnfields(row) == 4) {
        InstanceState state = ledger_identity_read(row);
        state.sync_names = PQgetisnull(row, 0, 3) ? NULL : PQgetvalue(row, 0, 3);
        watch->report.silent = FALSE;
        conclude(watch, state);
    } else {
        on_failure(watch, reply->timed_out, is_refusal(reply));
    }
}

static gboolean look(gpointer data) {
    Watch *watch = data;
    watch->reused = watch->pq != NULL;
    watch->asked = clock_now();
    watch->timer = 0;
    if (watch->pq)
        pq_send(watch->pq, watch->sql, NULL, PATIENCE, on_reply, watch);
    else if (watch->conninfo(watch->data))
        watch->pq = pq_connect(watch->conninfo(watch->data), PATIENCE, on_reply, watch);
    else
        on_failure(watch, FALSE, FALSE);
    return G_SOURCE_REMOVE;
}

Watch *watch_start(const char *(*conninfo)(gpointer data), const char *identity_sql,
                   WatchChanged changed, gpointer data) {
    Watch *watch = g_new(Watch, 1);
    *watch =
        (Watch){.conninfo = conninfo,
                .changed = changed,
                .data = data,
                .sql = g_strdup_printf(
                    "SELECT %s, current_setting('synchronous_standby_names', true)", identity_sql)};
    look(watch);
    return watch;
}

void watch_free(Watch *watch) {
    loop_cancel(&watch->timer);
    g_clear_pointer(&watch->pq, pq_close);
    g_free(watch->sql);
    g_free(watch->server);
    g_free(watch->sync_names);
    g_free(watch);
}

WatchReport watch_report(const Watch *watch) {
    return watch->report;
}
