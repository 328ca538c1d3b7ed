#include "nemesis/operation.h"

#include "common/loop.h"
#include "nemesis/roles.h"
#include "nemesis/victims.h"

static gboolean hosts_instance(const Node *node, const Yaml *place, GError **error) {
    return node->database || yaml_error(place, error, "%s hosts no instance", node->name);
}

gboolean operation_possible(const Fault *fault, gboolean able, GError **error) {
    const Stack *stack = fault->deployment->stack;
    if (!able)
        return fault_refuse(fault, error, "the %s stack on the %s site has no such operation",
                            stack->name, fault->deployment->site->kind->name);
    return !fault->node || hosts_instance(fault->node, fault->args, error);
}

GPtrArray *operation_instances(Roles *roles, const Yaml *words, GError **error) {
    g_autoptr(GPtrArray) nodes = roles_resolve(roles, words, error);
    for (guint i = 0; nodes && i < nodes->len; i++)
        if (!hosts_instance(nodes->pdata[i], words, error))
            return NULL;
    return g_steal_pointer(&nodes);
}

json_t *operation_sql(Deployment *deployment, Node *node, const char *account, const char *sql,
                      Micros timeout, GError **error) {
    Claims claims = {0};
    if (!roles_ask_stack(deployment, &claims, error))
        return NULL;
    for (const Instance *one = claims.instances; one < claims.instances + claims.count; one++) {
        if (one->node == (node ? node : claims.primary) && one->address[0]) {
            g_autofree char *conninfo = deployment_conninfo(account, one->address);
            return node_sql(one->node, conninfo, sql, timeout, error);
        }
    }
    error_set(error, ERROR_FAILED, "%s has no address now", node ? node->name : "the primary");
    return NULL;
}

gboolean operation_is_awaited(const Fault *fault) {
    return !fault->nemesis->active->len && !fault_may_fail(fault);
}

gboolean operation_effect_is_due(Fault *fault, GString *seen) {
    gboolean due = operation_is_awaited(fault);
    if (!due)
        fault_unmeasured(fault, seen, "the stack accepted it; its effect is not waited for");
    return due;
}

typedef struct {
    Deployment *deployment;
    Node *node;
    const char *sql;
} NodeQuery;

static gboolean holds(gpointer data, GError **why_not) {
    const NodeQuery *question = data;
    g_autoptr(json_t) rows =
        operation_sql(question->deployment, question->node, question->deployment->admin,
                      question->sql, SECONDS(5), why_not);
    return json_array_size(rows) > 0;
}

gboolean operation_await(Fault *fault, Node *node, const char *what, const char *condition,
                         GString *seen, GError **error) {
    return !operation_effect_is_due(fault, seen) ||
           operation_see(fault, node, what, condition, seen, error);
}

gboolean operation_see(Fault *fault, Node *node, const char *what, const char *condition,
                       GString *seen, GError **error) {
    g_autofree char *sql = g_strconcat("SELECT 1 AS yes WHERE ", condition, NULL);
    g_string_printf(seen, "SQL shows %s", what);
    return loop_until(what, holds, &(NodeQuery){fault->deployment, node, sql}, MILLIS(200),
                      OPERATION_TIMEOUT, error);
}

gboolean operation_confirmed(Fault *fault G_GNUC_UNUSED, gboolean applied G_GNUC_UNUSED,
                             GString *seen, GError **error G_GNUC_UNUSED) {
    g_string_assign(seen, "the stack confirmed it");
    return TRUE;
}

gboolean operation_note_postmaster(Fault *fault, GError **error) {
    fault->victims = fault->state;
    return victims_act(fault, "note", PROCESS_POSTMASTER, &fault->victims->hit, error);
}

/* Whether a new instance comes up is for the verdict to say. A kubelet that is cut off learns of
 * the request only after the heal; on the local site nothing stands between. */
gboolean operation_probe_replaced(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen,
                                  GError **error) {
    gboolean direct = fault->deployment->site->kind->own_programs && !fault_may_fail(fault);
    if (!direct && !operation_effect_is_due(fault, seen))
        return TRUE;
    g_string_assign(seen, fault->victims->hit.count ? "the old postmaster has ended"
                                                    : "no postmaster was running");
    return victims_await(fault, "the old postmaster to end", victims_gone, OPERATION_TIMEOUT,
                         error);
}
