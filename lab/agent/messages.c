#include "lab/agent/messages.h"

const Field local_instance_fields[] = {
    FIELD(LocalInstance, login, "login", TEXT),
    FIELD(LocalInstance, admin, "admin", TEXT),
    {0},
};

const Field clients_start_fields[] = {
    FIELD(ClientsStart, index, "index", INT),
    FIELD(ClientsStart, count, "count", INT),
    FIELD(ClientsStart, seed, "seed", INT),
    FIELD(ClientsStart, conninfo, "conninfo", TEXT),
    FIELD(ClientsStart, server_sql, "server_sql", TEXT),
    FIELD(ClientsStart, timeline_sql, "timeline_sql", TEXT),
    FIELD(ClientsStart, local, "local", STRUCT, .fields = local_instance_fields),
    FIELD(ClientsStart, workloads, "workloads", JSON),
    {0},
};

const Field instance_state_fields[] = {
    FIELD(InstanceState, role, "role", CHOICE, .names = instance_role_names),
    FIELD(InstanceState, server, "server", TEXT),
    FIELD(InstanceState, timeline, "timeline", INT),
    FIELD(InstanceState, last_answer, "last_answer", INT),
    FIELD(InstanceState, rows, "rows", INT, .optional = TRUE),
    {0},
};

static const Field acker_fields[] = {
    FIELD(Acker, server, "server", TEXT),
    FIELD(Acker, timeline, "timeline", INT),
    FIELD(Acker, called, "called", INT),
    {0},
};

static const char *const try_names[] = {"failed", "acked", "no_slot", NULL};

static const Field try_fields[] = {
    FIELD(FreshTry, result, "result", CHOICE, .names = try_names),
    FIELD(FreshTry, called, "called", INT),
    FIELD(FreshTry, ended, "ended", INT),
    {0},
};

const Field node_status_fields[] = {
    FIELD(NodeStatus, time, "time", INT),
    FIELD(NodeStatus, instance.state, "instance", STRUCT, .fields = instance_state_fields),
    FIELD(NodeStatus, instance.changes, "changes", INT),
    FIELD(NodeStatus, instance.timed_out, "timed_out", INT, .optional = TRUE),
    FIELD(NodeStatus, instance.silent, "silent", BOOL, .optional = TRUE),
    FIELD(NodeStatus, ackers, "ackers", LIST, .fields = acker_fields, .size = sizeof(Acker)),
    FIELD(NodeStatus, tries, "tries", LIST, .fields = try_fields, .size = sizeof(FreshTry)),
    {0},
};

const Field final_read_order_fields[] = {
    FIELD(FinalReadOrder, workload, "workload", INT),
    FIELD(FinalReadOrder, conninfo, "conninfo", TEXT),
    {0},
};
