/* run.json, and the command that repeats the run. */
#include "lab/run/run.h"

#include "common/text.h"

static void add_flag(json_t *command, const char *flag, const char *value) {
    if (!value)
        return;
    json_array_append_new(command, json_sprintf("--%s", flag));
    json_array_append_new(command, json_text(value));
}

static void add_pairs(json_t *command, const char *flag, const char *const *pairs) {
    for (; pairs && *pairs; pairs++) {
        g_autofree char *hidden = g_strdup_printf("%.*s=***", (int)strcspn(*pairs, "="), *pairs);
        add_flag(command, flag, text_is_secret(*pairs) ? hidden : *pairs);
    }
}

static json_t *command_of(const Plan *plan) {
    const PlanRequest *request = &plan->request;
    json_t *command = json_from_strv(STRV("pglab", "run", request->scenario));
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
    return command;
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

static json_t *nodes_of(const Site *site) {
    json_t *nodes = json_array();
    for (guint i = 0; i < site->nodes->len; i++) {
        const Node *node = site->nodes->pdata[i];
        json_array_append_new(nodes, json_pack("{ss ss? sb sb}", "name", node->name, "address",
                                               node->address, "database", node->database, "control",
                                               node->control));
    }
    return nodes;
}

gboolean run_describe(Run *run, GError **error) {
    const Plan *plan = run->plan;
    const Deployment *deployment = run->deployment;
    json_object_update_new(
        run->description,
        json_pack("{si ss so so ss ss so ss sI so so sO sO so sO sb}", "format", RUNDIR_FORMAT,
                  "pglab", PGLAB_VERSION, "scenario", json_text(plan->name), "description",
                  json_text(plan->description), "stack", deployment->stack->name, "site",
                  deployment->site->kind->name, "cluster", json_text(plan->cluster_name), "route",
                  plan->route->name, "seed", (json_int_t)plan->request.seed, "set",
                  overrides_of(deployment), "command", command_of(plan), "workload", plan->workload,
                  "expect", plan->expect, "nodes", nodes_of(deployment->site), "versions",
                  deployment->versions, "any_node_acks", deployment->any_node_acks));
    return rundir_describe(run->dir, run->description, error);
}
