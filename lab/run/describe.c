/* run.json, and the command that repeats the run. */
#include "lab/run/run.h"

#include "common/text.h"

/* With what would otherwise be left to chance, or to a later release's default. */
static char **command_of(const Plan *plan) {
    RunSpec spec = plan->request;
    spec.stack = spec.stack ?: plan->deployment.stack->name;
    spec.seeded = TRUE;
    return run_spec_to_command(&spec);
}

static json_t *overrides_of(const Deployment *deployment) {
    json_t *shown = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (deployment->overrides, key, value)
        json_object_set_new(shown, key,
                            text_is_secret(key) ? json_string("***") : json_incref(value));
    return shown;
}

static GArray *nodes_of(const Site *site, Arena *arena) {
    GArray *nodes = arena_array(arena, sizeof(NodeInfo));
    for (guint i = 0; i < site->nodes->len; i++) {
        const Node *node = site->nodes->pdata[i];
        NodeInfo info = {node->name,    node->address, node->database,
                         node->control, node->zone,    node->alias};
        g_array_append_val(nodes, info);
    }
    return nodes;
}

gboolean run_describe(Run *run, GError **error) {
    const Plan *plan = run->plan;
    Deployment *deployment = run->deployment;
    g_autoptr(Arena) arena = arena_new();
    RunInfo info = {
        .format = RUNDIR_FORMAT,
        .release = PGLAB_VERSION,
        .scenario = plan->name,
        .description = plan->description,
        .stack = deployment->stack->name,
        .site = deployment->site->kind->name,
        .cluster = plan->cluster_name,
        .route = plan->route->name,
        .seed = plan->request.seed,
        .time = run_lab_time(),
        .why_real = plan->request.why_real,
        .set = arena_json(arena, overrides_of(deployment)),
        .workload = plan->workload,
        .expect = plan->expect,
        .command = arena_strv(arena, command_of(plan)),
        .nodes = nodes_of(deployment->site, arena),
        .any_node_acks = deployment->any_node_acks,
        .users_cluster = plan->users_cluster,
        .differences = deployment->differences,
        .versions = deployment->versions,
        .settings = run->settings,
        .timers = run->timers,
        .remedies = deployment->remedies,
        .never_fails_over = deployment->never_fails_over,
        .log_words = deployment_log_words(deployment),
        .phase = run->phase,
        .timing = run->timing,
    };
    info.timing.wall = run_waited(run);
    return rundir_describe(run->dir, &info, error);
}
