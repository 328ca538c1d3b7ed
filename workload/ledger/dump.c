#include "workload/ledger/dump.h"

#include "workload/ledger/sql.h"

typedef struct {
    WorkloadSink sink;
    char *sql, *file;
    InstanceState found;
    char *server; /* of `found`; NULL until the instance has said who it is */
    FinalReadDone done;
    gpointer data;
} Dumping;

static void on_row(const PGresult *row, gpointer data) {
    Dumping *dumping = data;
    if (!dumping->server) {
        dumping->found = ledger_identity_read(row);
        dumping->found.server = dumping->server = g_strdup(dumping->found.server);
        return;
    }
    dumping->found.rows++;
    dumping->sink(dumping->file, g_strdelimit(PQgetvalue(row, 0, 0), "\n", ' '),
                  PQgetlength(row, 0, 0));
}

static void on_end(Pq *pq, const PqReply *reply, gpointer data) {
    g_autofree Dumping *dumping = data;
    /* A server that answers but has lost the table has lost every row. */
    gboolean whole = reply->status == PQ_OK || ledger_lacks_table(reply);
    if (whole && reply->results->len == 2 && dumping->server)
        dumping->done(&dumping->found, NULL, dumping->data);
    else
        dumping->done(NULL, reply->error ?: "an unexpected answer", dumping->data);
    g_free(dumping->sql);
    g_free(dumping->file);
    g_free(dumping->server);
    pq_close(pq);
}

static void on_connected(Pq *pq, const PqReply *reply, gpointer dumping) {
    if (reply->status == PQ_OK)
        pq_stream(pq, ((Dumping *)dumping)->sql, SECONDS(120), on_row, on_end, dumping);
    else
        on_end(pq, reply, dumping);
}

void ledger_dump(const WorkloadPlace *place, const char *table, FinalReadDone done, gpointer data) {
    g_autofree char *identity = ledger_identity_sql(place->server_sql, place->timeline_sql);
    Dumping dumping = {
        .sink = place->sink,
        .sql = g_strdup_printf("SELECT %s; SELECT client || '-' || seq FROM %s", identity, table),
        .file = g_strdup_printf(WORKLOAD_DUMP_FILE, place->node),
        .done = done,
        .data = data};
    pq_connect(place->conninfo, SECONDS(10), on_connected, g_memdup2(&dumping, sizeof dumping));
}
