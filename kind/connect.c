/* From a kind cluster to a client of its API server, and of no other. */
#include "common/error.h"
#include "common/progress.h"
#include "common/text.h"
#include "kind/cluster.h"
#include "kind/tools.h"
#include "kube/wait.h"

static Yaml *load_kubeconfig(const KindCluster *cluster, GError **error) {
    const char *path = json_text_at(cluster->options, "kubeconfig");
    if (path) {
        Yaml *file = yaml_load(path, error);
        if (!file)
            error_hint(error, "leave out --kubeconfig, and pglab asks kind for one");
        return file;
    }
    ProcessSpec spec = {.argv = STRV("kind", "get", "kubeconfig", "--name", cluster->name)};
    g_autofree char *text = tool_output(&spec, SECONDS(60), error);
    return text ? yaml_parse("kind's kubeconfig", text, strlen(text), error) : NULL;
}

static gint64 bytes_received(const char *node) {
    ProcessSpec spec = {
        .argv = STRV("docker", "exec", node, "cat", "/sys/class/net/eth0/statistics/rx_bytes")};
    g_autofree char *said = tool_output(&spec, SECONDS(5), NULL);
    return g_ascii_strtoll(said ?: "", NULL, 10);
}

static Kube *new_client(const KindCluster *cluster, GError **error) {
    const char *named = json_text_at(cluster->options, "kube-context");
    g_autofree char *context = named ? g_strdup(named) : g_strconcat("kind-", cluster->name, NULL);
    g_autoptr(Yaml) kubeconfig = load_kubeconfig(cluster, error);
    Kube *kube = kubeconfig ? kube_new(kubeconfig, context, error) : NULL;
    if (kube)
        kube_set_meter(kube, bytes_received);
    return kube;
}

gboolean kind_cluster_check_access(const KindCluster *cluster, GError **error) {
    /* kind cannot read its kubeconfig out of a paused node. */
    if (((KindNode *)cluster->nodes->pdata[0])->paused)
        return TRUE;
    g_autoptr(Kube) kube = new_client(cluster, error);
    return kube != NULL;
}

/* A kubeconfig's context may lead anywhere, whatever it is called. */
static gboolean check_same_cluster(const KindCluster *cluster, const json_t *nodes,
                                   GError **error) {
    for (guint i = 0; i < cluster->nodes->len; i++) {
        const KindNode *own = cluster->nodes->pdata[i];
        json_t *known = json_at(kube_find(nodes, "metadata.name", own->name), "status.addresses");
        if (!kube_find(known, "address", own->ipv4))
            return error_set(error, ERROR_INPUT, "the API server has no node %s at %s", own->name,
                             own->ipv4) ||
                   error_hint(error,
                              "the kubeconfig must lead to the kind cluster '%s', whose "
                              "nodes must have IPv4 addresses",
                              cluster->name);
    }
    return TRUE;
}

/* The API server may be starting, after a run that stopped its node. */
static json_t *await_nodes(Kube *kube, GError **error) {
    Micros deadline = clock_now() + SECONDS(180);
    for (int forbidden = 0;;) {
        g_autoptr(GError) cause = NULL;
        json_t *nodes = kube_list(kube, "/api/v1/nodes", SECONDS(10), &cause);
        if (nodes)
            return nodes;
        /* It forbids everything until it has read its roles. */
        gboolean final = cause->code == ERROR_INPUT &&
                         (!strstr(cause->message, "answered 403") || ++forbidden > 10);
        if (final || clock_now() > deadline) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        progress_live("waiting for %s", cause->message);
        if (!loop_sleep(SECONDS(1), error))
            return NULL;
    }
}

gboolean kind_cluster_await_api(KindCluster *cluster, GError **error) {
    g_autoptr(json_t) nodes = await_nodes(cluster->kube, error);
    return nodes != NULL;
}

gboolean kind_cluster_connect(KindCluster *cluster, GError **error) {
    if (!kind_cluster_check_up(cluster, error))
        return FALSE;
    g_autoptr(Kube) kube =
        cluster->kube ? g_steal_pointer(&cluster->kube) : new_client(cluster, error);
    g_autoptr(json_t) nodes = kube ? await_nodes(kube, error) : NULL;
    if (nodes && check_same_cluster(cluster, nodes, error))
        cluster->kube = g_steal_pointer(&kube);
    return cluster->kube != NULL;
}

static gboolean nodes_are_ready(gpointer kube, GError **why_not) {
    g_autoptr(json_t) nodes = kube_list(kube, "/api/v1/nodes", SECONDS(10), why_not);
    size_t i;
    json_t *node;
    json_array_foreach (nodes, i, node)
        if (!kube_condition(node, "Ready"))
            return error_set(why_not, ERROR_FAILED, "%s is not ready", kube_name(node));
    return nodes != NULL;
}

gboolean kind_cluster_wait(KindCluster *cluster, GError **error) {
    return kind_cluster_connect(cluster, error) &&
           kube_wait(cluster->kube, "default", "the nodes", nodes_are_ready, cluster->kube,
                     SECONDS(300), error);
}
