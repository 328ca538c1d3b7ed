/* `restart` and `upgrade`: one instance after another, each once the one before is back. */
#include "common/loop.h"
#include "nemesis/operation.h"

#define POLL MILLIS(200)

typedef struct {
    char started[48];    /* when the old postmaster did; "" if none answered */
    const char *version; /* that PostgreSQL is to have, or NULL */
    gboolean whole;
} Restarting;

static json_t *ask_start(const Fault *fault, GError **error) {
    return operation_sql(fault->deployment, fault->node, fault->deployment->admin,
                         "SELECT extract(epoch FROM pg_postmaster_start_time()) AS started, "
                         "split_part(current_setting('server_version'), ' ', 1) AS version",
                         SECONDS(5), error);
}

static const char *start_of(const json_t *rows) {
    return json_text_at(json_array_get(rows, 0), "started") ?: "";
}

static gboolean is_back(gpointer data, GError **why_not) {
    const Fault *fault = data;
    g_autoptr(json_t) rows = ask_start(fault, why_not);
    const Restarting *restarting = fault->state;
    const char *version = json_text_at(json_array_get(rows, 0), "version");
    if (rows && g_str_equal(start_of(rows), restarting->started))
        return error_set(why_not, ERROR_FAILED, "the old postmaster still answers");
    return rows && (!restarting->version || g_strcmp0(version, restarting->version) == 0 ||
                    error_set(why_not, ERROR_FAILED, "it runs PostgreSQL %s", version));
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
        g_string_printf(seen, "the instance is back, and the cluster %s whole again",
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

static gboolean plan_upgrade(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    const Upgrading *upgrading = fault->deployment->stack->upgrading;
    if (!upgrading)
        return operation_possible(fault, FALSE, error);
    const Yaml *to = yaml_require(fault->args, "to", error);
    if (!to || !operation_possible(fault, TRUE, error) ||
        !yaml_check_keys(to, upgrading->programs, error))
        return FALSE;
    g_string_printf(fault->text, "upgrade %s to", fault->node->name);
    for (guint i = 0; i < to->count; i++) {
        const char *release = to->items[i]->text;
        if (!release || !g_regex_match_simple("\\A\\d+(\\.\\d+){0,2}\\z", release, 0, 0))
            return yaml_error(to->items[i], error,
                              "give a release's number; a scenario cannot name a program");
        g_string_append_printf(fault->text, "%s %s %s", i ? " and" : "", to->keys[i]->text,
                               release);
    }
    return to->count || yaml_error(to, error, "'to' needs a program and its release");
}

/* By program. Each release is looked for only once, which is before deployment. */
static json_t *find_releases(const Fault *fault, GError **error) {
    Deployment *deployment = fault->deployment;
    json_t *installed = fault->nemesis->installed;
    const Yaml *to = yaml_get(fault->args, "to");
    g_autoptr(json_t) found = json_object();
    for (guint i = 0; i < to->count; i++) {
        const char *program = to->keys[i]->text, *release = to->items[i]->text;
        g_autofree char *key = g_strjoin(" ", program, release, NULL);
        if (!json_object_get(installed, key) &&
            json_object_set_new(
                installed, key,
                deployment->stack->upgrading->find(deployment, program, release, error)) != 0)
            return NULL;
        json_object_set(found, program, json_object_get(installed, key));
    }
    return g_steal_pointer(&found);
}

static gboolean install_upgrade(Fault *fault, GError **error) {
    g_autoptr(json_t) found = find_releases(fault, error);
    return found != NULL;
}

/* A new release of the HA agent alone may leave the old postmaster running. */
static gboolean apply_upgrade(Fault *fault, GError **error) {
    g_autoptr(json_t) found = find_releases(fault, error);
    Restarting *restarting = fault->state;
    restarting->version = json_text_at(found, "postgres.version");
    Micros began = restarting->version ? note_start(fault) : clock_now();
    return found &&
           fault->deployment->stack->upgrading->apply(fault->deployment, fault->node, found,
                                                      error) &&
           await_return(fault, began, error);
}

const FaultKind fault_upgrade = {
    .name = "upgrade",
    .summary = "restart nodes in turn on other releases of their programs",
    .traits = TRAIT_ENDS,
    .keys = STRV("to"),
    .state_size = sizeof(Restarting),
    .each_node = TRUE,
    .plan = plan_upgrade,
    .install = install_upgrade,
    .apply = apply_upgrade,
    .probe = probe,
};
