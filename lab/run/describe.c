/* run.json, and the command that repeats the run. */
#include "lab/run/run.h"

#include "common/text.h"

static void add_flag(GStrvBuilder *command, const char *flag, const char *value) {
    if (!value)
        return;
    g_autofree char *dashed = g_strconcat("--", flag, NULL);
    g_strv_builder_add_many(command, dashed, value, NULL);
}

static void add_pairs(GStrvBuilder *command, const char *flag, const char *const *pairs) {
    for (; pairs && *pairs; pairs++) {
        g_autofree char *hidden = g_strdup_printf("%.*s=***", (int)strcspn(*pairs, "="), *pairs);
        add_flag(command, flag, text_is_secret(*pairs) ? hidden : *pairs);
    }
}

static char **command_of(const Plan *plan) {
    const PlanRequest *request = &plan->request;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, "pglab", "run", request->scenario, NULL);
    g_autofree char *seed = g_strdup_printf("%u", request->seed);
    add_flag(command, "stack", request->stack ? request->stack : plan->deployment.stack->name);
    add_flag(command, "site", request->site);
    add_flag(command, "cluster", request->cluster);
    add_flag(command, "route", request->route);
    add_pairs(command, "set", request->sets);
    add_flag(command, "workload", request->workload);
    add_pairs(command, "workload-set", request->workload_sets);
    add_flag(command, "hold", request->hold);
    add_flag(command, "seed", seed);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (request->options, name, value)
        add_flag(command, name, json_string_value(value));
    return g_strv_builder_end(command);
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
        NodeInfo info = {node->name, node->address, node->database, node->control};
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
    return rundir_describe(run->dir, &info, error);
}
