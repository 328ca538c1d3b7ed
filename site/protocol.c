#include "site/protocol.h"

#include <fcntl.h>
#include <gio/gfiledescriptorbased.h>

struct Tunnels {
    Wire *stream;
    GHashTable *open;
};

typedef struct {
    Tunnels *tunnels;
    int id;
    Wire *socket;
} Tunnel;

void protocol_send(Wire *wire, char kind, json_t *message) {
    g_autofree char *text = json_line(message);
    json_decref(message);
    wire_write(wire, &kind, 1);
    wire_write(wire, text, strlen(text));
    wire_write(wire, "\n", 1);
    wire_flush(wire);
}

int protocol_dup(gpointer pipe_or_socket) {
    int fd = G_IS_SOCKET(pipe_or_socket) ? g_socket_get_fd(pipe_or_socket)
                                         : g_file_descriptor_based_get_fd(pipe_or_socket);
    return fcntl(fd, F_DUPFD_CLOEXEC, 3);
}

static void free_tunnel(gpointer tunnel) {
    wire_close(((Tunnel *)tunnel)->socket);
    g_free(tunnel);
}

Tunnels *tunnels_new(Wire *stream) {
    Tunnels tunnels = {stream, g_hash_table_new_full(NULL, NULL, NULL, free_tunnel)};
    return g_memdup2(&tunnels, sizeof tunnels);
}

void tunnels_free(Tunnels *tunnels) {
    g_hash_table_unref(tunnels->open);
    g_free(tunnels);
}

static void on_socket(char *bytes, size_t length, gpointer data) {
    Tunnel *tunnel = data;
    g_autofree char *encoded = g_base64_encode((guchar *)bytes, length);
    g_autofree char *line = g_strdup_printf("%c%d %s\n", LINE_TUNNEL, tunnel->id, encoded);
    wire_write(tunnel->tunnels->stream, line, strlen(line));
    wire_flush(tunnel->tunnels->stream);
    if (!bytes)
        g_hash_table_remove(tunnel->tunnels->open, GINT_TO_POINTER(tunnel->id));
}

void tunnels_add(Tunnels *tunnels, int id, int socket) {
    Tunnel *tunnel = g_new(Tunnel, 1);
    *tunnel = (Tunnel){tunnels, id, wire_new(socket, socket, FALSE, on_socket, tunnel)};
    g_hash_table_insert(tunnels->open, GINT_TO_POINTER(id), tunnel);
}

void tunnels_receive(Tunnels *tunnels, char *line) {
    char *encoded = NULL;
    gpointer id = GINT_TO_POINTER(g_ascii_strtoll(line, &encoded, 10));
    Tunnel *tunnel = g_hash_table_lookup(tunnels->open, id);
    size_t length = 0;
    g_autofree guchar *bytes = g_base64_decode(encoded, &length);
    if (tunnel && length) {
        wire_write(tunnel->socket, (char *)bytes, length);
        wire_flush(tunnel->socket);
    } else {
        g_hash_table_remove(tunnels->open, id);
    }
}
