/* What an administrator, or Kubernetes itself, does to pods and nodes. */
#include "common/error.h"
#include "kind/site.h"
#include "stacks/kube/pods.h"

static gboolean delete_volumes(Kube *kube, const json_t *pod, GError **error) {
    size_t i;
    json_t *volume;
    json_array_foreach (json_at(pod, "spec.volumes"), i, volume) {
        const char *claim = json_text_at(volume, "persistentVolumeClaim.claimName");
        g_autofree char *path = g_strconcat(PODS_CORE "/persistentvolumeclaims/", claim, NULL);
        if (claim && !kube_delete(kube, path, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean delete_instance(Deployment *deployment, Node *node, gboolean volumes,
                                const char *query, GError **error) {
    Kube *kube = pods_kube(deployment);
    g_autoptr(json_t) pod = pods_instance_on(deployment, node, error);
    if (!pod)
        return FALSE;
    pods_save_logs(deployment, pod);
    g_autofree char *path = g_strconcat(PODS_CORE "/pods/", kube_name(pod), query, NULL);
    return (!volumes || delete_volumes(kube, pod, error)) && kube_delete(kube, path, error);
}

gboolean pods_delete_pod(Deployment *deployment, Node *node, GError **error) {
    return delete_instance(deployment, node, FALSE, "", error);
}

gboolean pods_remove(Deployment *deployment, Node *node, GError **error) {
    return delete_instance(deployment, node, FALSE, "?gracePeriodSeconds=0", error);
}

gboolean pods_recreate(Deployment *deployment, Node *node, GError **error) {
    return delete_instance(deployment, node, TRUE, "", error);
}

gboolean pods_cordon(Deployment *deployment, Node *node, gboolean cordoned, GError **error) {
    return kind_cluster_cordon(kind_site_cluster(deployment->site), node->host, cordoned, error);
}

/* The dry run keeps a pod's log from being saved at each refusal. */
static gboolean evict(Deployment *deployment, const json_t *pod, GError **error) {
    g_autoptr(json_t) eviction =
        json_pack("{ss ss}", "apiVersion", "policy/v1", "kind", "Eviction");
    json_put(eviction, "metadata.name", json_string(kube_name(pod)));
    g_autofree char *path = g_strconcat(PODS_CORE "/pods/", kube_name(pod), "/eviction", NULL);
    g_autofree char *trial = g_strconcat(path, "?dryRun=All", NULL);
    if (!kube_post(pods_kube(deployment), trial, eviction, error))
        return error_context(error, "pod %s", kube_name(pod));
    pods_save_logs(deployment, pod);
    return kube_post(pods_kube(deployment), path, eviction, error);
}

gboolean pods_evict(Deployment *deployment, Node *node, GError **error) {
    g_autoptr(json_t) pod = pods_instance_on(deployment, node, error);
    return pod && evict(deployment, pod, error);
}

gboolean pods_drain(Deployment *deployment, Node *node, GError **why_not) {
    g_autofree char *path =
        g_strconcat(PODS_CORE "/pods?fieldSelector=spec.nodeName%3D", node->host, NULL);
    g_autoptr(json_t) pods = kube_list(pods_kube(deployment), path, SECONDS(10), why_not);
    if (!json_array_size(pods))
        return pods != NULL;
    g_autoptr(GError) refusal = NULL;
    size_t i;
    json_t *pod;
    json_array_foreach (pods, i, pod)
        if (!json_at(pod, "metadata.deletionTimestamp"))
            evict(deployment, pod, refusal ? NULL : &refusal);
    return refusal ? error_set(why_not, ERROR_FAILED, "%s", refusal->message)
                   : error_set(why_not, ERROR_FAILED, "pod %s is still ending",
                               kube_name(json_array_get(pods, 0)));
}
