/* `configure`: changes settings of the running cluster, or of some nodes, and has them reloaded. */
#include "common/loop.h"
#include "nemesis/operation.h"

/* A reload takes a turn or two of the stack's loop. */
#define RELOAD_TIMEOUT SECONDS(60)

static json_t *settings_of(const Fault *fault) {
    return json_object_get(fault->details, "set");
}

static gboolean read_setting(Fault *fault, const Yaml *key, const Yaml *value, GError **error) {
    if (!yaml_expect(value, YAML_SCALAR, error))
        return error_hint(error, "write a nested key with dots, as a.b: value");
    if (strpbrk(value->text, "\r\n"))
        return yaml_error(value, error, "the value must be on one line");
    json_t *typed = yaml_to_json(value);
    json_object_set_new(settings_of(fault), key->text, typed);
    g_string_append_printf(fault->text, "%s %s to %.40s",
                           json_object_size(settings_of(fault)) > 1 ? "," : "set", key->text,
                           json_is_null(typed) ? "its default" : value->text);
    return fault->deployment->stack->reloading->check(key->text, typed, fault->nodes->len > 0,
                                                      error) ||
           yaml_locate(key, error);
}

static gboolean plan(Fault *fault, Roles *roles, GError **error) {
    const Yaml *words = yaml_get(fault->args, "node");
    const Yaml *set = yaml_require(fault->args, "set", error);
    if (!set || !yaml_expect(set, YAML_MAP, error) ||
        !operation_possible(fault, fault->deployment->stack->reloading != NULL, error))
        return FALSE;
    if (!set->count)
        return yaml_error(set, error, "'set' needs at least one setting");
    GPtrArray *nodes = words ? operation_instances(roles, words, error) : g_ptr_array_new();
    if (!nodes)
        return FALSE;
    g_ptr_array_extend_and_steal(fault->nodes, nodes);
    json_object_set_new(fault->details, "set", json_object());
    for (guint i = 0; i < set->count; i++)
        if (!read_setting(fault, set->keys[i], set->items[i], error))
            return FALSE;
    for (guint i = 0; i < fault->nodes->len; i++)
        g_string_append_printf(fault->text, "%s%s", i ? ", " : " on ",
                               ((Node *)fault->nodes->pdata[i])->name);
    return TRUE;
}

static gboolean apply(Fault *fault, GError **error) {
    const Reloading *reloading = fault->deployment->stack->reloading;
    gboolean ok =
        fault->nodes->len || reloading->change(fault->deployment, NULL, settings_of(fault), error);
    for (guint i = 0; ok && i < fault->nodes->len; i++)
        ok =
            reloading->change(fault->deployment, fault->nodes->pdata[i], settings_of(fault), error);
    return ok;
}

static gboolean is_reloaded(gpointer data, GError **why_not) {
    const Fault *fault = data;
    Deployment *deployment = fault->deployment;
    Claims claims;
    if (!claims_get(deployment, &claims, why_not))
        return FALSE;
    for (const Instance *one = claims.instances; one < claims.instances + claims.count; one++)
        if ((!fault->nodes->len || g_ptr_array_find(fault->nodes, one->node, NULL)) &&
            !deployment->stack->reloading->is_done(deployment, one, settings_of(fault), why_not))
            return error_context(why_not, "on %s", one->node->name);
    return TRUE;
}

static gboolean probe(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen, GError **error) {
    if (!operation_effect_is_due(fault, seen))
        return TRUE;
    g_string_assign(seen, "the instances have the new values");
    return loop_until("the reload", is_reloaded, fault, MILLIS(100), RELOAD_TIMEOUT, error);
}

const FaultKind fault_configure = {
    .name = "configure",
    .summary = "change settings of the cluster or of some nodes, and reload them",
    .traits = TRAIT_STAGING,
    .keys = STRV("node", "set"),
    .plan = plan,
    .apply = apply,
    .probe = probe,
};
