/* The agent's operations that run a node's clients. */
#include "common/error.h"
#include "common/pq.h"
#include "common/text.h"
#include "site/agent.h"
#include "workload/ledger/ledger.h"
#include "workload/watch.h"

/* One process is one node. */
static struct {
    json_t *args; /* holds the strings of `place` */
    WorkloadPlace place;
    char *local;
    char *identity;
    Watch *watch;
    json_t *role;
    const Workload *extra;
    gpointer ledger, extra_running;
} node;

static const char *local_conninfo(void) {
    return node.local;
}

static void on_role(json_t *state) {
    json_decref(node.role);
    node.role = json_incref(state);
    agent_event("role", json_deep_copy(state));
}

static void take_local(json_t *args) {
    g_free(node.local);
    node.local = g_strdup(json_text_at(args, "local"));
}

static void op_start(Request *request, json_t *args) {
    node.args = json_incref(args);
    take_local(args);
    node.place = (WorkloadPlace){.node = agent_node_name(),
                                 .index = (int)json_integer_value(json_at(args, "index")),
                                 .count = (int)json_integer_value(json_at(args, "count")),
                                 .conninfo = json_text_at(args, "conninfo"),
                                 .schema = WORKLOAD_SCHEMA,
                                 .server_sql = json_text_at(args, "server_sql"),
                                 .timeline_sql = json_text_at(args, "timeline_sql"),
                                 .seed = (guint32)json_integer_value(json_at(args, "seed")),
                                 .options = json_at(args, "workload"),
                                 .sink = agent_append,
                                 .local_conninfo = local_conninfo};
    node.identity = ledger_identity_sql(node.place.server_sql, node.place.timeline_sql);
    node.watch = watch_start(local_conninfo, node.identity, on_role);

    const Workload *named = workload_find(json_text_at(args, "workload.name"), NULL);
    WorkloadPlace ledger_place = node.place;
    if (named != &workload_ledger) {
        g_autoptr(json_t) unused = json_array();
        node.extra = named;
        node.extra_running = named->start(&node.place, unused);
        ledger_place.options = NULL;
    }
    json_t *clients = json_array();
    node.ledger = workload_ledger.start(&ledger_place, clients);
    agent_reply(request, clients);
}

static void op_status(Request *request, json_t *args) {
    if (json_at(args, "local"))
        take_local(args);
    agent_reply(request, json_pack("{sO* so*}", "instance", node.role, "reigns",
                                   node.ledger ? ledger_reigns(node.ledger) : NULL));
}

static void reply_empty(gpointer request) {
    agent_reply(request, NULL);
}

static void stop_next(gpointer request) {
    if (node.extra_running)
        node.extra->stop(g_steal_pointer(&node.extra_running), stop_next, request);
    else if (node.ledger)
        workload_ledger.stop(g_steal_pointer(&node.ledger), stop_next, request);
    else
        reply_empty(request);
}

static void op_stop(Request *request, json_t *args G_GNUC_UNUSED) {
    stop_next(request);
}

static void op_final_read(Request *request, json_t *args G_GNUC_UNUSED) {
    node.place.conninfo = node.local;
    if (node.extra && node.extra->final_read)
        node.extra->final_read(&node.place, reply_empty, request);
    else
        reply_empty(request);
}

static void on_dump(Pq *pq, const PqReply *reply, gpointer request) {
    if (reply->status == PQ_OK && reply->results->len == 0) {
        g_autofree char *sql = g_strdup_printf(
            "SELECT %s; SELECT client || '-' || seq FROM " LEDGER_TABLE, node.identity);
        pq_send(pq, sql, NULL, SECONDS(120), on_dump, request);
        return;
    }
    /* A server that answers but has lost the table has lost every row. */
    gboolean whole =
        reply->status == PQ_OK ||
        (reply->status == PQ_ERROR && g_strv_contains(STRV("42P01", "3F000"), reply->sqlstate));
    if (whole && reply->results->len == 2 && PQntuples(reply->results->pdata[0]) == 1) {
        const PGresult *rows = pq_last(reply);
        g_autofree char *file = g_strdup_printf("final/%s.txt", agent_node_name());
        for (int i = 0; i < PQntuples(rows); i++)
            agent_append(file, g_strdelimit(PQgetvalue(rows, i, 0), "\n", ' '),
                         PQgetlength(rows, i, 0));
        json_t *identity = ledger_identity_read(reply->results->pdata[0]);
        json_object_set_new(identity, "rows", json_integer(PQntuples(rows)));
        agent_reply(request, identity);
    } else {
        agent_fail(request,
                   g_error_new_literal(PGLAB_ERROR, ERROR_FAILED,
                                       reply->error ? reply->error : "an unexpected answer"));
    }
    pq_close(pq);
}

static void op_dump(Request *request, json_t *args G_GNUC_UNUSED) {
    if (node.local)
        pq_connect(node.local, SECONDS(5), on_dump, request);
    else
        agent_fail(request,
                   g_error_new_literal(PGLAB_ERROR, ERROR_FAILED, "it has no instance at present"));
}

const AgentOp client_agent_ops[] = {
    {"clients_start", op_start}, {"clients_status", op_status},
    {"clients_stop", op_stop},   {"final_read", op_final_read},
    {"dump", op_dump},           {0},
};
