/* The life of one fault, and its events. */
#include "nemesis/fault.h"

#include "nemesis/agent/ops.h"

Fault *fault_new(Nemesis *nemesis, const FaultKind *kind, const Yaml *args, Node *node) {
    g_assert(kind->plan && kind->apply && kind->probe);
    g_assert(!node == !kind->each_node);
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
                     .cuts = g_array_new(FALSE, FALSE, sizeof(NamePair)),
                     .details = json_object(),
                     .state = g_malloc0(kind->state_size)};
    if (node)
        g_ptr_array_add(fault->nodes, node);
    return fault;
}

void fault_free(Fault *fault) {
    yaml_unref(fault->args);
    g_ptr_array_unref(fault->nodes);
    g_string_free(fault->text, TRUE);
    g_array_unref(fault->cuts);
    g_free(fault->refusal);
    g_free(fault->mismatch);
    json_decref(fault->details);
    g_free(fault->state);
    g_free(fault);
}

void fault_struck(Fault *fault, Micros began, Micros ended) {
    g_assert(began > 0 && began <= ended);
    fault->strike_began = fault->strike_began ? MIN(fault->strike_began, began) : began;
    fault->strike_ended = MAX(fault->strike_ended, ended);
}

void fault_struck_on_node(Fault *fault, const json_t *result) {
    if (arg_int(result, "began"))
        fault_struck(fault, arg_int(result, "began"), arg_int(result, "ended"));
}

/* Runs `apply` or `heal`, and notes when it struck. */
static gboolean strike(Fault *fault, gboolean (*change)(Fault *, GError **), GError **error) {
    Micros began = clock_now();
    fault->strike_began = fault->strike_ended = 0;
    gboolean ok = change(fault, error);
    if (!ok || !fault->strike_began)
        fault_struck(fault, began, clock_now());
    return ok;
}

static void record_change(const Fault *fault, EventKind kind) {
    g_assert(fault->text->len && (fault->statement || !(fault->kind->traits & TRAIT_RUNS_SQL)));
    g_autofree const char **nodes = g_new0(const char *, fault->nodes->len + 1);
    for (guint i = 0; i < fault->nodes->len; i++)
        nodes[i] = ((const Node *)fault->nodes->pdata[i])->name;
    Event event = {.kind = kind,
                   .time = fault->strike_ended,
                   .fault = {.number = fault->number,
                             .kind = fault->kind->name,
                             .text = fault->text->str,
                             .name = fault->name,
                             .nodes = nodes,
                             .cuts = fault->cuts,
                             .began = fault->strike_began,
                             .traits = fault->kind->traits | fault->traits,
                             .whole = fault->whole,
                             .statement = fault->statement,
                             .error = fault->refusal,
                             .mismatch = fault->mismatch,
                             .details = fault->details}};
    fault->nemesis->record(&event, fault->nemesis->record_data);
}

gboolean fault_may_fail(const Fault *fault) {
    gboolean may_fail = FALSE;
    return yaml_bool(yaml_get(fault->args, "may_fail"), &may_fail, NULL) && may_fail;
}

static gboolean forgive(Fault *fault, const GError *failure) {
    if (!fault_may_fail(fault) || g_error_matches(failure, PGLAB_ERROR, ERROR_INTERRUPTED))
        return FALSE;
    fault->refusal = g_strdup(failure->message);
    g_string_append(fault->text, " (failed)");
    return TRUE;
}

gboolean fault_apply(Fault *fault, GError **error) {
    g_autoptr(GError) failure = NULL;
    g_assert(!fault->number);
    fault->number = ++fault->nemesis->faults;
    if (!strike(fault, fault->kind->apply, &failure) && !forgive(fault, failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return error_context(error, "could not %s", fault->text->str);
    }
    fault->recorded = TRUE;
    record_change(fault, fault->kind->heal ? EVENT_FAULT_APPLY : EVENT_OPERATION);
    return TRUE;
}

gboolean fault_unmeasured(Fault *fault, GString *seen, const char *why) {
    g_string_assign(seen, why);
    fault->unmeasured = TRUE;
    return TRUE;
}

gboolean fault_probe(Fault *fault, gboolean applied, GError **error) {
    g_assert(fault->recorded);
    if (fault->refusal)
        return TRUE;
    g_autoptr(GString) seen = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    fault->unmeasured = FALSE;
    gboolean ok = fault->kind->probe(fault, applied, seen, &failure);
    g_assert(ok == !failure);
    Event event = {.kind = EVENT_FAULT_PROBE,
                   .probe = {.fault = fault->number,
                             .phase = applied ? PHASE_APPLY : PHASE_HEAL,
                             .ok = ok && fault->unmeasured ? MAYBE_UNKNOWN : MAYBE(ok),
                             .detail = ok ? seen->str : failure->message}};
    fault->nemesis->record(&event, fault->nemesis->record_data);
    if (ok)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return error_context(error, "'%s' did not %s", fault->text->str,
                         applied ? "take effect" : "lift");
}

static gboolean heal(Fault *fault, GError **error) {
    gboolean was_active = g_ptr_array_remove(fault->nemesis->active, fault);
    g_assert(was_active);
    if (!strike(fault, fault->kind->heal, error))
        return error_context(error, "could not heal '%s'", fault->text->str);
    if (fault->recorded)
        record_change(fault, EVENT_FAULT_HEAL);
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
    const SiteKind *site = fault->deployment->site->kind;
    return site->own_programs ||
           fault_refuse(fault, error, "on the %s site %s; use --site local", site->name, because);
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
