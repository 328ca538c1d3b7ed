#include "site/agent.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/heartbeat.h"
#include "common/loop.h"
#include "site/node.h"
#include "site/protocol.h"

struct Request {
    json_int_t id;
};

/* One process is one agent. */
static struct {
    const AgentOp *const *tables;
    Wire *wire;
    Tunnels *tunnels;
    char *node;
    GSList *undo, *spared;
    Heartbeat heartbeat;
    gboolean ended;
} agent;

void agent_reply(Request *request, json_t *result) {
    protocol_send(
        agent.wire, LINE_REPLY,
        json_pack("{sI so}", "id", request->id, "result", result ? result : json_object()));
    g_free(request);
}

void agent_fail(Request *request, GError *error) {
    protocol_send(agent.wire, LINE_REPLY,
                  json_pack("{sI so si}", "id", request->id, "error", json_text(error->message),
                            "kind", error->domain == PGLAB_ERROR ? error->code : ERROR_FAILED));
    g_error_free(error);
    g_free(request);
}

void agent_finish(Request *request, GError *error_if_any) {
    if (error_if_any)
        agent_fail(request, error_if_any);
    else
        agent_reply(request, NULL);
}

void agent_append(const char *file, const char *line, size_t length) {
    wire_write(agent.wire, (char[]){LINE_APPEND}, 1);
    wire_write(agent.wire, file, strlen(file));
    wire_write(agent.wire, "\t", 1);
    wire_write(agent.wire, line, length);
    wire_write(agent.wire, "\n", 1);
}

void agent_record(const Event *event) {
    Event here = *event;
    here.node = agent.node;
    g_autofree char *line = event_line(&here);
    agent_append("events.jsonl", line, strlen(line));
}

void agent_at_exit(void (*undo)(void)) {
    if (!g_slist_find(agent.undo, undo))
        agent.undo = g_slist_prepend(agent.undo, undo);
}

void agent_spare_group(pid_t group, gboolean spared) {
    agent.spared = spared ? g_slist_prepend(agent.spared, GINT_TO_POINTER(group))
                          : g_slist_remove(agent.spared, GINT_TO_POINTER(group));
}

gboolean agent_spares_group(pid_t group) {
    return group && g_slist_find(agent.spared, GINT_TO_POINTER(group));
}

const char *agent_node_name(void) {
    return agent.node;
}

Tunnels *agent_tunnels(void) {
    return agent.tunnels;
}

static void on_stall(Micros length, gpointer unused G_GNUC_UNUSED) {
    agent_record(&(Event){.kind = EVENT_STALL, .stalled = length});
}

static gboolean listen_for_probes(GError **error) {
    static GSocketService *service;
    service = g_socket_service_new();
    return g_socket_listener_add_inet_port(G_SOCKET_LISTENER(service), NODE_PROBE_PORT, NULL,
                                           error);
}

static void hello(Request *request, json_t *args) {
    GError *error = NULL;
    agent.node = g_strdup(json_text_at(args, "node"));
    clock_set_offset(json_integer_value(json_at(args, "clock_offset")));
    heartbeat_start(&agent.heartbeat, on_stall, NULL);
    if (listen_for_probes(&error))
        agent_reply(request, json_pack("{sI}", "now", (json_int_t)clock_now()));
    else
        agent_fail(request, error);
}

static void handle_call(const char *text) {
    g_autoptr(json_t) call = json_loads(text, 0, NULL);
    const char *name = json_text_at(call, "op");
    if (!name)
        return;
    Request *request = g_new(Request, 1);
    request->id = json_integer_value(json_at(call, "id"));
    if (g_str_equal(name, "hello")) {
        hello(request, json_at(call, "args"));
        return;
    }
    for (const AgentOp *const *table = agent.tables; *table; table++) {
        for (const AgentOp *op = *table; op->name; op++) {
            if (g_str_equal(op->name, name)) {
                op->handle(request, json_at(call, "args"));
                return;
            }
        }
    }
    agent_fail(request,
               g_error_new(PGLAB_ERROR, ERROR_FAILED, "the agent has no operation '%s'", name));
}

static void on_line(char *line, size_t length G_GNUC_UNUSED, gpointer unused G_GNUC_UNUSED) {
    if (!line)
        agent.ended = TRUE;
    else if (line[0] == LINE_CALL)
        handle_call(line + 1);
    else if (line[0] == LINE_TUNNEL)
        tunnels_receive(agent.tunnels, line + 1);
}

static gboolean on_signal(gpointer unused G_GNUC_UNUSED) {
    agent.ended = TRUE;
    return G_SOURCE_CONTINUE;
}

int agent_serve(const AgentOp *const *tables) {
    /* The user's PG* and proxy variables must not steer the clients or the stack. */
    clearenv();
    g_setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", TRUE);
    g_setenv("HOME", "/tmp", TRUE);
    g_setenv("LANG", "C.UTF-8", TRUE);
    g_setenv("TZ", "UTC", TRUE);

    agent.tables = tables;
    agent.wire = wire_new(STDIN_FILENO, STDOUT_FILENO, TRUE, on_line, NULL);
    agent.tunnels = tunnels_new(agent.wire);
    g_unix_signal_add(SIGTERM, on_signal, NULL);
    while (!agent.ended)
        loop_turn();
    for (GSList *undo = agent.undo; undo; undo = undo->next)
        ((void (*)(void))undo->data)();
    return STATUS_OK;
}
