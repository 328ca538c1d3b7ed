#include "kind/namespace.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/progress.h"

#define MANAGED_BY "app.kubernetes.io/managed-by"

/* The pods get a second's grace: with their own, an open session holds them for minutes. */
gboolean kind_namespace_remove(Kube *kube, gboolean *existed, GError **error) {
    g_autoptr(json_t) old = kube_get(kube, KIND_NAMESPACE_PATH, KUBE_TIMEOUT, error);
    if (!old || json_is_null(old))
        return old != NULL;
    if (g_strcmp0(kube_label(old, MANAGED_BY), "pglab") != 0)
        return error_set(error, ERROR_INPUT, "pglab did not make the namespace " KIND_NAMESPACE) ||
               error_hint(error, "delete it yourself, or use another cluster");
    if (existed)
        *existed = TRUE;
    return (json_at(old, "metadata.deletionTimestamp") ||
            kube_delete(kube, KIND_NAMESPACE_PATH, error)) &&
           kube_delete(kube, KIND_NAMESPACE_PATH "/pods?gracePeriodSeconds=1", error);
}

static gboolean exists(Kube *kube, const char *path, gboolean wanted, GError **why_not) {
    g_autoptr(json_t) object = kube_get(kube, path, SECONDS(10), why_not);
    return object && json_is_object(object) == wanted;
}

/* If Kubernetes finds a pod still ending, it looks again only after half of the pod's own grace,
 * which is 15 minutes for CloudNativePG, or when the namespace changes. */
static gboolean namespace_is_gone(gpointer kube, GError **why_not) {
    if (exists(kube, KIND_NAMESPACE_PATH, FALSE, why_not))
        return TRUE;
    progress_live("waiting for the last run's namespace to go");
    json_t *patch = json_object();
    json_put(patch, "metadata.annotations.pglab/awaited",
             json_sprintf("%" G_GINT64_FORMAT, clock_now() / SECONDS(2)));
    kube_patch(kube, KIND_NAMESPACE_PATH, patch, NULL);
    return FALSE;
}

static gboolean namespace_takes_pods(gpointer kube, GError **why_not) {
    return exists(kube, KIND_NAMESPACE_PATH "/serviceaccounts/default", TRUE, why_not);
}

gboolean kind_namespace_create(Kube *kube, GError **error) {
    g_autoptr(json_t) namespace =
        json_pack("{ss ss s{ss s{ss}}}", "apiVersion", "v1", "kind", "Namespace", "metadata",
                  "name", KIND_NAMESPACE, "labels", MANAGED_BY, "pglab");
    return kind_namespace_remove(kube, NULL, error) &&
           loop_until("the last run's namespace to go", namespace_is_gone, kube, MILLIS(250),
                      SECONDS(300), error) &&
           kube_apply(kube, namespace, KIND_NAMESPACE, error) &&
           loop_until("the namespace's service account", namespace_takes_pods, kube, MILLIS(100),
                      SECONDS(120), error);
}
