/* Orders to an operator, each of which is a merge patch of the cluster's object. */
#include "common/error.h"
#include "stacks/operator/operator.h"
#include "stacks/operator/template.h"

/* Takes `values`. */
static gboolean order(Deployment *deployment, const char *name, json_t *values, GError **error) {
    const Operator *op = operator_lab_of(deployment)->op;
    g_autoptr(json_t) all = values ?: json_object();
    g_autoptr(json_t) live = operator_live(deployment, error);
    if (!live)
        return FALSE;
    g_autoptr(GString) now = g_string_new(NULL);
    clock_append(now, clock_machine_wall());
    json_put(all, "now", json_string(now->str));
    json_t *patch = template_fill(yaml_get(op->operations, name), all, live);
    g_autofree char *path = g_strconcat(op->path, json_at(patch, "status") ? "/status" : "", NULL);
    return kube_patch(pods_kube(deployment), path, patch, error);
}

static gboolean order_for(Deployment *deployment, const char *name, const Node *node,
                          GError **error) {
    g_autoptr(json_t) pod = pods_instance_on(deployment, node, error);
    const json_t *owner = json_array_get(json_at(pod, "metadata.ownerReferences"), 0);
    return pod &&
           order(deployment, name,
                 json_pack("{ss sO*}", "pod", kube_name(pod), "owner", json_at(owner, "name")),
                 error);
}

static gboolean switchover(Deployment *deployment, Node *to, GError **error) {
    return order_for(deployment, "switchover", to, error);
}

static gboolean failover(Deployment *deployment, Node *to, GError **error) {
    return order_for(deployment, "failover", to, error);
}

static gboolean restart(Deployment *deployment, Node *node, GError **error) {
    Instance primary;
    return claims_get_primary(deployment, &primary, error) &&
           (node == primary.node ? order_for(deployment, "restart_primary", node, error)
                                 : pods_delete_pod(deployment, node, error));
}

static gboolean set_synchronous(Deployment *deployment, int standbys, GError **error) {
    return order(deployment, standbys ? "synchronous" : "asynchronous",
                 json_pack("{si}", "standbys", standbys), error);
}

static gboolean roll(Deployment *deployment, GError **error) {
    return order(deployment, "rolling_update", NULL, error);
}

void operator_add_operations(const Operator *op, Stack *stack) {
    static const PodControl pods = {pods_remove, pods_evict, pods_drain, roll};
    stack->switchover = yaml_get(op->operations, "switchover") ? switchover : NULL;
    stack->failover = yaml_get(op->operations, "failover") ? failover : NULL;
    stack->restart = yaml_get(op->operations, "restart_primary") ? restart : NULL;
    stack->set_synchronous = yaml_get(op->operations, "synchronous") ? set_synchronous : NULL;
    stack->pods = &pods;
}
