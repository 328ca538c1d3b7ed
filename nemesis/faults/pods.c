/* What Kubernetes does to pods: `kill_pod`, `evict`, `drain` and `rolling_update`. */
#include "common/loop.h"
#include "nemesis/operation.h"
#include "nemesis/victims.h"

static const PodControl *pods_of(const Fault *fault) {
    return fault->deployment->stack->pods;
}

static gboolean plan_on_node(Fault *fault, const char *what, GError **error) {
    g_string_printf(fault->text, "%s %s", what, fault->node->name);
    return operation_possible(fault, pods_of(fault) != NULL, error);
}

static gboolean plan_kill_pod(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    return plan_on_node(fault, "kill the pod on", error);
}

/* Frozen first, so that the kubelet's SIGTERM starts no shutdown. */
static gboolean apply_kill_pod(Fault *fault, GError **error) {
    Victims *victims = fault->victims = fault->state;
    victims->kinds = PROCESS_AGENT | PROCESS_POSTGRES;
    if (!victims_act(fault, "freeze", victims->kinds, &victims->hit, error))
        return FALSE;
    gboolean removed = pods_of(fault)->remove(fault->deployment, fault->node, error);
    return victims_act(fault, "kill", victims->kinds, &victims->hit, removed ? error : NULL) &&
           removed;
}

static gboolean probe_kill_pod(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen,
                               GError **error) {
    g_string_printf(seen, "%d processes ended, and the pod is deleted", fault->victims->hit.count);
    return victims_found(fault, seen, error) &&
           victims_await(fault, "the processes to end", victims_gone, SECONDS(20), error);
}

const FaultKind fault_kill_pod = {
    .name = "kill_pod",
    .summary = "kill an instance's pod with SIGKILL and delete it, keeping its volume",
    .traits = TRAIT_ENDS,
    .state_size = sizeof(Victims),
    .each_node = TRUE,
    .plan = plan_kill_pod,
    .apply = apply_kill_pod,
    .probe = probe_kill_pod,
};

static gboolean plan_evict(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    return plan_on_node(fault, "evict the pod on", error);
}

static gboolean apply_evict(Fault *fault, GError **error) {
    return operation_note_postmaster(fault, error) &&
           pods_of(fault)->evict(fault->deployment, fault->node, error);
}

const FaultKind fault_evict = {
    .name = "evict",
    .summary = "evict an instance's pod, if its disruption budget allows",
    .traits = TRAIT_ENDS,
    .state_size = sizeof(Victims),
    .each_node = TRUE,
    .plan = plan_evict,
    .apply = apply_evict,
    .probe = operation_probe_replaced,
};

static gboolean plan_drain(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    return plan_on_node(fault, "drain", error);
}

static gboolean is_drained(gpointer data, GError **why_not) {
    Fault *fault = data;
    return pods_of(fault)->drain(fault->deployment, fault->node, why_not);
}

/* It is in force from the cordon on, to which an operator may answer with a switchover. */
static gboolean apply_drain(Fault *fault, GError **error) {
    Deployment *deployment = fault->deployment;
    Micros began = clock_now();
    if (!operation_note_postmaster(fault, error) ||
        !deployment->stack->cordon(deployment, fault->node, TRUE, error))
        return FALSE;
    fault_struck(fault, began, clock_now());
    return loop_until("its pods to go", is_drained, fault, SECONDS(1), 2 * OPERATION_TIMEOUT,
                      error);
}

static gboolean heal_drain(Fault *fault, GError **error) {
    return fault_has_twin(fault) ||
           fault->deployment->stack->cordon(fault->deployment, fault->node, FALSE, error);
}

static gboolean probe_drain(Fault *fault, gboolean applied, GString *seen, GError **error) {
    if (!applied)
        return operation_confirmed(fault, applied, seen, error);
    g_string_assign(seen, "the node has no pod of the stack's, and its postmaster has ended");
    return victims_await(fault, "the postmaster to end", victims_gone, SECONDS(20), error);
}

const FaultKind fault_drain = {
    .name = "drain",
    .summary = "cordon a Kubernetes node and evict the stack's pods from it",
    .traits = TRAIT_ENDS,
    .state_size = sizeof(Victims),
    .each_node = TRUE,
    .plan = plan_drain,
    .apply = apply_drain,
    .heal = heal_drain,
    .probe = probe_drain,
};

static gboolean plan_rolling_update(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    g_string_assign(fault->text, "update the pods in turn");
    g_ptr_array_extend_and_steal(fault->nodes, site_databases(fault->deployment->site));
    if (!operation_possible(fault, pods_of(fault) != NULL, error))
        return FALSE;
    const char *obstacle = fault->deployment->never_rolls;
    return !obstacle || fault_refuse(fault, error, "%s", obstacle);
}

/* The instances share the machine's clock. */
static gboolean apply_rolling_update(Fault *fault, GError **error) {
    *(Micros *)fault->state = clock_machine_wall();
    return pods_of(fault)->roll(fault->deployment, error);
}

static gboolean has_rolled(gpointer data, GError **why_not) {
    const Fault *fault = data;
    g_autofree char *sql = g_strdup_printf(
        "SELECT 1 AS yes WHERE extract(epoch FROM pg_postmaster_start_time()) > %" G_GINT64_FORMAT
        "e-6",
        *(Micros *)fault->state);
    for (guint i = 0; i < fault->nodes->len; i++) {
        Node *node = fault->nodes->pdata[i];
        g_autoptr(json_t) rows = operation_sql(fault->deployment, node, fault->deployment->admin,
                                               sql, SECONDS(5), why_not);
        if (!json_array_size(rows))
            return rows &&
                   error_set(why_not, ERROR_FAILED, "%s has its old postmaster", node->name);
    }
    return TRUE;
}

static gboolean probe_rolling_update(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen,
                                     GError **error) {
    g_string_assign(seen, "SQL shows a new postmaster on every node");
    return !operation_effect_is_due(fault, seen) ||
           loop_until("every instance's turn", has_rolled, fault, SECONDS(1),
                      fault->nodes->len * OPERATION_TIMEOUT, error);
}

const FaultKind fault_rolling_update = {
    .name = "rolling_update",
    .summary = "have Kubernetes or the operator replace every instance's pod in turn",
    .traits = TRAIT_ENDS,
    .state_size = sizeof(Micros),
    .plan = plan_rolling_update,
    .apply = apply_rolling_update,
    .probe = probe_rolling_update,
};
