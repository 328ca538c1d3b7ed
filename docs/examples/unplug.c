/* `unplug`: a node's cable is pulled. */
#include "nemesis/fault.h"

static gboolean plan(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    g_string_printf(fault->text, "unplug %s", fault->node->name);
    return fault_needs_local_site(fault, "the node would lose its routes", error);
}

static char *run(Fault *fault, const char *const *argv, GError **error) {
    NodeCommand command = {.argv = argv, .privileged = TRUE};
    return node_exec(fault->node, &command, FAULT_CALL_TIMEOUT, error);
}

static gboolean apply(Fault *fault, GError **error) {
    g_autofree char *out = run(fault, STRV("ip", "link", "set", "eth0", "down"), error);
    return out != NULL;
}

static gboolean heal(Fault *fault, GError **error) {
    if (fault_has_twin(fault))
        return TRUE;
    g_autofree char *out = run(fault, STRV("ip", "link", "set", "eth0", "up"), error);
    return out != NULL;
}

static gboolean probe(Fault *fault, gboolean applied, GString *seen, GError **error) {
    g_autofree char *up = run(fault, STRV("ip", "link", "show", "eth0", "up"), error);
    if (!up)
        return FALSE;
    g_string_printf(seen, "eth0 is %s", *up ? "up" : "down");
    if (!*up != (applied || fault_has_twin(fault)))
        return error_set(error, ERROR_FAILED, "%s", seen->str);
    return TRUE;
}

const FaultKind fault_unplug = {
    .name = "unplug",
    .summary = "take a node's interface down",
    .each_node = TRUE,
    .plan = plan,
    .apply = apply,
    .heal = heal,
    .probe = probe,
};
