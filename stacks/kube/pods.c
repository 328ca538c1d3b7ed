#include "stacks/kube/pods.h"

#include <sys/random.h>

#include "common/error.h"
#include "common/progress.h"
#include "kind/site.h"

Kube *pods_kube(const Deployment *deployment) {
    return kind_site_cluster(deployment->site)->kube;
}

void pods_plan(Deployment *deployment, int instances) {
    site_add_databases(deployment->site, instances);
    site_add_node(deployment->site, "control", FALSE, TRUE);
}

gboolean pods_begin(Deployment *deployment, GError **error) {
    Kube *kube = pods_kube(deployment);
    g_autoptr(json_t) version = kube_get(kube, "/version", KUBE_TIMEOUT, error);
    if (!version)
        return FALSE;
    json_object_set(deployment->versions, "kubernetes", json_at(version, "gitVersion"));
    return kind_namespace_create(kube, error);
}

gboolean pods_begun(const Deployment *deployment) {
    return deployment->site->state && json_at(deployment->versions, "kubernetes");
}

gboolean pods_node_grace(const Deployment *deployment, json_t *settings, Micros *grace,
                         GError **error) {
    static const char flag[] = "--node-monitor-grace-period=";
    g_autoptr(json_t) pods = kube_list(
        pods_kube(deployment),
        "/api/v1/namespaces/kube-system/pods?labelSelector=component%3Dkube-controller-manager",
        KUBE_TIMEOUT, error);
    json_t *container = json_array_get(json_at(json_array_get(pods, 0), "spec.containers"), 0);
    g_auto(GStrv) command = json_to_strv(json_at(container, "command"));
    *grace = SECONDS(50);
    for (char **word = command; *word; word++)
        if (g_str_has_prefix(*word, flag) && !duration_parse(*word + strlen(flag), grace, error))
            return FALSE;
    json_put(settings, "node_monitor_grace_period_s", json_real(IN_SECONDS(*grace)));
    return pods != NULL;
}

void pods_destroy(Deployment *deployment, gboolean keep) {
    if (!pods_begun(deployment))
        return;
    if (keep)
        progress_say("The namespace " PODS_NAMESPACE " stays until the next run or 'pglab clean'");
    else
        kind_namespace_remove(pods_kube(deployment), NULL, NULL);
}

json_t *pods_node_affinity(const Deployment *deployment) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    json_t *hosts = json_array();
    for (guint i = 0; i < nodes->len; i++)
        json_array_append_new(hosts, json_string(((Node *)nodes->pdata[i])->host));
    return json_pack("{s{s[{s[{ss ss so}]}]}}", "requiredDuringSchedulingIgnoredDuringExecution",
                     "nodeSelectorTerms", "matchExpressions", "key", "kubernetes.io/hostname",
                     "operator", "In", "values", hosts);
}

char *pods_new_password(void) {
    guchar random[32];
    if (getentropy(random, sizeof random) != 0)
        g_error("no random numbers");
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, random, sizeof random);
}

const char *pods_node_name(const Deployment *deployment, const json_t *pod) {
    GPtrArray *nodes = deployment->site->nodes;
    for (guint i = 0; i < nodes->len; i++)
        if (!g_strcmp0(((Node *)nodes->pdata[i])->host, json_text_at(pod, "spec.nodeName")))
            return ((Node *)nodes->pdata[i])->name;
    return "unknown";
}

json_t *pods_by_node(const Deployment *deployment, const json_t *pods) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    json_t *instances = json_array();
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        json_array_append(instances, kube_find(pods, "spec.nodeName", node->host) ?: json_null());
    }
    return instances;
}

json_t *pods_instances(const Deployment *deployment, GError **error) {
    g_autoptr(json_t) pods = kube_list(pods_kube(deployment), PODS_INSTANCES, SECONDS(1), error);
    return pods ? pods_by_node(deployment, pods) : NULL;
}

json_t *pods_instance_on(const Deployment *deployment, const Node *node, GError **error) {
    g_autoptr(json_t) pods = kube_list(pods_kube(deployment), PODS_INSTANCES, KUBE_TIMEOUT, error);
    json_t *pod = kube_find(pods, "spec.nodeName", node->host);
    if (pods && !pod)
        error_set(error, ERROR_FAILED, "%s has no instance pod", node->name);
    return json_incref(pod);
}

gboolean pods_ready(const Deployment *deployment, GError **why_not) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    g_autoptr(json_t) pods = pods_instances(deployment, why_not);
    size_t i;
    json_t *pod;
    json_array_foreach (pods, i, pod)
        if (!kube_condition(pod, "Ready") || json_at(pod, "metadata.deletionTimestamp"))
            return error_set(why_not, ERROR_FAILED, "%s has no ready pod",
                             ((Node *)nodes->pdata[i])->name);
    return pods != NULL;
}

static gboolean service_works(gpointer data, GError **why_not) {
    Deployment *deployment = data;
    g_autofree char *base = deployment_conninfo(deployment->login, deployment->service);
    g_autofree char *conninfo = g_strconcat(base, " target_session_attrs=read-write", NULL);
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < nodes->len; i++)
        g_ptr_array_add(calls, node_begin_sql(nodes->pdata[i], conninfo, "SELECT 1", SECONDS(3)));
    return calls_finish(calls, SECONDS(10), why_not);
}

char *pods_service_address(const Deployment *deployment, const char *name, GError **error) {
    g_autofree char *path = g_strconcat(PODS_CORE "/services/", name, NULL);
    g_autoptr(json_t) service = kube_get(pods_kube(deployment), path, KUBE_TIMEOUT, error);
    const char *address = json_text_at(service, "spec.clusterIP");
    if (service && !address)
        error_set(error, ERROR_FAILED, "there is no Service %s", name);
    return g_strdup(address);
}

gboolean pods_use_service(Deployment *deployment, const char *name, GError **error) {
    if (!(deployment->service = pods_service_address(deployment, name, error)))
        return FALSE;
    if (!kube_wait(pods_kube(deployment), PODS_NAMESPACE, "the Service to lead to the primary",
                   service_works, deployment, SECONDS(120), error))
        return FALSE;
    g_autofree char *conninfo = deployment_conninfo(deployment->login, deployment->service);
    g_autoptr(json_t) rows = node_sql(site_node(deployment->site, "n1"), conninfo,
                                      "SHOW server_version", SECONDS(10), NULL);
    json_object_set(deployment->versions, "postgres",
                    json_at(json_array_get(rows, 0), "server_version"));
    return TRUE;
}
