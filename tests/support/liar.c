#include "tests/support/liar.h"

#include <fcntl.h>
#include <gio/gio.h>

#include "oracle/wire/channel.h"

typedef struct {
    GSocketService *service;
    guint16 server_port;
    const Lie *lies;
    GPtrArray *links;
} Liar;

typedef struct {
    Liar *liar;
    Channel *client, *server;
    gboolean opened, deaf, flooding;
} Link;

static void link_free(gpointer data) {
    Link *link = data;
    channel_close(link->client);
    channel_close(link->server);
    g_free(link);
}

/* Returns FALSE to hang up. */
static gboolean misbehave(Link *link, LieKind kind) {
    link->deaf = TRUE;
    link->flooding = kind == LIE_FLOOD;
    if (kind == LIE_MALFORMED)
        channel_send(link->client, &(Message){'T', (const guint8 *)"\0\7x", 3});
    if (kind == LIE_OVERSIZED)
        channel_send_bytes(link->client, "D\x7f\xff\xff\xff", 5);
    return kind != LIE_HANG_UP;
}

static gboolean pass(Link *link, Message message, gboolean request) {
    g_autofree guint8 *body = g_memdup2(message.body, message.length);
    message.body = body;
    for (const Lie *lie = link->liar->lies; body && lie->from; lie++) {
        size_t length = strlen(lie->from);
        for (guint8 *at = body; request != (lie->kind == LIE_ANSWER) &&
                                (at = memmem(at, body + message.length - at, lie->from, length));
             at += length) {
            if (lie->kind > LIE_ANSWER)
                return misbehave(link, lie->kind);
            memcpy(at, lie->to, length);
        }
    }
    if (!link->deaf)
        channel_send(request ? link->server : link->client, &message);
    return TRUE;
}

static void flood(Link *link) {
    static guint8 row[1 << 16] = {0, 1};
    number_put(row + 2, sizeof row - 6, 4);
    memset(row + 6, 'x', sizeof row - 6);
    while (link->flooding && channel_unsent(link->client) < 4 * sizeof row)
        channel_send(link->client, &(Message){'D', row, sizeof row});
}

static void pump(gpointer channel G_GNUC_UNUSED, gpointer data) {
    Link *link = data;
    g_autoptr(GError) ended = NULL;
    gboolean going = TRUE;
    Message message;
    for (; going && channel_next(link->client, !link->opened, &message, &ended);
         link->opened = TRUE)
        going = pass(link, message, TRUE);
    while (going && !ended && channel_next(link->server, FALSE, &message, &ended))
        pass(link, message, FALSE);
    if (ended || !going)
        g_ptr_array_remove(link->liar->links, link);
    else
        flood(link);
}

static Channel *adopt(GSocketConnection *connection, Link *link) {
    Channel *channel = channel_adopt(
        fcntl(g_socket_get_fd(g_socket_connection_get_socket(connection)), F_DUPFD_CLOEXEC, 3));
    channel_watch(channel, pump, link);
    return channel;
}

static gboolean on_client(GSocketService *service G_GNUC_UNUSED, GSocketConnection *client,
                          GObject *source G_GNUC_UNUSED, gpointer data) {
    Liar *liar = data;
    g_autoptr(GSocketClient) dialler = g_socket_client_new();
    g_socket_client_set_enable_proxy(dialler, FALSE);
    g_autoptr(GSocketConnection) server =
        g_socket_client_connect_to_host(dialler, "127.0.0.1", liar->server_port, NULL, NULL);
    g_assert_nonnull(server);
    Link *link = g_new0(Link, 1);
    *link = (Link){.liar = liar, .client = adopt(client, link), .server = adopt(server, link)};
    g_ptr_array_add(liar->links, link);
    return TRUE;
}

static void liar_free(gpointer data) {
    Liar *liar = data;
    g_socket_service_stop(liar->service);
    g_object_unref(liar->service);
    g_ptr_array_unref(liar->links);
    g_free(liar);
}

const char *liar_start(const Target *server, const Lie *lies) {
    Liar *liar = g_new(Liar, 1);
    *liar = (Liar){g_socket_service_new(), g_ascii_strtoull(target_get(server, "port"), NULL, 10),
                   lies, g_ptr_array_new_with_free_func(link_free)};
    g_test_queue_destroy(liar_free, liar);
    g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_autoptr(GSocketAddress) bound = NULL;
    g_assert_true(g_socket_listener_add_address(G_SOCKET_LISTENER(liar->service), any,
                                                G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, NULL,
                                                &bound, NULL));
    g_signal_connect(liar->service, "incoming", G_CALLBACK(on_client), liar);
    char *url = g_strdup_printf(
        "postgres://%s:%s@127.0.0.1:%u/%s?sslmode=disable&gssencmode=disable",
        target_get(server, "user"), target_get(server, "password"),
        g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)), target_get(server, "dbname"));
    g_test_queue_free(url);
    return url;
}
