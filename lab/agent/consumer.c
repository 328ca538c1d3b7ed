#include "lab/agent/consumer.h"

#include "workload/cdc/consumer.h"

/* One process is one node. */
static struct {
    Arena *arena;
    LoadWriter writer;
    Consumer *consumer;
} node;

static void op_start(Request *request, json_t *args) {
    g_assert(!node.arena);
    node.arena = arena_new();
    ConsumerOrder order;
    fields_read(consumer_order_fields, &order, arena_json(node.arena, json_incref(args)),
                node.arena);
    node.writer = load_writer_new(LOAD_CDC, agent_node_name(), agent_append);
    node.consumer = consumer_start(&order, &node.writer);
    agent_reply(request, NULL);
}

static void op_status(Request *request, json_t *args G_GNUC_UNUSED) {
    g_assert(node.consumer);
    agent_reply(request, json_pack("{sI so}", "mark", (json_int_t)consumer_mark(node.consumer),
                                   "error", json_text(consumer_error(node.consumer))));
}

static void op_stop(Request *request, json_t *args) {
    g_assert(node.consumer);
    consumer_stop(g_steal_pointer(&node.consumer), json_integer_value(json_at(args, "end")));
    agent_reply(request, NULL);
}

const AgentOp consumer_agent_ops[] = {
    {OP_CONSUMER_START, op_start},
    {OP_CONSUMER_STATUS, op_status},
    {OP_CONSUMER_STOP, op_stop},
    {0},
};
