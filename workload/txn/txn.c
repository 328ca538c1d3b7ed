#include "workload/txn/txn.h"

#include "common/loop.h"
#include "history/txn/merge.h"
#include "workload/txn/client.h"

enum { STOP_GRACE_MS = 1000, STOP_POLL_MS = 10 };

typedef struct {
    void (*call)(gpointer data);
    gpointer data;
} Done;

typedef struct {
    TxnGroup group;
    GPtrArray *clients;
    Micros stop_by;
    Done done;
} Running;

/* Takes `mark`. */
static void write_mark(WorkloadSink sink, const char *file, json_t *mark) {
    g_autofree char *line = json_line(mark);
    sink(file, line, strlen(line));
    json_decref(mark);
}

static PlanKind kind_of(const json_t *options) {
    const char *name = json_text_at(options, "name");
    if (g_strcmp0(name, workload_bank.name) == 0)
        return PLAN_BANK;
    return g_strcmp0(name, workload_rw_register.name) == 0 ? PLAN_RW_REGISTER : PLAN_LIST_APPEND;
}

static gboolean check(json_t *given, GError **error) {
    TxnOptions options;
    return txn_options_read(given, &options, error);
}

static char *setup_sql(const char *schema, json_t *given) {
    TxnOptions options;
    txn_options_read(given, &options, NULL);
    return txn_plan_setup_sql(kind_of(given), schema, options.keys);
}

/* `names` is for the ledger's clients, whose histories the ledger's checker asks for. */
static gpointer start(const WorkloadPlace *place, json_t *names G_GNUC_UNUSED) {
    Running *running = g_new0(Running, 1);
    TxnGroup *group = &running->group;
    txn_options_read(place->options, &group->options, NULL);
    group->place = *place;
    group->planner = (Planner){kind_of(place->options), place->schema, group->options.keys,
                               place->index + 1, place->count};
    group->file = g_strdup_printf(TXN_FOLDER "/%s.jsonl", place->node);
    write_mark(place->sink, group->file,
               json_pack("{ss si ss}", "mark", "start", "nodes", place->count, "model",
                         group->options.model));
    running->clients = g_ptr_array_new_with_free_func((GDestroyNotify)txn_client_free);
    for (int i = 0; i < group->options.clients + group->options.standby_reads; i++)
        g_ptr_array_add(running->clients, txn_client_start(group, i));
    return running;
}

static gboolean finish_when_quiet(gpointer data) {
    Running *running = data;
    TxnGroup *group = &running->group;
    for (guint i = 0; i < running->clients->len; i++) {
        if (txn_client_busy(running->clients->pdata[i]) && clock_now() < running->stop_by)
            return G_SOURCE_CONTINUE;
    }
    g_ptr_array_unref(running->clients);
    write_mark(group->place.sink, group->file,
               json_pack("{ss sI so}", "mark", "stop", "records", group->records, "last_error",
                         json_text(group->last_error)));
    g_free(group->file);
    g_free(group->last_error);
    running->done.call(running->done.data);
    g_free(running);
    return G_SOURCE_REMOVE;
}

static void stop(gpointer data, void (*done)(gpointer data), gpointer done_data) {
    Running *running = data;
    running->group.stopping = TRUE;
    running->stop_by = clock_now() + MILLIS(STOP_GRACE_MS);
    running->done = (Done){done, done_data};
    loop_every(MILLIS(STOP_POLL_MS), finish_when_quiet, running);
}

typedef struct {
    WorkloadPlace place;
    FinalReadDone done;
    gpointer data;
} FinalRead;

static void write_rows(const WorkloadPlace *place, const PGresult *rows) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (int i = 0; i < PQntuples(rows); i++) {
        g_string_printf(line, "{\"mark\":\"row\",\"key\":%" G_GINT64_FORMAT ",\"value\":",
                        g_ascii_strtoll(PQgetvalue(rows, i, 0), NULL, 10));
        txn_plan_append_value(kind_of(place->options), PQgetvalue(rows, i, 1), line);
        g_string_append_c(line, '}');
        place->sink(TXN_FINAL_FILE, line->str, line->len);
    }
    write_mark(place->sink, TXN_FINAL_FILE,
               json_pack("{ss si sI}", "mark", "final", "rows", PQntuples(rows), "time",
                         (json_int_t)clock_now() * 1000));
}

static void write_failure(const WorkloadPlace *place, const char *why) {
    write_mark(place->sink, TXN_FINAL_FILE,
               json_pack("{ss so}", "mark", "final_failed", "err", json_text(why)));
}

static void on_final_rows(Pq *pq, const PqReply *reply, gpointer data) {
    g_autofree FinalRead *read = data;
    if (reply->status == PQ_OK && PQnfields(pq_last(reply)) == 2)
        write_rows(&read->place, pq_last(reply));
    else
        write_failure(&read->place, reply->error ? reply->error : "an unexpected answer");
    pq_close(pq);
    read->done(NULL, NULL, read->data);
}

static void on_final_connect(Pq *pq, const PqReply *reply, gpointer data) {
    FinalRead *read = data;
    g_autofree char *sql = txn_plan_final_sql(read->place.schema);
    if (reply->status == PQ_OK)
        pq_send(pq, sql, NULL, SECONDS(60), on_final_rows, read);
    else
        on_final_rows(pq, reply, read);
}

static void final_read(const WorkloadPlace *place, FinalReadDone done, gpointer data) {
    FinalRead *read = g_new(FinalRead, 1);
    *read = (FinalRead){*place, done, data};
    pq_connect(place->conninfo, SECONDS(10), on_final_connect, read);
}

#define TRANSACTIONAL                                                                       \
    .option_keys = txn_option_keys, .check = check, .setup_sql = setup_sql, .start = start, \
    .stop = stop, .final_read = final_read, .gather = txn_merge

const Workload workload_list_append = {
    .name = "list-append",
    .summary = "transactions that read lists and append to them; finds isolation anomalies",
    TRANSACTIONAL,
};

const Workload workload_rw_register = {
    .name = "rw-register",
    .summary = "transactions that read and overwrite rows; reveals less than list-append",
    TRANSACTIONAL,
};

const Workload workload_bank = {
    .name = "bank",
    .summary = "transfers between accounts, whose total must stay the same",
    TRANSACTIONAL,
};
