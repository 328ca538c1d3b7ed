#include "workload/watch.h"

#include "common/loop.h"
#include "workload/ledger/ledger.h"

enum { PERIOD_MS = 500 };
#define PATIENCE SECONDS(3)

struct Watch {
    const char *(*conninfo)(void);
    char *sql;
    WatchChanged changed;
    json_t *state;
    Pq *pq;
};

static gboolean look(gpointer data);

/* Takes `state`. */
static void conclude(Watch *watch, json_t *state) {
    if (!json_equal(state, watch->state))
        watch->changed(state);
    json_decref(watch->state);
    watch->state = state;
    loop_every(MILLIS(PERIOD_MS), look, watch);
}

static void on_reply(Pq *pq, const PqReply *reply, gpointer data) {
    Watch *watch = data;
    const PGresult *row = pq_last(reply);
    if (reply->status == PQ_OK && !row) {
        pq_send(pq, watch->sql, NULL, PATIENCE, on_reply, watch);
    } else if (reply->status == PQ_OK && PQntuples(row) == 1 && PQnfields(row) == 4) {
        json_t *state = ledger_identity_read(row);
        if (!PQgetisnull(row, 0, 3))
            json_object_set_new(state, "sync_names", json_text(PQgetvalue(row, 0, 3)));
        conclude(watch, state);
    } else {
        g_clear_pointer(&watch->pq, pq_close);
        conclude(watch, json_pack("{ss}", "role", "down"));
    }
}

static gboolean look(gpointer data) {
    Watch *watch = data;
    if (watch->pq && !pq_idle(watch->pq))
        g_clear_pointer(&watch->pq, pq_close);
    if (watch->pq)
        pq_send(watch->pq, watch->sql, NULL, PATIENCE, on_reply, watch);
    else if (watch->conninfo())
        watch->pq = pq_connect(watch->conninfo(), PATIENCE, on_reply, watch);
    else
        conclude(watch, json_pack("{ss}", "role", "down"));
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
