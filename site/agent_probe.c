/* The agent's TCP connections: to see whether one can be made, and to carry one to the runner. */
#include <gio/gio.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "common/error.h"
#include "common/loop.h"
#include "site/agent.h"
#include "site/protocol.h"

typedef struct {
    Request *request;
    int tunnel; /* 0 for a probe */
    GCancellable *cancel;
    guint timer;
} Attempt;

static void on_connected(GObject *client, GAsyncResult *result, gpointer data) {
    g_autofree Attempt *attempt = data;
    g_autoptr(GSocketConnection) connection =
        g_socket_client_connect_finish(G_SOCKET_CLIENT(client), result, NULL);
    if (connection && attempt->tunnel) {
        GSocket *socket = g_socket_connection_get_socket(connection);
        g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
        tunnels_add(agent_tunnels(), attempt->tunnel, protocol_dup(socket));
    }
    agent_reply(attempt->request, json_pack("{sb}", "reached", connection != NULL));
    loop_cancel(&attempt->timer);
    g_object_unref(attempt->cancel);
}

static gboolean give_up(gpointer data) {
    Attempt *attempt = data;
    attempt->timer = 0;
    g_cancellable_cancel(attempt->cancel);
    return G_SOURCE_REMOVE;
}

static void op_reach(Request *request, json_t *args) {
    g_autoptr(GSocketAddress) address = g_inet_socket_address_new_from_string(
        json_text_at(args, "address"), json_integer_value(json_at(args, "port")));
    if (!address) {
        agent_fail(request, g_error_new_literal(PGLAB_ERROR, ERROR_FAILED, "not an IP address"));
        return;
    }
    Attempt *attempt = g_new(Attempt, 1);
    *attempt =
        (Attempt){request, (int)json_integer_value(json_at(args, "tunnel")), g_cancellable_new(),
                  loop_after(json_integer_value(json_at(args, "timeout")), give_up, attempt)};
    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_socket_client_set_enable_proxy(client, FALSE);
    g_socket_client_connect_async(client, G_SOCKET_CONNECTABLE(address), attempt->cancel,
                                  on_connected, attempt);
}

const AgentOp agent_probe_ops[] = {{"reach", op_reach}, {0}};
