#include "workload/txn/client.h"

#include "common/loop.h"
#include "workload/outcome.h"

enum { WRITES_PER_KEY = 32, KEY_SPACE = 1000000 };

#define ANSWER_TIMEOUT SECONDS(5)
#define RECONNECT_PAUSE MILLIS(200)
#define FIRST_PATIENCE SECONDS(10)

/* They keep clients that are cut off from blocking the others. A server may lack them. */
#define TIMEOUTS_SQL \
    "SET LOCAL lock_timeout = '2s'; SET LOCAL idle_in_transaction_session_timeout = '5s'"

struct TxnClient {
    TxnGroup *group;
    gboolean on_standby;
    gint64 process;
    GRand *rand;
    Pq *pq;
    gboolean has_timeouts; /* the server takes TIMEOUTS_SQL */
    guint timer;
    TxnPlan *plan; /* while its invocation is open */
    gboolean committing;
    gboolean cancelled; /* the COMMIT was, by this client or with a warning */
    /* How long a COMMIT may take. It doubles, because each one that is abandoned while it waits for
     * a standby keeps one of the server's connections. */
    Micros patience;
};

static gboolean on_tick(gpointer data);

/* Every client starts on the same ticks of the clock, so transactions overlap even at a low rate.
 */
static Micros tick_length(const TxnGroup *group) {
    return SECONDS(1) / group->options.rate;
}

/* Nodes cannot agree on when a list is long enough, so the keys move on with the clock. */
static gint64 first_key(const TxnGroup *group) {
    const TxnOptions *options = &group->options;
    gint64 ticks = MAX(1, WRITES_PER_KEY * options->keys / (options->clients * group->place.count));
    return clock_now() / tick_length(group) / ticks * options->keys % KEY_SPACE;
}

static void rest(TxnClient *client, Micros at_least) {
    Micros tick = tick_length(client->group);
    Micros wait = at_least + tick - (clock_now() + at_least) % tick;
    client->timer = loop_after(wait, on_tick, client);
}

static void hang_up(TxnClient *client) {
    g_clear_pointer(&client->pq, pq_close);
    rest(client, RECONNECT_PAUSE);
}

static void note_error(TxnGroup *group, const PqReply *reply) {
    if (reply && reply->error) {
        g_free(group->last_error);
        group->last_error = g_strdup(reply->error);
    }
}

static void record(TxnClient *client, const char *type, const PqReply *reply) {
    TxnGroup *group = client->group;
    Micros now = clock_now();
    /* The merge sorts by time, so no two of a node's records may share one. */
    while (now == group->last_time)
        now = clock_now();
    group->last_time = now;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line,
                    "{\"time\":%" G_GINT64_FORMAT
                    "000,\"type\":\"%s\",\"process\":%" G_GINT64_FORMAT ",\"f\":\"txn\",\"node\":",
                    now, type, client->process);
    json_append_string(line, group->place.node);
    g_string_append_c(line, ',');
    txn_plan_append(client->plan, g_str_equal(type, "ok"), line);
    if (client->cancelled && g_str_equal(type, "info"))
        g_string_append(line, ",\"pglab\":{\"cancelled_sync\":true}");
    if (reply && (reply->error || reply->notices->len)) {
        g_string_append(line, ",\"error\":");
        json_append_string(line, reply->error ? reply->error : reply->notices->pdata[0]);
    }
    g_string_append_c(line, '}');
    group->place.sink(group->file, line->str, line->len);
    group->records++;
}

static void conclude(TxnClient *client, Outcome outcome, const PqReply *reply) {
    const TxnGroup *group = client->group;
    gboolean known = outcome == OUTCOME_OK || outcome == OUTCOME_FAIL;
    record(client, !known ? "info" : outcome == OUTCOME_OK ? "ok" : "fail", reply);
    note_error(client->group, reply);
    /* In Jepsen's histories, a process that does not know its outcome never returns. */
    if (!known)
        client->process += (gint64)group->place.count * (group->options.clients + 1);
    g_clear_pointer(&client->plan, txn_plan_free);
    client->committing = client->cancelled = FALSE;
}

/* A shutdown that cuts the wait warns and hangs up, so the commit gets no ack. */
static gboolean sync_wait_was_cut(const PqReply *reply) {
    for (guint i = 0; i < reply->notices->len; i++) {
        if (strstr(reply->notices->pdata[i], "synchronous replication"))
            return TRUE;
    }
    return FALSE;
}

static void on_commit(Pq *pq G_GNUC_UNUSED, const PqReply *reply, gpointer data) {
    TxnClient *client = data;
    loop_cancel(&client->timer);
    Outcome outcome = outcome_of_commit(reply);
    client->cancelled |= outcome == OUTCOME_WARNING || sync_wait_was_cut(reply);
    if (reply->status == PQ_LATE)
        client->patience *= 2;
    else if (outcome == OUTCOME_OK && txn_plan_writes(client->plan))
        client->patience = FIRST_PATIENCE;
    conclude(client, outcome, reply);
    if (outcome_keeps_connection(reply))
        rest(client, 0);
    else
        hang_up(client);
}

static gboolean on_cancel(gpointer data) {
    TxnClient *client = data;
    client->timer = 0;
    client->cancelled = TRUE;
    pq_cancel(client->pq);
    return G_SOURCE_REMOVE;
}

static void commit(TxnClient *client) {
    Micros cancel_after = client->group->options.cancel_after;
    client->committing = TRUE;
    pq_send(client->pq, "COMMIT", NULL, client->patience, on_commit, client);
    if (cancel_after)
        client->timer = loop_after(cancel_after, on_cancel, client);
}

/* After an exchange that only gets the connection ready for the next transaction. */
static void on_ready(Pq *pq, const PqReply *reply, gpointer data) {
    if (pq_idle(pq) && reply->status != PQ_LATE && PQtransactionStatus(pq_raw(pq)) == PQTRANS_IDLE)
        rest(data, 0);
    else
        hang_up(data);
}

/* COMMIT was not sent and never will be, so whatever went wrong, the transaction has failed. */
static gboolean abandoned(TxnClient *client, const PqReply *reply) {
    if (reply->status == PQ_OK)
        return FALSE;
    conclude(client, OUTCOME_FAIL, reply);
    if (outcome_keeps_connection(reply))
        pq_send(client->pq, "ROLLBACK", NULL, ANSWER_TIMEOUT, on_ready, client);
    else
        hang_up(client);
    return TRUE;
}

static void on_statement(Pq *pq, const PqReply *reply, gpointer data);

static void proceed(TxnClient *client) {
    g_autofree char *sql = txn_plan_next_sql(client->plan);
    if (sql)
        pq_send(client->pq, sql, NULL, ANSWER_TIMEOUT, on_statement, client);
    else
        commit(client);
}

static void on_statement(Pq *pq G_GNUC_UNUSED, const PqReply *reply, gpointer data) {
    TxnClient *client = data;
    if (abandoned(client, reply))
        return;
    txn_plan_advance(client->plan, pq_last(reply));
    proceed(client);
}

static void on_begin(Pq *pq G_GNUC_UNUSED, const PqReply *reply, gpointer client) {
    if (!abandoned(client, reply))
        proceed(client);
}

/* Every setting is local to the transaction, since a pooler would pass a session's on. */
static void begin(TxnClient *client) {
    TxnGroup *group = client->group;
    client->plan =
        txn_plan_new(&group->planner, client->rand, first_key(group), client->on_standby);
    record(client, "invoke", NULL);
    g_autofree char *sql =
        g_strjoin("; ", client->on_standby ? group->options.begin_on_standby : group->options.begin,
                  OUTCOME_TRANSACTION_SQL, client->has_timeouts ? TIMEOUTS_SQL : NULL, NULL);
    pq_send(client->pq, sql, NULL, ANSWER_TIMEOUT, on_begin, client);
}

static void on_timeouts_tried(Pq *pq, const PqReply *reply, gpointer data) {
    TxnClient *client = data;
    client->has_timeouts = reply->status == PQ_OK;
    if (reply->status == PQ_ERROR)
        pq_send(pq, "ROLLBACK", NULL, ANSWER_TIMEOUT, on_ready, client);
    else
        on_ready(pq, reply, client);
}

static void on_connect(Pq *pq, const PqReply *reply, gpointer data) {
    TxnClient *client = data;
    note_error(client->group, reply);
    if (reply->status == PQ_OK)
        pq_send(pq, "BEGIN; " TIMEOUTS_SQL "; ROLLBACK", NULL, ANSWER_TIMEOUT, on_timeouts_tried,
                client);
    else
        hang_up(client);
}

static gboolean on_tick(gpointer data) {
    TxnClient *client = data;
    const WorkloadPlace *place = &client->group->place;
    const char *conninfo = client->on_standby ? place->local_conninfo() : place->conninfo;
    client->timer = 0;
    if (client->group->stopping)
        return G_SOURCE_REMOVE;
    if (client->pq)
        begin(client);
    else if (conninfo)
        client->pq = pq_connect(conninfo, ANSWER_TIMEOUT, on_connect, client);
    else
        rest(client, RECONNECT_PAUSE);
    return G_SOURCE_REMOVE;
}

TxnClient *txn_client_start(TxnGroup *group, int number) {
    int process = group->place.index * (group->options.clients + 1) + number;
    guint32 seeds[] = {group->place.seed, (guint32)process};
    TxnClient *client = g_new(TxnClient, 1);
    *client = (TxnClient){.group = group,
                          .on_standby = number == group->options.clients,
                          .process = process,
                          .rand = g_rand_new_with_seed_array(seeds, G_N_ELEMENTS(seeds)),
                          .patience = FIRST_PATIENCE};
    rest(client, 0);
    return client;
}

gboolean txn_client_busy(const TxnClient *client) {
    return client->plan != NULL;
}

void txn_client_free(TxnClient *client) {
    if (client->plan)
        conclude(client, client->committing ? OUTCOME_UNKNOWN : OUTCOME_FAIL, NULL);
    loop_cancel(&client->timer);
    g_clear_pointer(&client->pq, pq_close);
    g_rand_free(client->rand);
    g_free(client);
}
