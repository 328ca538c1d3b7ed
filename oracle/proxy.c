#include "oracle/proxy.h"

#include <glib-unix.h>
#include <netinet/in.h>

#include "common/error.h"
#include "common/loop.h"
#include "common/progress.h"
#include "oracle/redact.h"
#include "oracle/trace.h"

enum { BACKLOG_BYTES = 1 << 20, SHORTEST_PAUSE_MS = 20, LONGEST_PAUSE_MS = 1000 };

typedef struct {
    Channel *client, *server;
    int number;      /* in the trace; 0 until it is recorded */
    json_t *startup; /* held back until the server has let the client in */
    GBytes *key;
    Agenda *agenda;
    GHashTable *secret;
    gboolean client_gone, server_gone;
} ProxyLink;

struct Proxy {
    const Endpoint *server;
    const char *password;
    FILE *trace;
    int listener, port;
    guint watch;
    GPtrArray *links;
    int recorded;
    TraceStep last;
    Micros last_at;
    gboolean stirred, stopped;
};

static void link_free(gpointer data) {
    ProxyLink *link = data;
    channel_close(link->client);
    g_clear_pointer(&link->server, channel_close);
    json_decref(link->startup);
    g_clear_pointer(&link->key, g_bytes_unref);
    agenda_free(link->agenda);
    g_hash_table_unref(link->secret);
    g_free(link);
}

static void stir(gpointer channel G_GNUC_UNUSED, gpointer proxy) {
    ((Proxy *)proxy)->stirred = TRUE;
}

static gboolean on_client(int listener, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Proxy *proxy = data;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd >= 0) {
        ProxyLink *link = g_new(ProxyLink, 1);
        *link = (ProxyLink){.client = channel_adopt(fd),
                            .agenda = agenda_new(),
                            .secret = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
        channel_watch(link->client, stir, proxy);
        g_ptr_array_add(proxy->links, link);
    }
    return G_SOURCE_CONTINUE;
}

Proxy *proxy_new(const Endpoint *server, const char *password, int port, FILE *trace,
                 GError **error) {
    g_autoptr(Proxy) proxy = g_new(Proxy, 1);
    *proxy = (Proxy){.server = server,
                     .password = password,
                     .trace = trace,
                     .listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                     .links = g_ptr_array_new_with_free_func(link_free)};
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    setsockopt(proxy->listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(proxy->listener, (struct sockaddr *)&address, size) ||
        listen(proxy->listener, SOMAXCONN) ||
        getsockname(proxy->listener, (struct sockaddr *)&address, &size)) {
        error_set(error, ERROR_INPUT, "cannot listen on 127.0.0.1:%d: %s", port, g_strerror(errno));
        return NULL;
    }
    proxy->port = ntohs(address.sin_port);
    proxy->watch = g_unix_fd_add(proxy->listener, G_IO_IN, on_client, proxy);
    return g_steal_pointer(&proxy);
}

void proxy_free(Proxy *proxy) {
    g_clear_handle_id(&proxy->watch, g_source_remove);
    close(proxy->listener);
    g_ptr_array_unref(proxy->links);
    g_free(proxy);
}

int proxy_port(const Proxy *proxy) {
    return proxy->port;
}

void proxy_stop(Proxy *proxy) {
    proxy->stirred = proxy->stopped = TRUE;
}

static void write_step(Proxy *proxy, const TraceStep *step) {
    g_autofree char *line = trace_line(step);
    fprintf(proxy->trace, "%s\n", line);
}

/* Takes `message`. Time matters only when a client acts while a request is still unanswered. */
static void record(Proxy *proxy, TraceStepKind kind, const ProxyLink *link, json_t *message) {
    gint64 waited = (clock_now() - proxy->last_at) / 1000;
    if (proxy->last.connection && proxy->last.kind == STEP_SEND && waited >= SHORTEST_PAUSE_MS &&
        (kind == STEP_CANCEL || (kind == STEP_SEND && link->number != proxy->last.connection)))
        write_step(proxy, &(TraceStep){STEP_PAUSE, link->number, NULL,
                                       (int)MIN(waited, LONGEST_PAUSE_MS)});
    write_step(proxy, &(TraceStep){kind, link->number, message, 0});
    proxy->last = (TraceStep){.kind = kind,
                              .connection = message_is(message, "Terminate") ? 0 : link->number};
    proxy->last_at = clock_now();
    json_decref(message);
}

static void record_cancel(Proxy *proxy, const Cursor *key) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(key->at, key->end - key->at);
    for (guint i = 0; i < proxy->links->len; i++) {
        const ProxyLink *link = proxy->links->pdata[i];
        if (link->number && link->key && g_bytes_equal(link->key, bytes))
            record(proxy, STEP_CANCEL, link, NULL);
    }
}

static gboolean pass_opening(Proxy *proxy, ProxyLink *link, const Message *message, Micros timeout,
                             GError **error) {
    Cursor cursor = cursor_on(message);
    guint32 code = cursor_number(&cursor, 4);
    if (code == OPENING_TLS || code == OPENING_GSS) {
        channel_send_bytes(link->client, "N", 1);
        return TRUE;
    }
    if (code == OPENING_CANCEL)
        record_cancel(proxy, &cursor);
    else if (!(link->startup = message_decode(FROM_CLIENT, message, error)))
        return FALSE;
    /* Dialling may run the loop, which moves the message. */
    g_autoptr(GByteArray) packet = g_byte_array_new();
    message_append(packet, message);
    link->server = endpoint_dial(proxy->server, clock_now() + timeout, error);
    if (!link->server)
        return FALSE;
    channel_watch(link->server, stir, proxy);
    channel_send_bytes(link->server, packet->data, packet->len);
    return TRUE;
}

static gboolean pass_sent(Proxy *proxy, ProxyLink *link, const Message *message, GError **error) {
    channel_send(link->server, message);
    if (message->type == 'p' || !link->number)
        return TRUE;
    g_autoptr(json_t) fields = message_decode(FROM_CLIENT, message, error);
    if (!fields)
        return FALSE;
    agenda_sent(link->agenda, fields);
    record(proxy, STEP_SEND, link, redact_sent(fields, proxy->password, link->secret));
    return TRUE;
}

static void pass_authentication(Proxy *proxy, ProxyLink *link, const Message *message) {
    /* The client has no TLS here, and refuses an offer to bind the channel. */
    static const char offer[] = "\0\0\0\12SCRAM-SHA-256\0";
    Cursor cursor = cursor_on(message);
    guint32 method = cursor_number(&cursor, 4);
    gboolean binds = method == 10 && memmem(message->body, message->length, "-PLUS", 5);
    channel_send(link->client,
                 binds ? &(Message){'R', (const guint8 *)offer, sizeof offer} : message);
    if (method == 0 && link->startup && !link->number) {
        link->number = ++proxy->recorded;
        record(proxy, STEP_SEND, link, redact_sent(link->startup, proxy->password, link->secret));
    }
}

static gboolean pass_received(Proxy *proxy, ProxyLink *link, const Message *message,
                              GError **error) {
    if (message->type == 'R') {
        pass_authentication(proxy, link, message);
        return TRUE;
    }
    channel_send(link->client, message);
    if (message->type == 'K' && !link->key)
        link->key = g_bytes_new(message->body, message->length);
    g_autoptr(json_t) fields = message_decode(FROM_SERVER, message, error);
    if (!fields)
        return FALSE;
    json_t *kept = link->number ? redact_received(fields, agenda_topic(link->agenda)) : NULL;
    if (kept)
        record(proxy, STEP_RECEIVE, link, kept);
    agenda_received(link->agenda, fields);
    return TRUE;
}

static gboolean has_ended(const GError *cause, const char *who) {
    if (cause && !g_str_equal(cause->message, CHANNEL_CLOSED))
        progress_say("A connection was dropped at the %s's end: %s", who, cause->message);
    return cause != NULL;
}

/* Returns whether the link is still of use. */
static gboolean pump(Proxy *proxy, ProxyLink *link, Micros timeout) {
    g_autoptr(GError) ours = NULL;
    g_autoptr(GError) theirs = NULL;
    Message message;
    while (!link->client_gone && (!link->server || channel_unsent(link->server) < BACKLOG_BYTES) &&
           channel_next(link->client, !link->server, &message, &ours) &&
           (link->server ? pass_sent(proxy, link, &message, &ours)
                         : pass_opening(proxy, link, &message, timeout, &ours))) {
    }
    link->client_gone |= has_ended(ours, "client");
    while (link->server && !link->server_gone && channel_unsent(link->client) < BACKLOG_BYTES &&
           channel_next(link->server, FALSE, &message, &theirs) &&
           pass_received(proxy, link, &message, &theirs)) {
    }
    link->server_gone |= has_ended(theirs, "server");
    return !(link->client_gone && (!link->server || !channel_unsent(link->server))) &&
           !(link->server_gone && !channel_unsent(link->client));
}

int proxy_serve(Proxy *proxy, Micros timeout) {
    while (!loop_interrupted()) {
        proxy->stirred = FALSE;
        for (guint i = 0; i < proxy->links->len;)
            if (pump(proxy, proxy->links->pdata[i], timeout))
                i++;
            else
                g_ptr_array_remove_index(proxy->links, i);
        /* Once the client's program has ended, only what is on its way is waited for. */
        if (proxy->stopped && !proxy->links->len)
            break;
        if (!loop_wait(&proxy->stirred, MILLIS(200), NULL)) {
            fflush(proxy->trace);
            if (proxy->stopped)
                break;
        }
    }
    return proxy->recorded;
}
