#include "kind/restore.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/progress.h"
#include "common/text.h"
#include "kind/namespace.h"
#include "kind/tools.h"

#define CORDON_MARK "pglab/cordoned"
#define API_MANIFEST "/etc/kubernetes/manifests/kube-apiserver.yaml"
#define HELD_API_MANIFEST "/etc/kubernetes/kube-apiserver.held-by-pglab"

static gboolean is_held(const KindCluster *cluster) {
    g_autofree char *name = g_strdup_printf("kind-%s.lock", cluster->name);
    g_autofree char *path = file_cache_path(name, NULL);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return FALSE;
    gboolean held = flock(fd, LOCK_SH | LOCK_NB) != 0;
    close(fd);
    return held;
}

int kind_cluster_lock(const KindCluster *cluster, GError **error) {
    g_autofree char *name = g_strconcat("kind-", cluster->name, NULL);
    if (is_held(cluster))
        progress_say("waiting for another run to finish with the kind cluster");
    return file_cache_lock(name, error);
}

gboolean kind_cluster_with_lock(KindCluster *cluster, KindAction action, GError **error) {
    int lock = kind_cluster_lock(cluster, error);
    if (lock < 0)
        return FALSE;
    gboolean done = action(cluster, error);
    close(lock);
    return done;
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

gboolean kind_cluster_hold_api(const KindCluster *cluster, gboolean held, GError **error) {
    const KindNode *control = cluster->nodes->pdata[0];
    return tool_run(STRV("docker", "exec", control->name, "mv",
                         held ? API_MANIFEST : HELD_API_MANIFEST,
                         held ? HELD_API_MANIFEST : API_MANIFEST),
                    error);
}

gboolean kind_cluster_restore(KindCluster *cluster, GError **error) {
    if (!kind_cluster_refresh(cluster, error) || !kind_cluster_check_up(cluster, error))
        return FALSE;
    for (guint i = 0; i < cluster->nodes->len; i++) {
        const KindNode *node = cluster->nodes->pdata[i];
        if ((node->paused && !tool_run(STRV("docker", "unpause", node->name), error)) ||
            !kind_node_services(node->name, "start", error))
            return FALSE;
    }
    /* This fails unless a run has left it held. */
    kind_cluster_hold_api(cluster, FALSE, NULL);
    remove_agents(cluster);
    return kind_cluster_connect(cluster, error) && uncordon(cluster, error);
}

static gboolean clean_up(KindCluster *cluster, GError **error) {
    gboolean existed = FALSE;
    if (!kind_cluster_restore(cluster, error) ||
        !kind_namespace_remove(cluster->kube, &existed, error))
        return FALSE;
    if (existed)
        progress_say("Removed the namespace " KIND_NAMESPACE " from the kind cluster '%s'",
                     cluster->name);
    return TRUE;
}

gboolean kind_clean(json_t *options, GError **error) {
    g_autoptr(KindCluster) cluster = kind_cluster_find(options, NULL);
    if (!cluster || !kind_cluster_check_up(cluster, NULL) || is_held(cluster))
        return TRUE;
    return kind_cluster_with_lock(cluster, clean_up, error);
}
