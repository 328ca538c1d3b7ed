#include "stacks/cnpg/pooler.h"

#include "common/error.h"
#include "stacks/kube/pods.h"

static json_t *pod_template(const Deployment *deployment) {
    json_t *template = json_object(), *apart = json_object();
    json_t *labels = json_pack("{ss}", PODS_HELPER, "pooler");
    json_put(apart, "weight", json_integer(100));
    json_put(apart, "podAffinityTerm.topologyKey", json_string("kubernetes.io/hostname"));
    json_put(apart, "podAffinityTerm.labelSelector.matchLabels", json_incref(labels));
    json_put(template, "metadata.labels", labels);
    json_put(template, "spec.containers",
             json_pack("[{ss ss}]", "name", "pgbouncer", "imagePullPolicy", "IfNotPresent"));
    json_put(template, "spec.affinity.nodeAffinity", pods_node_affinity(deployment));
    json_put(template,
             "spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution",
             json_pack("[o]", apart));
    return template;
}

gboolean cnpg_pooler_create(Deployment *deployment, const CnpgFiles *files, const char *cluster,
                            GError **error) {
    g_autoptr(json_t) pooler =
        json_pack("{ss ss}", "apiVersion", CNPG_GROUP "v1", "kind", "Pooler");
    json_put(pooler, "metadata.name", json_string(CNPG_POOLER));
    json_put(pooler, "spec", json_deep_copy(files->pooler_spec));
    json_put(pooler, "spec.cluster.name", json_string(cluster));
    json_put(pooler, "spec.template", pod_template(deployment));
    return kube_apply(pods_kube(deployment), pooler, PODS_NAMESPACE, error) ||
           yaml_locate(files->pooler, error);
}

static json_t *list_pods(const Deployment *deployment, GError **error) {
    return kube_list(pods_kube(deployment),
                     PODS_CORE "/pods?labelSelector=" PODS_HELPER "%3Dpooler", SECONDS(10), error);
}

gboolean cnpg_pooler_ready(const Deployment *deployment, const CnpgFiles *files, GError **why_not) {
    if (!files->pooler)
        return TRUE;
    g_autoptr(json_t) pods = list_pods(deployment, why_not);
    int ready = 0, wanted = (int)json_integer_value(json_at(files->pooler_spec, "instances"));
    for (size_t i = 0; i < json_array_size(pods); i++)
        ready += kube_condition(json_array_get(pods, i), "Ready");
    return pods &&
           (ready >= wanted || error_set(why_not, ERROR_FAILED,
                                         "%d of the Pooler's %d pods are ready", ready, wanted));
}

void cnpg_pooler_describe(const Deployment *deployment, const CnpgFiles *files, json_t *settings) {
    if (!files->pooler)
        return;
    g_autoptr(json_t) pods = list_pods(deployment, NULL);
    json_t *nodes = json_array();
    for (size_t i = 0; i < json_array_size(pods); i++)
        json_array_append_new(nodes,
                              json_string(pods_node_name(deployment, json_array_get(pods, i))));
    json_put(settings, "pooler", json_deep_copy(files->pooler_spec));
    json_put(settings, "pooler.nodes", nodes);
}
