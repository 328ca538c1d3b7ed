#include "nemesis/sounding.h"

#include "common/loop.h"
#include "nemesis/agent/ops.h"

typedef struct {
    const Sounding *sounding;
    GPtrArray *nodes;
    GArray *echoes; /* an Echo's place is its number in the datagrams */
    int round;
} Taking;

static const char *pod_on(const Taking *taking, guint node) {
    const NetEffect *net = taking->sounding->pod;
    return net && net->pod_host == taking->nodes->pdata[node] ? net->pod : NULL;
}

/* Its IPv4 address, and its IPv6 ones, which a pod lacks. */
static void add_targets(Taking *taking, guint from, guint to, json_t *targets) {
    const Node *node = taking->nodes->pdata[to];
    g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
    const char *pod = pod_on(taking, from) ?: pod_on(taking, to);
    g_ptr_array_add(addresses, g_strdup(pod && !pod_on(taking, from) ? pod : node->address));
    for (char **network = node->networks; !pod && *network; network++)
        if (g_str_has_suffix(*network, "/128"))
            g_ptr_array_add(addresses, g_strndup(*network, strcspn(*network, "/")));
    for (guint i = 0; i < addresses->len; i++) {
        json_array_append_new(targets, json_pack("{s:s, s:i}", "address", addresses->pdata[i],
                                                 "echo", (int)taking->echoes->len));
        Echo echo = {.from = from, .to = to, .pod = pod ?: "", .sent = taking->sounding->count};
        g_array_append_val(taking->echoes, echo);
    }
}

static gboolean listen_all(Taking *taking, GError **error) {
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < taking->nodes->len; i++)
        g_ptr_array_add(calls, node_begin(taking->nodes->pdata[i], "datagrams_listen",
                                          json_pack("{s:i, s:s*}", "round", taking->round, "pod",
                                                    pod_on(taking, i))));
    return calls_finish(calls, FAULT_CALL_TIMEOUT, error);
}

static gboolean send_all(Taking *taking, GError **error) {
    const Sounding *sounding = taking->sounding;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint from = 0; from < taking->nodes->len; from++) {
        g_autoptr(json_t) targets = json_array();
        for (guint to = 0; to < taking->nodes->len; to++)
            if (links_has(&sounding->links, from, to))
                add_targets(taking, from, to, targets);
        if (json_array_size(targets))
            g_ptr_array_add(calls,
                            node_begin(taking->nodes->pdata[from], "datagrams_send",
                                       json_pack("{s:i, s:O, s:i, s:i, s:i, s:s*}", "round",
                                                 taking->round, "to", targets, "count",
                                                 sounding->count, "bytes", sounding->bytes, "port",
                                                 sounding->port, "pod", pod_on(taking, from))));
    }
    return calls_finish(calls, FAULT_CALL_TIMEOUT + MILLIS(10) * sounding->count, error);
}

static void read_echo(Taking *taking, const json_t *report) {
    guint64 index = (guint64)arg_int(report, "echo");
    if (index >= taking->echoes->len)
        return;
    Echo *echo = &g_array_index(taking->echoes, Echo, index);
    echo->heard = (int)arg_int(report, "heard");
    echo->duplicated = (int)arg_int(report, "duplicated");
    echo->overtaken = (int)arg_int(report, "overtaken");
    echo->least = arg_int(report, "least");
    echo->median = arg_int(report, "median");
    echo->most = arg_int(report, "most");
    echo->span = arg_int(report, "span");
}

static gboolean gather(Taking *taking, GError **error) {
    for (guint i = 0; i < taking->nodes->len; i++) {

        g_autoptr(json_t) result =
            node_call(taking->nodes->pdata[i], "datagrams_heard", NULL, FAULT_CALL_TIMEOUT, error);
        if (!result)
            return FALSE;
        json_t *reports = json_object_get(result, "echoes");
        for (size_t k = 0; k < json_array_size(reports); k++)
            read_echo(taking, json_array_get(reports, k));
    }
    return TRUE;
}

static gboolean all_heard(const GArray *echoes) {
    for (guint i = 0; i < echoes->len; i++)
        if (g_array_index(echoes, Echo, i).heard < g_array_index(echoes, Echo, i).sent)
            return FALSE;
    return TRUE;
}

GArray *sounding_take(Nemesis *nemesis, const Sounding *sounding, GError **error) {
    g_autoptr(GArray) echoes = g_array_new(FALSE, TRUE, sizeof(Echo));
    Taking taking = {sounding, nemesis->deployment->site->nodes, echoes, ++nemesis->soundings};
    if (!listen_all(&taking, error) || !send_all(&taking, error))
        return NULL;
    Micros deadline = clock_now() + sounding->patience;
    for (;;) {
        Micros left = deadline - clock_now();
        if (!gather(&taking, error))
            return NULL;
        if (left <= 0 || all_heard(echoes))
            return g_steal_pointer(&echoes);
        if (!loop_sleep(MIN(left, MILLIS(50)), error))
            return NULL;
    }
}

gboolean sounding_finds_pod(const NetEffect *net) {
    return node_do(net->pod_host, "datagrams_listen", json_pack("{s:s}", "pod", net->pod), NULL);
}

char *echo_link_name(const Nemesis *nemesis, const Echo *echo) {
    Node **nodes = (Node **)nemesis->deployment->site->nodes->pdata;
    return g_strdup_printf("%s -> %s%s%s", nodes[echo->from]->name, nodes[echo->to]->name,
                           *echo->pod ? " for the pod " : "", echo->pod);
}
