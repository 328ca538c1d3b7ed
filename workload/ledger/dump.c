#include "workload/ledger/dump.h"

#include "common/text.h"
#include "workload/ledger/ledger.h"

typedef struct {
    WorkloadPlace place;
    FinalReadDone done;
    gpointer data;
} Dumping;

static void write_rows(const WorkloadPlace *place, const PGresult *rows) {
    g_autofree char *file = g_strdup_printf(WORKLOAD_DUMP_FILE, place->node);
    for (int i = 0; i < PQntuples(rows); i++)
        place->sink(file, g_strdelimit(PQgetvalue(rows, i, 0), "\n", ' '), PQgetlength(rows, i, 0));
}

static void on_rows(Pq *pq, const PqReply *reply, gpointer data) {
    g_autofree Dumping *dumping = data;
    /* A server that answers but has lost the table has lost every row. */
    gboolean whole =
        reply->status == PQ_OK ||
        (reply->status == PQ_ERROR && g_strv_contains(STRV("42P01", "3F000"), reply->sqlstate));
    if (whole && reply->results->len == 2 && PQntuples(reply->results->pdata[0]) == 1) {
        InstanceState found = ledger_identity_read(reply->results->pdata[0]);
        found.rows = PQntuples(pq_last(reply));
        write_rows(&dumping->place, pq_last(reply));
        dumping->done(&found, NULL, dumping->data);
    } else {
        dumping->done(NULL, reply->error ?: "an unexpected answer", dumping->data);
    }
    pq_close(pq);
}

static void on_connected(Pq *pq, const PqReply *reply, gpointer dumping) {
    const WorkloadPlace *place = &((Dumping *)dumping)->place;
    g_autofree char *identity = ledger_identity_sql(place->server_sql, place->timeline_sql);
    g_autofree char *sql = g_strdup_printf("SELECT %s; SELECT client || '-' || seq FROM %s.writes",
                                           identity, place->schema);
    if (reply->status == PQ_OK)
        pq_send(pq, sql, NULL, SECONDS(120), on_rows, dumping);
    else
        on_rows(pq, reply, dumping);
}

void ledger_dump(const WorkloadPlace *place, FinalReadDone done, gpointer data) {
    Dumping dumping = {*place, done, data};
    pq_connect(place->conninfo, SECONDS(10), on_connected, g_memdup2(&dumping, sizeof dumping));
}
