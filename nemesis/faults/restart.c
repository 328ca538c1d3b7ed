/* `restart`: one instance after another, each once the one before is back. */
#include "common/loop.h"
#include "nemesis/operation.h"

#define POLL MILLIS(200)

typedef struct {
    char started[48]; /* when the old postmaster did; "" if none answered */
    gboolean whole;
} Restarting;

static json_t *ask_start(const Fault *fault, GError **error) {
    return operation_sql(fault->deployment, fault->node, fault->deployment->admin,
                         "SELECT extract(epoch FROM pg_postmaster_start_time()) AS started",
                         SECONDS(5), error);
}

static const char *start_of(const json_t *rows) {
    return json_text_at(json_array_get(rows, 0), "started") ?: "";
}

static gboolean is_back(gpointer data, GError **why_not) {
    const Fault *fault = data;
    g_autoptr(json_t) rows = ask_start(fault, why_not);
    return rows && (!g_str_equal(start_of(rows), ((Restarting *)fault->state)->started) ||
                    error_set(why_not, ERROR_FAILED, "the old postmaster still answers"));
}

static gboolean is_whole(gpointer data, GError **why_not) {
    Deployment *deployment = data;
    return !deployment->stack->converged || deployment->stack->converged(deployment, why_not);
}

/* The waits are here and not in the probe, which would come only after the last node's turn. */
static gboolean await_return(Fault *fault, Micros began, GError **error) {
    if (!operation_is_awaited(fault))
        return TRUE;
    if (!loop_until("the instance to answer again", is_back, fault, POLL, OPERATION_TIMEOUT, error))
        return FALSE;
    fault_struck(fault, began, clock_now());
    /* A cluster that does not become whole is for the verdict to speak of. */
    ((Restarting *)fault->state)->whole =
        loop_until("a whole cluster", is_whole, fault->deployment, POLL, OPERATION_TIMEOUT, NULL);
    return loop_sleep(0, error);
}

static Micros note_start(Fault *fault) {
    Restarting *restarting = fault->state;
    g_autoptr(json_t) rows = ask_start(fault, NULL);
    g_strlcpy(restarting->started, start_of(rows), sizeof restarting->started);
    return clock_now();
}

static gboolean probe(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen,
                      GError **error G_GNUC_UNUSED) {
    if (operation_effect_is_due(fault, seen))
        g_string_printf(seen, "a new postmaster answers, and the cluster %s whole again",
                        ((Restarting *)fault->state)->whole ? "is" : "did not become");
    return TRUE;
}

static gboolean plan_restart(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    g_string_printf(fault->text, "restart %s", fault->node->name);
    return operation_possible(fault, fault->deployment->stack->restart != NULL, error);
}

static gboolean apply_restart(Fault *fault, GError **error) {
    Micros began = note_start(fault);
    return fault->deployment->stack->restart(fault->deployment, fault->node, error) &&
           await_return(fault, began, error);
}

const FaultKind fault_restart = {
    .name = "restart",
    .summary = "restart instances in turn, as the stack's administrator would",
    .traits = TRAIT_ENDS,
    .state_size = sizeof(Restarting),
    .each_node = TRUE,
    .plan = plan_restart,
    .apply = apply_restart,
    .probe = probe,
};
