#include "nemesis/ping.h"

#include "common/loop.h"
#include "nemesis/agent/ops.h"

typedef struct {
    const Ping *ping;
    GPtrArray *nodes;
    GArray *echoes; /* an Echo's place is its number in the datagrams */
    int round;
} Pinging;

static const char *pod_on(const Pinging *pinging, guint node) {
    const NetEffect *net = pinging->ping->pod;
    return net && net->pod_host == pinging->nodes->pdata[node] ? net->pod : NULL;
}

/* Its IPv4 address, and its IPv6 ones, which a pod lacks. */
static void add_targets(Pinging *pinging, guint from, guint to, json_t *targets) {
    const Node *node = pinging->nodes->pdata[to];
    g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
    const char *pod = pod_on(pinging, from) ?: pod_on(pinging, to);
    g_ptr_array_add(addresses, g_strdup(pod && !pod_on(pinging, from) ? pod : node->address));
    for (char **network = node->networks; !pod && *network; network++)
        if (g_str_has_suffix(*network, "/128"))
            g_ptr_array_add(addresses, g_strndup(*network, strcspn(*network, "/")));
    for (guint i = 0; i < addresses->len; i++) {
        json_array_append_new(targets, json_pack("{s:s, s:i}", "address", addresses->pdata[i],
                                                 "echo", (int)pinging->echoes->len));
        Echo echo = {.from = from, .to = to, .pod = pod ?: "", .sent = pinging->ping->count};
        g_array_append_val(pinging->echoes, echo);
    }
}

static gboolean listen_all(Pinging *pinging, GError **error) {
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < pinging->nodes->len; i++)
        g_ptr_array_add(calls, node_begin(pinging->nodes->pdata[i], "datagrams_listen",
                                          json_pack("{s:i, s:s*}", "round", pinging->round, "pod",
                                                    pod_on(pinging, i))));
    return calls_finish(calls, FAULT_CALL_TIMEOUT, error);
}

static gboolean send_all(Pinging *pinging, GError **error) {
    const Ping *ping = pinging->ping;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint from = 0; from < pinging->nodes->len; from++) {
        g_autoptr(json_t) targets = json_array();
        for (guint to = 0; to < pinging->nodes->len; to++)
            if (links_has(&ping->links, from, to))
                add_targets(pinging, from, to, targets);
        if (json_array_size(targets))
            g_ptr_array_add(calls, node_begin(pinging->nodes->pdata[from], "datagrams_send",
                                              json_pack("{s:i, s:O, s:i, s:i, s:i, s:s*}", "round",
                                                        pinging->round, "to", targets, "count",
                                                        ping->count, "bytes", ping->bytes, "port",
                                                        ping->port, "pod", pod_on(pinging, from))));
    }
    return calls_finish(calls, FAULT_CALL_TIMEOUT + MILLIS(10) * ping->count, error);
}

static void read_echo(Pinging *pinging, const json_t *report) {
    guint64 index = (guint64)arg_int(report, "echo");
    if (index >= pinging->echoes->len)
        return;
    Echo *echo = &g_array_index(pinging->echoes, Echo, index);
    echo->heard = (int)arg_int(report, "heard");
    echo->duplicated = (int)arg_int(report, "duplicated");
    echo->overtaken = (int)arg_int(report, "overtaken");
    echo->least = arg_int(report, "least");
    echo->median = arg_int(report, "median");
    echo->most = arg_int(report, "most");
    echo->span = arg_int(report, "span");
}

static gboolean gather(Pinging *pinging, GError **error) {
    for (guint i = 0; i < pinging->nodes->len; i++) {

        g_autoptr(json_t) result =
            node_call(pinging->nodes->pdata[i], "datagrams_heard", NULL, FAULT_CALL_TIMEOUT, error);
        if (!result)
            return FALSE;
        json_t *reports = json_object_get(result, "echoes");
        for (size_t k = 0; k < json_array_size(reports); k++)
            read_echo(pinging, json_array_get(reports, k));
    }
    return TRUE;
}

static gboolean all_heard(const GArray *echoes) {
    for (guint i = 0; i < echoes->len; i++)
        if (g_array_index(echoes, Echo, i).heard < g_array_index(echoes, Echo, i).sent)
            return FALSE;
    return TRUE;
}

GArray *ping_links(Nemesis *nemesis, const Ping *ping, GError **error) {
    g_autoptr(GArray) echoes = g_array_new(FALSE, TRUE, sizeof(Echo));
    Pinging pinging = {ping, nemesis->deployment->site->nodes, echoes, ++nemesis->pings};
    if (!listen_all(&pinging, error) || !send_all(&pinging, error))
        return NULL;
    Micros deadline = clock_now() + ping->patience;
    for (;;) {
        Micros left = deadline - clock_now();
        if (!gather(&pinging, error))
            return NULL;
        if (left <= 0 || all_heard(echoes))
            return g_steal_pointer(&echoes);
        if (!loop_sleep(MIN(left, MILLIS(50)), error))
            return NULL;
    }
}

gboolean ping_finds_pod(const NetEffect *net) {
    return node_do(net->pod_host, "datagrams_listen", json_pack("{s:s}", "pod", net->pod), NULL);
}

char *echo_link_name(const Nemesis *nemesis, const Echo *echo) {
    Node **nodes = (Node **)nemesis->deployment->site->nodes->pdata;
    return g_strdup_printf("%s -> %s%s%s", nodes[echo->from]->name, nodes[echo->to]->name,
                           *echo->pod ? " for the pod " : "", echo->pod);
}
