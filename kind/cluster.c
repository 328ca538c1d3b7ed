#include "kind/cluster.h"

#include "common/error.h"
#include "common/file.h"
#include "common/progress.h"
#include "common/text.h"
#include "kind/tools.h"
#include "kind/wait.h"

#define TOPOLOGY "kind/topology.yaml"
#define MARK "/kind/made-by-pglab"
#define CORDON_MARK "pglab/cordoned"

const Option kind_options[] = {
    {"kind-cluster", "NAME", "Use this kind cluster, not the lab's own"},
    {"kubeconfig", "FILE", "Reach the kind cluster with this file, not with kind's"},
    {"kube-context", "NAME", "The context in that file (default: kind-CLUSTER)"},
    {0},
};

static void node_free(gpointer data) {
    KindNode *node = data;
    g_free(node->name);
    g_free(node->ipv4);
    g_free(node->ipv6);
    g_free(node);
}

void kind_cluster_free(KindCluster *cluster) {
    g_free(cluster->name);
    g_ptr_array_unref(cluster->nodes);
    json_decref(cluster->options);
    g_clear_pointer(&cluster->kube, kube_free);
    g_free(cluster);
}

/* NAME-control-plane sorts before NAME-worker, NAME-worker2 and so on. */
static int compare_nodes(gconstpointer a, gconstpointer b) {
    return strverscmp((*(KindNode *const *)a)->name, (*(KindNode *const *)b)->name);
}

static char *address_of(const json_t *container, const char *key) {
    json_t *networks = json_at(container, "NetworkSettings.Networks");
    json_t *network = json_object_get(networks, "kind");
    const char *address =
        json_text_at(network ? network : json_object_iter_value(json_object_iter(networks)), key);
    return g_strdup(address ? address : "");
}

static gboolean read_nodes(KindCluster *cluster, GError **error) {
    g_ptr_array_set_size(cluster->nodes, 0);
    g_auto(GStrv) ids = tool_containers("io.x-k8s.kind.cluster", cluster->name, error);
    if (!ids || !*ids)
        return ids != NULL;
    g_autofree char *text = tool_output_on(STRV("docker", "inspect"), ids, SECONDS(30), error);
    g_autoptr(json_t) containers = text ? json_loads(text, 0, NULL) : NULL;
    size_t i;
    json_t *container;
    json_array_foreach (containers, i, container) {
        KindNode *node = g_new(KindNode, 1);
        *node = (KindNode){g_path_get_basename(json_text_at(container, "Name")),
                           address_of(container, "IPAddress"),
                           address_of(container, "GlobalIPv6Address"),
                           json_is_true(json_at(container, "State.Running")),
                           json_is_true(json_at(container, "State.Paused"))};
        g_ptr_array_add(cluster->nodes, node);
        cluster->made_here |= kube_find(json_at(container, "Mounts"), "Destination", MARK) != NULL;
    }
    g_ptr_array_sort(cluster->nodes, compare_nodes);
    return text != NULL;
}

KindCluster *kind_cluster_find(json_t *options, GError **error) {
    const char *named = json_text_at(options, "kind-cluster");
    if (named && (!text_is_name(named) || *named == '-')) {
        error_set(error, ERROR_INPUT, "--kind-cluster: '%s' is not a name", named);
        return NULL;
    }
    g_autoptr(KindCluster) cluster = g_new(KindCluster, 1);
    *cluster = (KindCluster){.name = g_strdup(named ? named : KIND_DEFAULT_NAME),
                             .nodes = g_ptr_array_new_with_free_func(node_free),
                             .options = json_incref(options)};
    if (!read_nodes(cluster, error))
        return NULL;
    if (named || cluster->made_here || !cluster->nodes->len)
        return g_steal_pointer(&cluster);
    error_set(error, ERROR_INPUT, "pglab did not make the kind cluster '%s'", cluster->name);
    error_hint(error, "to break it all the same, say --kind-cluster %s; else give another name",
               cluster->name);
    return NULL;
}

gboolean kind_cluster_check_up(const KindCluster *cluster, GError **error) {
    if (!cluster->nodes->len)
        return error_set(error, ERROR_INPUT, "there is no kind cluster '%s'", cluster->name) ||
               error_hint(error, "make it with 'pglab kind up' (make cluster-up)");
    for (guint i = 0; i < cluster->nodes->len; i++) {
        const KindNode *node = cluster->nodes->pdata[i];
        if (i > 0 && !strstr(node->name + strlen(cluster->name), "-worker"))
            return error_set(error, ERROR_INPUT, "the kind cluster '%s' has several control planes",
                             cluster->name) ||
                   error_hint(error,
                              "pglab needs exactly one; 'pglab kind up' makes such a cluster");
        if (!node->running)
            return error_set(error, ERROR_INPUT, "the kind node %s is stopped", node->name) ||
                   error_hint(error, "make a new cluster: 'pglab kind down', 'pglab kind up'");
    }
    return TRUE;
}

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

static Kube *new_client(const KindCluster *cluster, GError **error) {
    const char *named = json_text_at(cluster->options, "kube-context");
    g_autofree char *context = named ? g_strdup(named) : g_strconcat("kind-", cluster->name, NULL);
    g_autoptr(Yaml) kubeconfig = load_kubeconfig(cluster, error);
    return kubeconfig ? kube_new(kubeconfig, context, error) : NULL;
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
    Micros deadline = clock_now() + SECONDS(90);
    for (;;) {
        g_autoptr(GError) cause = NULL;
        json_t *nodes = kube_list(kube, "/api/v1/nodes", SECONDS(10), &cause);
        if (nodes)
            return nodes;
        if (cause->code == ERROR_INPUT || clock_now() > deadline) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        progress_live("waiting for %s", cause->message);
        if (!loop_sleep(SECONDS(1), error))
            return NULL;
    }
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

/* An agent is given time to lift its own faults. */
static void remove_agents(const KindCluster *cluster) {
    g_auto(GStrv) ids = tool_containers(KIND_AGENT_LABEL, cluster->name, NULL);
    if (!ids || !*ids)
        return;
    g_free(tool_output_on(STRV("docker", "wait"), ids, SECONDS(15), NULL));
    g_free(tool_output_on(STRV("docker", "rm", "--force"), ids, SECONDS(60), NULL));
}

static gboolean uncordon(KindCluster *cluster, GError **error) {
    g_autoptr(json_t) nodes = kube_list(cluster->kube, "/api/v1/nodes", KUBE_TIMEOUT, error);
    size_t i;
    json_t *node;
    json_array_foreach (nodes, i, node)
        if (kube_annotation(node, CORDON_MARK) &&
            !kind_cluster_cordon(cluster, kube_name(node), FALSE, error))
            return FALSE;
    return nodes != NULL;
}

gboolean kind_cluster_cordon(KindCluster *cluster, const char *node, gboolean cordoned,
                             GError **error) {
    g_autofree char *path = g_strconcat("/api/v1/nodes/", node, NULL);
    return kube_patch(cluster->kube, path,
                      json_pack("{s{s{ss?}} s{sb}}", "metadata", "annotations", CORDON_MARK,
                                cordoned ? "true" : NULL, "spec", "unschedulable", cordoned),
                      error);
}

gboolean kind_node_services(const char *node, const char *verb, GError **error) {
    return tool_run(STRV("docker", "exec", node, "systemctl", verb, "kubelet", "containerd"),
                    error);
}

gboolean kind_cluster_restore(KindCluster *cluster, GError **error) {
    if (!read_nodes(cluster, error) || !kind_cluster_check_up(cluster, error))
        return FALSE;
    for (guint i = 0; i < cluster->nodes->len; i++) {
        const KindNode *node = cluster->nodes->pdata[i];
        if ((node->paused && !tool_run(STRV("docker", "unpause", node->name), error)) ||
            !kind_node_services(node->name, "start", error))
            return FALSE;
    }
    remove_agents(cluster);
    return kind_cluster_connect(cluster, error) && uncordon(cluster, error);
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

char *kind_cluster_kubeconfig(const KindCluster *cluster, GError **error) {
    g_autofree char *name = g_strdup_printf("kind-%s.kubeconfig", cluster->name);
    return file_cache_path(name, error);
}

static char *topology(int workers) {
    g_autoptr(GBytes) shipped = shipped_read(TOPOLOGY);
    GString *text = g_string_new(g_bytes_get_data(shipped, NULL));
    for (int i = 1; i <= workers; i++)
        g_string_append_printf(
            text, "  - {role: worker, labels: {topology.kubernetes.io/zone: z%d}}\n", i);
    return g_string_free(text, FALSE);
}

gboolean kind_cluster_create(KindCluster *cluster, int workers, const char *image, GError **error) {
    g_autofree char *kubeconfig = kind_cluster_kubeconfig(cluster, error);
    g_autofree char *config = topology(workers);
    ProcessSpec spec = {.argv = STRV("kind", "create", "cluster", "--name", cluster->name,
                                     "--kubeconfig", kubeconfig, "--config", "-",
                                     image ? "--image" : NULL, image),
                        .input = config};
    g_autofree char *out = kubeconfig ? tool_output(&spec, SECONDS(1200), error) : NULL;
    if (!out && error && strstr((*error)->message, "failed to pull image")) {
        (*error)->code = ERROR_INPUT;
        error_hint(error, "without a registry, 'docker load' a node image and give --node-image");
    }
    return out && read_nodes(cluster, error);
}

gboolean kind_cluster_delete(KindCluster *cluster, GError **error) {
    if (!cluster->made_here)
        return error_set(error, ERROR_INPUT, "pglab deletes only a cluster that it made") ||
               error_hint(error, "run 'kind delete cluster --name %s'", cluster->name);
    g_autofree char *kubeconfig = kind_cluster_kubeconfig(cluster, error);
    if (!kubeconfig || !tool_run(STRV("kind", "delete", "cluster", "--name", cluster->name,
                                      "--kubeconfig", kubeconfig),
                                 error))
        return FALSE;
    file_remove_tree(kubeconfig);
    return TRUE;
}

gboolean kind_cluster_load(KindCluster *cluster, const char *archive, GError **error) {
    if (!g_file_test(archive, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_INPUT, "%s is not a file", archive) ||
               error_hint(error, "make the archive with 'docker save -o FILE IMAGE'");
    ProcessSpec spec = {
        .argv = STRV("kind", "load", "image-archive", "--name", cluster->name, "--", archive)};
    g_autofree char *out =
        kind_cluster_check_up(cluster, error) ? tool_output(&spec, SECONDS(1200), error) : NULL;
    return out != NULL;
}
