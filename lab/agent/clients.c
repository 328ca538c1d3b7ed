#include "lab/agent/clients.h"

#include "common/array.h"
#include "common/error.h"
#include "lab/agent/messages.h"
#include "workload/ledger/ledger.h"

typedef struct {
    const Workload *workload;
    WorkloadPlace place;
    gpointer running; /* NULL once it is told to stop */
} NodeWorkload;

/* One process is one node. */
static struct {
    Arena *arena;
    GArray *loads;
    char *local_login, *local_admin;
    Watch *watch;
    GArray *ackers, *tries;
} node;

static const char *local_login(void) {
    return node.local_login;
}

static const char *local_admin(gpointer unused G_GNUC_UNUSED) {
    return node.local_admin;
}

static void take_local(const LocalInstance *local) {
    g_free(node.local_login);
    g_free(node.local_admin);
    node.local_login = g_strdup(local->login);
    node.local_admin = g_strdup(local->admin);
}

static void on_role(const InstanceState *state, gpointer unused G_GNUC_UNUSED) {
    agent_record(&(Event){.kind = EVENT_ROLE, .instance = *state});
}

static void on_ack(const char *server, gint64 timeline, Micros called) {
    ARRAY_EACH(Acker, acker, node.ackers) {
        if (acker->timeline == timeline && g_str_equal(acker->server, server)) {
            acker->called = MAX(acker->called, called);
            return;
        }
    }
    Acker acker = {arena_text(node.arena, server), timeline, called};
    g_array_append_val(node.ackers, acker);
}

static void on_try(TryResult result, Micros called) {
    FreshTry try = {result, called, clock_now()};
    g_array_append_val(node.tries, try);
}

static WorkloadPlace place_of(const ClientsStart *start, json_t *options) {
    return (WorkloadPlace){.node = agent_node_name(),
                           .index = (int)start->index,
                           .count = (int)start->count,
                           .conninfo = start->conninfo,
                           .schema = WORKLOAD_SCHEMA,
                           .server_sql = start->server_sql,
                           .timeline_sql = start->timeline_sql,
                           .seed = (guint32)start->seed,
                           .options = options,
                           .sink = agent_append,
                           .local_conninfo = local_login,
                           .acked = on_ack,
                           .tried = on_try};
}

static void op_start(Request *request, json_t *args) {
    g_assert(!node.arena);
    node.arena = arena_new();
    node.loads = arena_array(node.arena, sizeof(NodeWorkload));
    node.ackers = arena_array(node.arena, sizeof(Acker));
    node.tries = arena_array(node.arena, sizeof(FreshTry));
    ClientsStart start = {0};
    fields_read(clients_start_fields, &start, arena_json(node.arena, json_incref(args)),
                node.arena);
    g_assert(start.conninfo && start.index < start.count);
    take_local(&start.local);

    /* As the superuser, for whom a server keeps a slot when the clients have taken all others. */
    g_autofree char *identity = ledger_identity_sql(start.server_sql, start.timeline_sql);
    node.watch = watch_start(local_admin, identity, on_role, NULL);

    json_t *clients = json_array();
    for (size_t i = 0; i < json_array_size(start.workloads); i++) {
        json_t *options = json_array_get(start.workloads, i);
        NodeWorkload load = {.workload = workload_of(options), .place = place_of(&start, options)};
        load.running = load.workload->start(&load.place, clients);
        g_array_append_val(node.loads, load);
    }
    agent_reply(request, clients);
}

static void op_status(Request *request, json_t *args) {
    g_assert(node.arena);
    LocalInstance local = {0};
    fields_read(local_instance_fields, &local, args, node.arena);
    take_local(&local);
    NodeStatus status = {clock_now(), watch_report(node.watch), node.ackers, node.tries};
    agent_reply(request, fields_write(node_status_fields, &status, json_object()));
    g_array_set_size(node.tries, 0);
}

/* The ledger stops last, so that its history covers the others'. */
static void stop_next(gpointer request) {
    for (guint i = node.loads ? node.loads->len : 0; i-- > 0;) {
        NodeWorkload *load = &g_array_index(node.loads, NodeWorkload, i);
        if (load->running) {
            load->workload->stop(g_steal_pointer(&load->running), stop_next, request);
            return;
        }
    }
    agent_reply(request, NULL);
}

static void op_stop(Request *request, json_t *args G_GNUC_UNUSED) {
    stop_next(request);
}

static void on_final_read(const InstanceState *found, const char *failure, gpointer request) {
    if (failure)
        agent_fail(request, g_error_new_literal(PGLAB_ERROR, ERROR_FAILED, failure));
    else if (found)
        agent_reply(request, fields_write(instance_state_fields, found, json_object()));
    else
        agent_reply(request, NULL);
}

static void op_final_read(Request *request, json_t *args) {
    g_assert(node.arena);
    FinalReadOrder order = {0};
    fields_read(final_read_order_fields, &order, args, node.arena);
    g_assert(order.workload >= 0 && order.workload < node.loads->len);
    NodeWorkload *load = &g_array_index(node.loads, NodeWorkload, order.workload);
    g_assert(!load->running);
    load->place.conninfo = arena_text(node.arena, order.conninfo);
    if (order.conninfo)
        load->workload->final_read(&load->place, on_final_read, request);
    else
        on_final_read(NULL, "it has no instance at present", request);
}

const AgentOp client_agent_ops[] = {
    {OP_CLIENTS_START, op_start},
    {OP_CLIENTS_STATUS, op_status},
    {OP_CLIENTS_STOP, op_stop},
    {OP_FINAL_READ, op_final_read},
    {0},
};
