#include "lab/agent/restore.h"

#include "common/error.h"
#include "lab/agent/messages.h"
#include "workload/ledger/ledger.h"

static void on_read(const InstanceState *found, const char *failure, gpointer request) {
    if (found)
        agent_reply(request, fields_write(instance_state_fields, found, json_object()));
    else
        agent_fail(request, g_error_new_literal(PGLAB_ERROR, ERROR_FAILED, failure));
}

/* The server has begun a timeline of its own. Its first checkpoint names the one before. */
static void op_read(Request *request, json_t *args) {
    WorkloadPlace place = {.node = agent_node_name(),
                           .conninfo = g_intern_string(json_text_at(args, "conninfo")),
                           .schema = WORKLOAD_SCHEMA,
                           .server_sql = LEDGER_SERVER_SQL,
                           .timeline_sql = "(SELECT prev_timeline_id FROM pg_control_checkpoint())",
                           .sink = agent_append};
    workload_ledger.final_read(&place, on_read, request);
}

const AgentOp restore_agent_ops[] = {{OP_READ_RESTORED, op_read}, {0}};
