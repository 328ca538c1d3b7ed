/* Sending and counting the datagrams that probe a link. All agents share one clock, so a datagram
 * tells how long it took. */
#include <gio/gio.h>
#include <gio/gnetworking.h>

#include "common/loop.h"
#include "nemesis/agent/ops.h"
#include "nemesis/agent/pod_network.h"
#include "site/node.h"

enum { MAX_BYTES = 1400, MAX_COUNT = 100000 };

typedef struct {
    gint32 round, echo, number;
    Micros sent;
} Datagram;

typedef struct {
    GHashTable *numbers;
    GArray *times; /* on the way */
    int duplicated, overtaken, highest;
    Micros first_sent, last_came;
} Arrivals;

static GSocket *listener;
static GSource *pod_listener; /* only for one round, since it keeps the pod's network alive */
static GHashTable *heard_by_echo;
static gint32 current_round;

static void heard_free(gpointer data) {
    Arrivals *heard = data;
    g_hash_table_unref(heard->numbers);
    g_array_unref(heard->times);
    g_free(heard);
}

static void count(const Datagram *datagram) {
    Arrivals *heard = g_hash_table_lookup(heard_by_echo, GINT_TO_POINTER(datagram->echo));
    if (!heard) {
        heard = g_new(Arrivals, 1);
        *heard = (Arrivals){.numbers = g_hash_table_new(NULL, NULL),
                            .times = g_array_new(FALSE, FALSE, sizeof(Micros)),
                            .first_sent = datagram->sent};
        g_hash_table_insert(heard_by_echo, GINT_TO_POINTER(datagram->echo), heard);
    }
    if (!g_hash_table_add(heard->numbers, GINT_TO_POINTER(datagram->number))) {
        heard->duplicated++;
        return;
    }
    heard->last_came = clock_now();
    heard->first_sent = MIN(heard->first_sent, datagram->sent);
    heard->overtaken += datagram->number < heard->highest;
    heard->highest = MAX(heard->highest, datagram->number);
    Micros time = heard->last_came - datagram->sent;
    g_array_append_val(heard->times, time);
}

static gboolean receive(GSocket *socket, G_GNUC_UNUSED GIOCondition condition,
                        G_GNUC_UNUSED gpointer data) {
    Datagram datagram;
    gssize length;
    while ((length = g_socket_receive(socket, (char *)&datagram, sizeof datagram, NULL, NULL)) >= 0)
        if (length == sizeof datagram && datagram.round == current_round)
            count(&datagram);
    return G_SOURCE_CONTINUE;
}

/* One socket serves both families, where the kernel has both. */
static GSocket *open_socket(int port, GError **error) {
    g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_IPV6, G_SOCKET_TYPE_DATAGRAM, 0, NULL);
    if (socket)
        g_socket_set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0, NULL);
    else if (!(socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_DATAGRAM, 0, error)))
        return NULL;
    g_socket_set_blocking(socket, FALSE);
    g_socket_set_option(socket, SOL_SOCKET, SO_RCVBUF, 8 << 20, NULL);
    g_socket_set_option(socket, SOL_SOCKET, SO_SNDBUF, 8 << 20, NULL);
    g_autoptr(GInetAddress) any = g_inet_address_new_any(g_socket_get_family(socket));
    g_autoptr(GSocketAddress) address = g_inet_socket_address_new(any, (guint16)port);
    return g_socket_bind(socket, address, FALSE, error) ? g_steal_pointer(&socket) : NULL;
}

/* In the pod that `args` name, if they do. */
static GSocket *open_socket_for(const json_t *args, int port, GError **error) {
    const char *pod = json_text_at(args, "pod");
    if (pod && !pod_network_enter(pod, error))
        return NULL;
    GSocket *socket = open_socket(port, error);
    if (pod)
        pod_network_leave();
    return socket;
}

/* The source belongs to the loop. */
static GSource *listen_on(GSocket *socket) {
    g_autoptr(GSource) source = g_socket_create_source(socket, G_IO_IN, NULL);
    g_source_set_callback(source, G_SOURCE_FUNC(receive), NULL, NULL);
    g_source_attach(source, NULL);
    return source;
}

static void listen_in_pod(const json_t *args, GError **error) {
    g_autoptr(GSocket) socket = open_socket_for(args, NODE_PROBE_PORT, error);
    pod_listener = socket ? listen_on(socket) : NULL;
}

static void handle_listen(Request *request, json_t *args) {
    GError *error = NULL;
    g_clear_pointer(&pod_listener, g_source_destroy);
    if (!listener && (listener = open_socket(NODE_PROBE_PORT, &error))) {
        heard_by_echo = g_hash_table_new_full(NULL, NULL, NULL, heard_free);
        listen_on(listener);
    }
    if (listener)
        g_hash_table_remove_all(heard_by_echo);
    if (listener && json_at(args, "pod"))
        listen_in_pod(args, &error);
    current_round = (gint32)arg_int(args, "round");
    agent_finish(request, error);
}

static int compare_times(gconstpointer a, gconstpointer b) {
    return (*(const Micros *)a > *(const Micros *)b) - (*(const Micros *)a < *(const Micros *)b);
}

static void report(gpointer echo, gpointer value, gpointer reports) {
    Arrivals *heard = value;
    g_array_sort(heard->times, compare_times);
    const Micros *times = &g_array_index(heard->times, Micros, 0);
    guint n = heard->times->len;
    json_array_append_new(
        reports, json_pack("{s:i, s:i, s:i, s:i, s:I, s:I, s:I, s:I}", "echo",
                           GPOINTER_TO_INT(echo), "heard", (int)n, "duplicated", heard->duplicated,
                           "overtaken", heard->overtaken, "least", (json_int_t)times[0], "median",
                           (json_int_t)times[n / 2], "most", (json_int_t)times[n - 1], "span",
                           (json_int_t)(heard->last_came - heard->first_sent)));
}

static void handle_heard(Request *request, G_GNUC_UNUSED json_t *args) {
    json_t *reports = json_array();
    if (listener) {
        receive(listener, G_IO_IN, NULL);
        g_hash_table_foreach(heard_by_echo, report, reports);
    }
    agent_reply(request, json_pack("{s:o}", "echoes", reports));
}

typedef struct {
    Request *request;
    json_t *args;
    GSocket *socket;
    int sent;
} Sending;

/* A datagram that the kernel refuses is one that did not arrive. */
static void send_to_each(Sending *sending) {
    json_t *targets = json_object_get(sending->args, "to");
    gsize bytes =
        (gsize)CLAMP(arg_int(sending->args, "bytes"), (gint64)sizeof(Datagram), MAX_BYTES);
    for (size_t i = 0; i < json_array_size(targets); i++) {
        json_t *target = json_array_get(targets, i);
        g_autoptr(GSocketAddress) address =
            g_inet_socket_address_new_from_string(json_text_at(target, "address"), NODE_PROBE_PORT);
        union {
            char bytes[MAX_BYTES];
            Datagram head;
        } packet = {{0}};
        packet.head = (Datagram){(gint32)arg_int(sending->args, "round"),
                                 (gint32)arg_int(target, "echo"), sending->sent, clock_now()};
        g_socket_send_to(sending->socket, address, packet.bytes, bytes, NULL, NULL);
    }
    sending->sent++;
}

static gboolean send_next(gpointer data) {
    Sending *sending = data;
    gint64 total = MIN(arg_int(sending->args, "count"), MAX_COUNT);
    do
        send_to_each(sending);
    while (arg_int(sending->args, "bytes") && sending->sent < total);
    if (sending->sent < total)
        return G_SOURCE_CONTINUE;
    agent_reply(sending->request, NULL);
    json_decref(sending->args);
    g_object_unref(sending->socket);
    g_free(sending);
    return G_SOURCE_REMOVE;
}

static void handle_send(Request *request, json_t *args) {
    GError *error = NULL;
    Sending sending = {request, args, open_socket_for(args, (int)arg_int(args, "port"), &error), 0};
    if (error) {
        agent_fail(request, error);
        return;
    }
    json_incref(args);
    loop_every(MILLIS(1), send_next, g_memdup2(&sending, sizeof sending));
}

const AgentOp datagram_ops[] = {{"datagrams_listen", handle_listen},
                                {"datagrams_send", handle_send},
                                {"datagrams_heard", handle_heard},
                                {0}};
