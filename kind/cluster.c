#include "kind/cluster.h"

#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "kind/tools.h"

#define TOPOLOGY "kind/topology.yaml"
#define MARK "/kind/made-by-pglab"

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

gboolean kind_cluster_refresh(KindCluster *cluster, GError **error) {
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
    if (!kind_cluster_refresh(cluster, error))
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

typedef struct {
    const char *what;
    Micros began;
} Chore;

static gboolean show_chore(gpointer data) {
    const Chore *chore = data;
    progress_live("%s (%.0f s)", chore->what, IN_SECONDS(clock_now() - chore->began));
    return G_SOURCE_CONTINUE;
}

static gboolean run_shown(const char *what, const ProcessSpec *spec, Micros timeout,
                          GError **error) {
    Chore chore = {what, clock_now()};
    guint timer = what ? loop_every(SECONDS(1), show_chore, &chore) : 0;
    g_autofree char *out = tool_output(spec, timeout, error);
    loop_cancel(&timer);
    return out != NULL;
}

/* Runs between fork and exec. */
static void print_to(gpointer terminal) {
    dup2(GPOINTER_TO_INT(terminal), STDOUT_FILENO);
}

/* kind would pull it in silence. On a terminal, Docker draws its own progress. */
static gboolean pull_node_image(const char *image, GError **error) {
    if (tool_run(STRV("docker", "image", "inspect", "--", image), NULL))
        return TRUE;
    progress_say("Pulling %s", image);
    int terminal = isatty(STDERR_FILENO) ? dup(STDERR_FILENO) : -1;
    ProcessSpec spec = {.argv = STRV("docker", "pull", "--", image),
                        .in_child = terminal < 0 ? NULL : print_to,
                        .in_child_data = GINT_TO_POINTER(terminal)};
    g_autoptr(GError) cause = NULL;
    gboolean ok = run_shown(terminal < 0 ? "pulling" : NULL, &spec, SECONDS(3 * 3600), &cause);
    if (terminal >= 0)
        close(terminal);
    return ok ||
           error_set(error, cause->code == ERROR_FAILED ? ERROR_INPUT : cause->code,
                     "cannot pull the node image: %s", cause->message) ||
           error_hint(error,
                      "without a registry, 'docker load' a node image and give --node-image");
}

gboolean kind_cluster_create(KindCluster *cluster, int workers, const char *image, GError **error) {
    g_autofree char *kubeconfig = kind_cluster_kubeconfig(cluster, error);
    g_autofree char *config = topology(workers);
    ProcessSpec spec = {.argv = STRV("kind", "create", "cluster", "--name", cluster->name,
                                     "--kubeconfig", kubeconfig, "--config", "-", "--image", image),
                        .input = config};
    return kubeconfig && pull_node_image(image, error) &&
           run_shown("kind is starting the nodes", &spec, SECONDS(1200), error) &&
           kind_cluster_refresh(cluster, error);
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
               error_hint(error,
                          "make the archive with 'docker save -o FILE IMAGE'; with Docker 29, "
                          "add --platform linux/amd64 or this machine's");
    ProcessSpec spec = {
        .argv = STRV("kind", "load", "image-archive", "--name", cluster->name, "--", archive)};
    return kind_cluster_check_up(cluster, error) &&
           run_shown("loading", &spec, SECONDS(1200), error);
}
