/* What an administrator asks of the stack: `switchover`, `failover`, `automation`, `synchronous`,
 * `recreate`, `delete_pod`, `cordon` and `place_operator`. */
#include "nemesis/operation.h"
#include "nemesis/roles.h"
#include "nemesis/victims.h"

static const Stack *stack_of(const Fault *fault) {
    return fault->deployment->stack;
}

static gboolean read_node(Fault *fault, Roles *roles, const char *key, GError **error) {
    const Yaml *words = yaml_require(fault->args, key, error);
    fault->node = words ? roles_resolve_one(roles, words, error) : NULL;
    if (fault->node)
        g_ptr_array_add(fault->nodes, fault->node);
    return fault->node != NULL;
}

static gboolean in_background(const Fault *fault) {
    return *(gboolean *)fault->state;
}

static gboolean plan_switchover(Fault *fault, Roles *roles, GError **error) {
    const Stack *stack = stack_of(fault);
    if (!read_node(fault, roles, "to", error) ||
        !yaml_bool(yaml_get(fault->args, "background"), fault->state, error))
        return FALSE;
    g_string_printf(fault->text, "switch over to %s", fault->node->name);
    if (stack->switchover && in_background(fault) && !stack->begin_switchover)
        return fault_refuse(fault, error,
                            "the %s stack on the %s site cannot do it in the background",
                            stack->name, fault->deployment->site->kind->name);
    return operation_possible(fault, stack->switchover != NULL, error);
}

static gboolean apply_switchover(Fault *fault, GError **error) {
    const Stack *stack = stack_of(fault);
    return (in_background(fault) ? stack->begin_switchover : stack->switchover)(fault->deployment,
                                                                                fault->node, error);
}

static gboolean probe_switchover(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen,
                                 GError **error) {
    const Stack *stack = stack_of(fault);
    if (in_background(fault))
        return fault_unmeasured(fault, seen, "the order was sent; its answer is not waited for");
    if (stack->await_switchover && operation_effect_is_due(fault, seen) &&
        !stack->await_switchover(fault->deployment, fault->node, error))
        return FALSE;
    return operation_await(fault, fault->node, "the new primary out of recovery",
                           "NOT pg_is_in_recovery()", seen, error);
}

const FaultKind fault_switchover = {
    .name = "switchover",
    .summary = "ask the stack to make a standby the primary",
    .traits = TRAIT_SWITCHES,
    .keys = STRV("to", "background"),
    .state_size = sizeof(gboolean),
    .plan = plan_switchover,
    .apply = apply_switchover,
    .probe = probe_switchover,
};

static gboolean plan_failover(Fault *fault, Roles *roles, GError **error) {
    if (!read_node(fault, roles, "to", error))
        return FALSE;
    g_string_printf(fault->text, "fail over to %s by hand", fault->node->name);
    return operation_possible(fault, stack_of(fault)->failover != NULL, error);
}

static gboolean apply_failover(Fault *fault, GError **error) {
    return stack_of(fault)->failover(fault->deployment, fault->node, error);
}

/* It is made for the middle of a fault, so its effect is waited for there too. */
static gboolean probe_failover(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen,
                               GError **error) {
    return (fault_may_fail(fault) ? operation_await : operation_see)(
        fault, fault->node, "the new primary out of recovery", "NOT pg_is_in_recovery()", seen,
        error);
}

const FaultKind fault_failover = {
    .name = "failover",
    .summary = "have a standby promoted, whatever it lacks and whether or not the primary answers",
    .traits = TRAIT_SWITCHES | TRAIT_FORCES,
    .keys = STRV("to"),
    .plan = plan_failover,
    .apply = apply_failover,
    .probe = probe_failover,
};

static gboolean plan_automation(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    const Yaml *paused = yaml_require(fault->args, "paused", error);
    if (!paused || !yaml_bool(paused, fault->state, error))
        return FALSE;
    g_string_printf(fault->text, "%s the stack's automation",
                    *(gboolean *)fault->state ? "pause" : "resume");
    return operation_possible(fault, stack_of(fault)->set_paused != NULL, error);
}

static gboolean apply_automation(Fault *fault, GError **error) {
    return stack_of(fault)->set_paused(fault->deployment, *(gboolean *)fault->state, error);
}

const FaultKind fault_automation = {
    .name = "automation",
    .summary = "pause or resume the stack's automatic failover",
    .traits = TRAIT_STAGING,
    .keys = STRV("paused"),
    .state_size = sizeof(gboolean),
    .plan = plan_automation,
    .apply = apply_automation,
    .probe = operation_confirmed,
};

static gboolean plan_synchronous(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    g_autoptr(GPtrArray) databases = site_databases(fault->deployment->site);
    const Yaml *count = yaml_require(fault->args, "standbys", error);
    if (!count || !yaml_int(count, 0, STACK_MAX_INSTANCES - 1, fault->state, error))
        return FALSE;
    int standbys = *(int *)fault->state;
    if (standbys >= (int)databases->len)
        return fault_refuse(fault, error, "the cluster has %u instances", databases->len);
    g_string_printf(fault->text, "require %d synchronous standby%s", standbys,
                    standbys == 1 ? "" : "s");
    json_object_set_new(fault->details, "standbys", json_integer(standbys));
    return operation_possible(fault, stack_of(fault)->set_synchronous != NULL, error);
}

static gboolean apply_synchronous(Fault *fault, GError **error) {
    return stack_of(fault)->set_synchronous(fault->deployment, *(int *)fault->state, error);
}

/* The setting is "", "a, b", "2 (a, b)", "FIRST 2 (a, b)" or "ANY 2 (a, b)". */
static gboolean probe_synchronous(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen,
                                  GError **error) {
    g_autofree char *condition =
        g_strdup_printf("(SELECT coalesce(substring(names FROM '([0-9]+) *[(]')::int, "
                        "(names <> '')::int) = %d "
                        "FROM current_setting('synchronous_standby_names') AS names)",
                        *(int *)fault->state);
    return operation_await(fault, NULL, "the new number in synchronous_standby_names", condition,
                           seen, error);
}

const FaultKind fault_synchronous = {
    .name = "synchronous",
    .summary = "change how many standbys a commit waits for",
    .traits = TRAIT_STAGING,
    .keys = STRV("standbys"),
    .state_size = sizeof(int),
    .plan = plan_synchronous,
    .apply = apply_synchronous,
    .probe = probe_synchronous,
};

static gboolean plan_recreate(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    g_string_printf(fault->text, "destroy and recreate the instance on %s", fault->node->name);
    return operation_possible(fault, stack_of(fault)->recreate != NULL, error);
}

static gboolean apply_recreate(Fault *fault, GError **error) {
    return operation_note_postmaster(fault, error) &&
           stack_of(fault)->recreate(fault->deployment, fault->node, error);
}

const FaultKind fault_recreate = {
    .name = "recreate",
    .summary = "destroy an instance with its data, and have it cloned anew",
    .traits = TRAIT_ENDS,
    .state_size = sizeof(Victims),
    .each_node = TRUE,
    .plan = plan_recreate,
    .apply = apply_recreate,
    .probe = operation_probe_replaced,
};

static gboolean plan_delete_pod(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    g_string_printf(fault->text, "delete the pod on %s", fault->node->name);
    return operation_possible(fault, stack_of(fault)->delete_pod != NULL, error);
}

static gboolean apply_delete_pod(Fault *fault, GError **error) {
    return operation_note_postmaster(fault, error) &&
           stack_of(fault)->delete_pod(fault->deployment, fault->node, error);
}

const FaultKind fault_delete_pod = {
    .name = "delete_pod",
    .summary = "delete an instance's pod, keeping its volume",
    .traits = TRAIT_ENDS,
    .state_size = sizeof(Victims),
    .each_node = TRUE,
    .plan = plan_delete_pod,
    .apply = apply_delete_pod,
    .probe = operation_probe_replaced,
};

static gboolean plan_cordon(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    g_string_printf(fault->text, "cordon %s", fault->node->name);
    return operation_possible(fault, stack_of(fault)->cordon != NULL, error);
}

static gboolean apply_cordon(Fault *fault, GError **error) {
    return stack_of(fault)->cordon(fault->deployment, fault->node, TRUE, error);
}

static gboolean heal_cordon(Fault *fault, GError **error) {
    return fault_has_twin(fault) ||
           stack_of(fault)->cordon(fault->deployment, fault->node, FALSE, error);
}

const FaultKind fault_cordon = {
    .name = "cordon",
    .summary = "mark a Kubernetes node unschedulable",
    .each_node = TRUE,
    .plan = plan_cordon,
    .apply = apply_cordon,
    .heal = heal_cordon,
    .probe = operation_confirmed,
};

static gboolean plan_place_operator(Fault *fault, Roles *roles, GError **error) {
    if (!operation_possible(fault, stack_of(fault)->place_operator != NULL, error) ||
        !read_node(fault, roles, "node", error))
        return FALSE;
    g_string_printf(fault->text, "place the operator on %s", fault->node->name);
    return TRUE;
}

static gboolean apply_place_operator(Fault *fault, GError **error) {
    Node *node = fault->node->control && !fault->node->database ? NULL : fault->node;
    return stack_of(fault)->place_operator(fault->deployment, node, error);
}

const FaultKind fault_place_operator = {
    .name = "place_operator",
    .summary = "move the Kubernetes operator to a node, or back to the control plane",
    .traits = TRAIT_STAGING,
    .keys = STRV("node"),
    .plan = plan_place_operator,
    .apply = apply_place_operator,
    .probe = operation_confirmed,
};
