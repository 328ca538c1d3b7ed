#include "site/forward.h"

#include <gio/gunixsocketaddress.h>
#include <unistd.h>

#include "common/tempdir.h"
#include "site/channel.h"

struct Forward {
    Node *node;
    char *address;
    int port;
    TempDir *folder;
    GSocketService *service;
};

typedef struct {
    Node *node;
    int id, socket;
} Pending;

static void on_far_end(json_t *result, const GError *error G_GNUC_UNUSED, gpointer data) {
    g_autofree Pending *pending = data;
    if (json_is_true(json_at(result, "reached")))
        tunnels_add(channel_tunnels(pending->node), pending->id, pending->socket);
    else
        close(pending->socket);
}

static gboolean on_incoming(GSocketService *service G_GNUC_UNUSED, GSocketConnection *connection,
                            GObject *source G_GNUC_UNUSED, gpointer data) {
    static int last_id;
    Forward *forward = data;
    Pending *pending = g_new(Pending, 1);
    *pending = (Pending){forward->node, ++last_id,
                         protocol_dup(g_socket_connection_get_socket(connection))};
    json_t *args = json_pack("{ss si si sI}", "address", forward->address, "port", forward->port,
                             "tunnel", pending->id, "timeout", (json_int_t)SECONDS(10));
    call_then(node_begin(forward->node, "reach", args), SECONDS(30), on_far_end, pending);
    return TRUE;
}

Forward *forward_new(Node *node, const char *address, int port, GError **error) {
    TempDir *folder = tempdir_new(error);
    if (!folder)
        return NULL;
    g_autoptr(Forward) forward = g_new(Forward, 1);
    *forward = (Forward){node, g_strdup(address), port, folder, g_socket_service_new()};
    g_autofree char *path = g_strdup_printf("%s/.s.PGSQL.%d", folder->path, port);
    g_autoptr(GSocketAddress) socket = g_unix_socket_address_new(path);
    g_signal_connect(forward->service, "incoming", G_CALLBACK(on_incoming), forward);
    g_socket_listener_set_backlog(G_SOCKET_LISTENER(forward->service), 256);
    if (!g_socket_listener_add_address(G_SOCKET_LISTENER(forward->service), socket,
                                       G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_DEFAULT, NULL, NULL,
                                       error))
        return NULL;
    return g_steal_pointer(&forward);
}

void forward_free(Forward *forward) {
    g_socket_service_stop(forward->service);
    g_socket_listener_close(G_SOCKET_LISTENER(forward->service));
    g_object_unref(forward->service);
    tempdir_free(forward->folder);
    g_free(forward->address);
    g_free(forward);
}

const char *forward_host(const Forward *forward) {
    return forward->folder->path;
}
