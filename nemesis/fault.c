/* The life of one fault, and its events. */
#include "nemesis/fault.h"

Fault *fault_new(Nemesis *nemesis, const FaultKind *kind, const Yaml *args, Node *node) {
    Fault *fault = g_new(Fault, 1);
    const Yaml *name = yaml_get(args, "name");
    *fault = (Fault){.kind = kind,
                     .nemesis = nemesis,
                     .deployment = nemesis->deployment,
                     .args = yaml_ref(args),
                     .name = name ? name->text : NULL,
                     .node = node,
                     .nodes = g_ptr_array_new(),
                     .text = g_string_new(NULL),
                     .fields = json_object(),
                     .state = g_malloc0(kind->state_size)};
    if (node)
        g_ptr_array_add(fault->nodes, node);
    return fault;
}

void fault_free(Fault *fault) {
    yaml_unref(fault->args);
    g_ptr_array_unref(fault->nodes);
    g_string_free(fault->text, TRUE);
    json_decref(fault->fields);
    g_free(fault->state);
    g_free(fault);
}

static void record_change(Fault *fault, gboolean applied, Micros began) {
    const FaultKind *kind = fault->kind;
    g_autoptr(GString) time = g_string_new(NULL);
    clock_append(time, began);
    json_t *fields =
        json_pack("{s:i, s:s, s:o, s:o, s:s, s:s*}", "fault", fault->number, "kind", kind->name,
                  "text", json_text(fault->text->str), "nodes", nodes_to_json(fault->nodes),
                  "began", time->str, "name", fault->name);
    json_object_update(fields, fault->fields);
    const char *event = applied ? kind->apply_event : kind->heal_event;
    if (!kind->heal)
        event = "operation";
    else
        json_object_set_new(fields, "phase", json_string(applied ? "apply" : "heal"));
    if (!event)
        event = applied ? "fault_apply" : "fault_heal";
    fault->nemesis->record(event, fields, fault->nemesis->record_data);
}

gboolean fault_may_fail(const Fault *fault) {
    gboolean may_fail = FALSE;
    return yaml_bool(yaml_get(fault->args, "may_fail"), &may_fail, NULL) && may_fail;
}

static gboolean forgive(Fault *fault, const GError *failure) {
    if (!fault_may_fail(fault) || g_error_matches(failure, PGLAB_ERROR, ERROR_INTERRUPTED))
        return FALSE;
    json_object_set_new(fault->fields, "err", json_text(failure->message));
    g_string_append(fault->text, " (failed)");
    return TRUE;
}

gboolean fault_apply(Fault *fault, GError **error) {
    g_autoptr(GError) failure = NULL;
    Micros began = clock_now();
    fault->number = ++fault->nemesis->faults;
    if (!fault->kind->apply(fault, &failure) && !forgive(fault, failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return error_context(error, "could not %s", fault->text->str);
    }
    fault->recorded = TRUE;
    record_change(fault, TRUE, began);
    return TRUE;
}

gboolean fault_probe(Fault *fault, gboolean applied, GError **error) {
    if (json_object_get(fault->fields, "err"))
        return TRUE;
    g_autoptr(GString) seen = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    gboolean ok = fault->kind->probe(fault, applied, seen, &failure);
    fault->nemesis->record("fault_probe",
                           json_pack("{s:i, s:s, s:b, s:o}", "fault", fault->number, "phase",
                                     applied ? "apply" : "heal", "ok", ok, "detail",
                                     json_text(ok ? seen->str : failure->message)),
                           fault->nemesis->record_data);
    if (ok)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return error_context(error, "'%s' did not %s", fault->text->str,
                         applied ? "take effect" : "lift");
}

static gboolean heal(Fault *fault, GError **error) {
    Micros began = clock_now();
    g_ptr_array_remove(fault->nemesis->active, fault);
    if (!fault->kind->heal(fault, error))
        return error_context(error, "could not heal '%s'", fault->text->str);
    if (fault->recorded)
        record_change(fault, FALSE, began);
    return TRUE;
}

gboolean faults_heal(GPtrArray *faults, GError **error) {
    gboolean ok = TRUE;
    for (guint i = 0; i < faults->len; i++) {
        Fault *fault = faults->pdata[i];
        if (!heal(fault, ok ? error : NULL))
            ok = fault->recorded = FALSE;
    }
    for (guint i = 0; i < faults->len; i++) {
        Fault *fault = faults->pdata[i];
        if (fault->recorded && !fault_probe(fault, FALSE, ok ? error : NULL))
            ok = FALSE;
        fault_free(fault);
    }
    return ok;
}

gboolean fault_has_twin(const Fault *fault) {
    for (guint i = 0; i < fault->nemesis->active->len; i++) {
        const Fault *other = fault->nemesis->active->pdata[i];
        if (other != fault && other->kind == fault->kind && other->node == fault->node)
            return TRUE;
    }
    return FALSE;
}

static Call *begin(const Fault *fault, Node *node, const char *action, json_t *args) {
    json_t *all = json_pack("{s:s, s:s, s:s?}", "kind", fault->kind->name, "action", action, "dir",
                            node->dir);
    json_object_update_new(all, args);
    return node_begin(node, "fault", all);
}

gboolean fault_do(Fault *fault, const char *action, json_t *args, GError **error) {
    g_autoptr(json_t) result =
        call_finish(begin(fault, fault->node, action, args), FAULT_CALL_TIMEOUT, error);
    return result != NULL;
}

gboolean fault_do_everywhere(Fault *fault, const char *action, GError **error) {
    g_autofree char *key = g_strjoin(" ", fault->kind->name, action, NULL);
    if (!nemesis_first_time(fault->nemesis, key))
        return TRUE;
    GPtrArray *nodes = fault->deployment->site->nodes;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < nodes->len; i++)
        g_ptr_array_add(calls, begin(fault, nodes->pdata[i], action, NULL));
    return calls_finish(calls, FAULT_CALL_TIMEOUT, error);
}

gboolean fault_refuse(const Fault *fault, GError **error, const char *why, ...) {
    va_list args;
    va_start(args, why);
    g_autofree char *reason = g_strdup_vprintf(why, args);
    va_end(args);
    error_set(error, ERROR_UNSUPPORTED, "'%s' cannot be done here: %s", fault->kind->name, reason);
    return yaml_locate(fault->args, error);
}

gboolean fault_needs_local_site(const Fault *fault, const char *because, GError **error) {
    const char *site = fault->deployment->site->kind->name;
    return g_str_equal(site, "local") ||
           fault_refuse(fault, error, "on the %s site %s; use --site local", site, because);
}

gboolean nemesis_first_time(Nemesis *nemesis, const char *key) {
    return g_hash_table_add(nemesis->done, g_strdup(key));
}

NodeHarm nemesis_harm_to(const Nemesis *nemesis, const Node *node) {
    NodeHarm harm = {0};
    for (guint i = 0; i < nemesis->active->len; i++) {
        const Fault *fault = nemesis->active->pdata[i];
        if (fault->node == node)
            harm = (NodeHarm){harm.ended | fault->ended, harm.frozen | fault->frozen,
                              harm.off || fault->off};
    }
    return harm;
}
