/* run.json, and the command that repeats the run. */
#include "lab/run/run.h"

#include "common/array.h"
#include "common/text.h"
#include "stacks/archive/archive.h"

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

/* Those that may change the verdict come first. */
static GArray *differences_of(const Deployment *deployment, Arena *arena) {
    GArray *sorted = deployment->differences ? arena_array(arena, sizeof(Difference)) : NULL;
    for (int deciding = 1; deciding >= 0; deciding--) {
        ARRAY_EACH(const Difference, one, deployment->differences) {
            if (!one->may_change_verdict == !deciding)
                g_array_append_val(sorted, *one);
        }
    }
    return sorted;
}

RunInfo plan_describe(Plan *plan, Arena *arena) {
    Deployment *deployment = &plan->deployment;
    return (RunInfo){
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
        .archive = deployment->archive ? ARCHIVE_NODE : NULL,
        .any_node_acks = deployment->any_node_acks,
        .users_cluster = plan->users_cluster,
        .differences = differences_of(deployment, arena),
        .versions = deployment->versions,
        .remedies = deployment->remedies,
        .changes = deployment->changes,
        .never_fails_over = deployment->never_fails_over,
        .design = deployment->design,
        .crash_words = deployment->crash_words,
        .log_words = deployment_log_words(deployment),
    };
}

gboolean run_describe(Run *run, GError **error) {
    g_autoptr(Arena) arena = arena_new();
    RunInfo info = plan_describe(run->plan, arena);
    info.settings = run->settings;
    info.timers = run->timers;
    info.phase = run->phase;
    info.timing = run->timing;
    info.timing.wall = run_waited(run);
    return rundir_describe(run->dir, &info, error);
}
