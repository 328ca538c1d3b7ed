#include "lab/run/plan.h"

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "lab/run/expect.h"
#include "lab/run/options.h"
#include "lab/run/step_check.h"
#include "stacks/cluster.h"
#include "stacks/manifests.h"
#include "stacks/zones.h"
#include "workload/workload.h"

#define DEFAULT_STACK "patroni"
#define DEFAULT_CLUSTER "async-3"

static void add_scenario_names(GStrvBuilder *names, const char *prefix) {
    g_autofree char *folder = g_strconcat("scenarios/", prefix, NULL);
    g_auto(GStrv) files = shipped_list(folder, ".yaml");
    g_auto(GStrv) folders = shipped_list(folder, "/");
    for (char **file = files; *file; file++) {
        g_autofree char *name = g_strconcat(prefix, *file, NULL);
        g_strv_builder_add(names, name);
    }
    for (char **inner = folders; *inner; inner++) {
        g_autofree char *deeper = g_strconcat(prefix, *inner, "/", NULL);
        add_scenario_names(names, deeper);
    }
}

char **plan_scenario_names(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    add_scenario_names(names, "");
    return g_strv_builder_end(names);
}

char *plan_stem(const char *path) {
    char *name = g_path_get_basename(path);
    if (g_str_has_suffix(name, ".yaml") || g_str_has_suffix(name, ".yml"))
        *strrchr(name, '.') = '\0';
    return name;
}

static gboolean load_kept_scenario(Plan *plan, GError **error) {
    g_autofree char *path = g_build_filename(plan->request.scenario, KEPT_SCENARIO, NULL);
    g_auto(GStrv) shipped = plan_scenario_names();
    plan->shipped = g_strv_contains((const char *const *)shipped, plan->request.again->scenario);
    plan->name = plan->shipped ? g_strdup(plan->request.again->scenario)
                               : plan_stem(plan->request.again->scenario);
    plan->scenario = yaml_load(path, error);
    return plan->scenario && yaml_expect(plan->scenario, YAML_MAP, error);
}

static gboolean load_scenario(Plan *plan, GError **error) {
    const char *name = plan->request.scenario;
    if (plan->request.again)
        return load_kept_scenario(plan, error);
    if (!name) {
        plan->name = g_strdup("cluster");
        return TRUE;
    }
    g_auto(GStrv) shipped = plan_scenario_names();
    gboolean is_shipped = g_strv_contains((const char *const *)shipped, name);
    const Yaml *parsed = plan->request.parsed;
    if (!parsed && !is_shipped && !strchr(name, '.') && !g_file_test(name, G_FILE_TEST_EXISTS))
        return error_unknown(error, "scenario", name, (const char *const *)shipped);
    plan->shipped = is_shipped;
    plan->name = is_shipped ? g_strdup(name) : plan_stem(name);
    plan->scenario = parsed       ? yaml_ref(parsed)
                     : is_shipped ? yaml_load_named("scenario", "scenarios", name, error)
                                  : yaml_load(name, error);
    return plan->scenario && yaml_expect(plan->scenario, YAML_MAP, error);
}

static gboolean read_scenario(Plan *plan, GError **error) {
    const char *url = NULL;
    plan->steps = yaml_get(plan->scenario, "steps");
    if (!plan->scenario)
        return TRUE;
    return yaml_check_keys(plan->scenario,
                           STRV("description", "report", "stacks", "cluster", "route", "set",
                                "workload", "allow_misses", "steps", "expect"),
                           error) &&
           yaml_text(yaml_get(plan->scenario, "description"), &plan->description, error) &&
           yaml_text(yaml_get(plan->scenario, "report"), &url, error) &&
           yaml_require(plan->scenario, "steps", error);
}

/* The caller's choice, else the scenario's. *place is where it stands in the file, or NULL. */
static gboolean choose(const Plan *plan, const char *key, const char *asked, const char **value,
                       const Yaml **place, GError **error) {
    *place = asked ? NULL : yaml_get(plan->scenario, key);
    if (asked)
        *value = asked;
    return yaml_text(*place, value, error);
}

static gboolean fail_at(const Yaml *place, GError **error) {
    return place ? yaml_locate(place, error) : FALSE;
}

static gboolean choose_stack(Plan *plan, GError **error) {
    const RunSpec *request = &plan->request;
    const Yaml *place = yaml_get(plan->scenario, "stacks");
    g_auto(GStrv) allowed = NULL;
    if (!yaml_strings(place, &allowed, error) ||
        (request->site && !site_find(request->site, error)))
        return FALSE;
    /* A description of a server holds commands, so only the command line may name one. */
    for (char **name = allowed; name && *name; name++) {
        if (strpbrk(*name, "/.") || g_file_test(*name, G_FILE_TEST_IS_REGULAR))
            return yaml_error(place, error, "'%s' is a file; give that with --stack", *name);
        if (!stack_find(*name, NULL, error))
            return yaml_locate(place, error);
    }
    const char *first = allowed && *allowed ? *allowed : NULL;
    g_auto(GStrv) files = run_spec_clusters(request);
    const char *recognised =
        request->stack || first ? NULL : stack_of_files((const char *const *)files);
    const Stack *stack = stack_find(request->stack ? request->stack
                                    : first        ? first
                                                   : recognised ?: DEFAULT_STACK,
                                    request->site, error);
    const SiteKind *site = stack ? site_find(stack->site, error) : NULL;
    if (!site)
        return FALSE;
    gboolean from_file = request->stack && !g_str_equal(request->stack, stack->name);
    if (first && !from_file && !g_strv_contains((const char *const *)allowed, stack->name)) {
        error_set(error, ERROR_UNSUPPORTED, "the scenario %s is not for the stack %s", plan->name,
                  stack->name);
        return error_hint(error, "use --stack %s", first);
    }
    if (run_spec_skips(request) && !site->own_programs) {
        error_set(error, ERROR_UNSUPPORTED, "the site %s cannot skip time", site->name);
        return error_hint(error, "use --time real");
    }
    plan->deployment.stack = stack;
    plan->deployment.site = site_new(site, request->options);
    return TRUE;
}

static gboolean ships_cluster(const Stack *stack, const char *name) {
    g_auto(GStrv) names = shipped_list(stack->clusters, ".yaml");
    return g_strv_contains((const char *const *)names, name);
}

/* A file that a scenario names is looked for in the scenario's folder. */
static char *beside(const Yaml *place, const char *name) {
    g_autofree char *folder = g_path_get_dirname(place->file);
    return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

static void add_document(Deployment *deployment, Yaml *document) {
    if (deployment->cluster)
        g_ptr_array_add(deployment->more_files, document);
    else
        deployment->cluster = document;
}

static void add_file(Deployment *deployment, const char *path, GError **problems) {
    GError *problem = NULL;
    if (deployment->stack->api_group) {
        g_autoptr(GPtrArray) objects = manifests_load(path, &problem);
        for (guint i = 0; objects && i < objects->len; i++)
            add_document(deployment, yaml_ref(objects->pdata[i]));
    } else {
        Yaml *file =
            (deployment->stack->node_files ? yaml_load_lenient : yaml_load)(path, &problem);
        if (file)
            add_document(deployment, file);
    }
    error_collect(problems, &problem);
}

static void add_files(Deployment *deployment, const char *path, GError **problems) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        add_file(deployment, path, problems);
        return;
    }
    g_auto(GStrv) names = file_list(path);
    int count = 0;
    for (char **name = names; *name; name++) {
        g_autofree char *inner = g_build_filename(path, *name, NULL);
        if (cluster_is_file_name(*name)) {
            add_file(deployment, inner, problems);
            count++;
        }
    }
    GError *problem = NULL;
    if (!count)
        error_set(&problem, ERROR_INPUT, "the folder %s has no .yml or .yaml file", path);
    error_collect(problems, &problem);
}

static gboolean load_users_files(Plan *plan, const char *const *paths, GError **error) {
    Deployment *deployment = &plan->deployment;
    GError *problems = NULL;
    plan->users_cluster = deployment->users_files = TRUE;
    deployment->more_files = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_unref);
    for (; *paths; paths++)
        add_files(deployment, *paths, &problems);
    if (!problems && !deployment->cluster)
        error_set(&problems, ERROR_INPUT, "%s holds no Kubernetes object", paths[-1]);
    if (!problems && deployment->more_files->len && !deployment->stack->node_files &&
        !deployment->stack->api_group)
        error_set(&problems, ERROR_UNSUPPORTED, "the stack %s takes one cluster file, not %u",
                  deployment->stack->name, deployment->more_files->len + 1);
    return error_collect(error, &problems);
}

/* Whether the cluster is that of the run directory which is run again. */
static gboolean has_kept_cluster(const Plan *plan) {
    return plan->request.again && !plan->request.cluster &&
           g_strcmp0(plan->request.again->stack, plan->deployment.stack->name) == 0;
}

static gboolean load_kept_cluster(Plan *plan, GError **error) {
    g_autofree char *folder = g_build_filename(plan->request.scenario, KEPT_CLUSTER, NULL);
    gboolean ok = load_users_files(plan, STRV(folder), error);
    plan->cluster_name = g_strdup(plan->request.again->cluster);
    plan->users_cluster = plan->deployment.users_files = plan->request.again->users_cluster;
    return ok;
}

/* Those that the scenario names, as paths. */
static char **own_clusters(const Plan *plan) {
    const Yaml *place = yaml_get(plan->scenario, "cluster");
    char **names = g_new0(char *, 1);
    yaml_strings(place, &names, NULL);
    for (char **name = names; *name; name++) {
        g_autofree char *given = *name;
        *name = beside(place, given);
    }
    return names;
}

static gboolean load_several(Plan *plan, GError **error) {
    g_auto(GStrv) paths =
        plan->request.cluster ? run_spec_clusters(&plan->request) : own_clusters(plan);
    if (!*paths)
        return yaml_error(yaml_get(plan->scenario, "cluster"), error, "expected a list of files");
    plan->cluster_name = plan_stem(*paths);
    return load_users_files(plan, (const char *const *)paths, error);
}

static gboolean load_cluster(Plan *plan, GError **error) {
    if (has_kept_cluster(plan))
        return load_kept_cluster(plan, error);
    const Yaml *own = plan->request.cluster ? NULL : yaml_get(plan->scenario, "cluster");
    if (plan->request.more_clusters || (own && own->kind == YAML_LIST))
        return load_several(plan, error);
    const Stack *stack = plan->deployment.stack;
    g_auto(GStrv) shipped = shipped_list(stack->clusters, ".yaml");
    const char *name =
        ships_cluster(stack, DEFAULT_CLUSTER) || !*shipped ? DEFAULT_CLUSTER : *shipped;
    const Yaml *place = NULL;
    if (!choose(plan, "cluster", plan->request.cluster, &name, &place, error))
        return FALSE;
    g_autofree char *path = place ? beside(place, name) : g_strdup(name);
    plan->cluster_name = plan_stem(name);
    if (strpbrk(name, "/.") ||
        (!ships_cluster(stack, name) && g_file_test(path, G_FILE_TEST_EXISTS)))
        return load_users_files(plan, STRV(path), error);
    plan->deployment.cluster = yaml_load_named("cluster", stack->clusters, name, error);
    if (plan->deployment.cluster)
        return TRUE;
    for (const Stack *const *other = stack_table(); error && *other; other++) {
        if (ships_cluster(*other, name)) {
            g_autofree char *all = g_strjoinv(", ", shipped);
            g_clear_error(error);
            error_set(error, ERROR_UNSUPPORTED, "the stack %s has no cluster %s", stack->name,
                      name);
            return error_hint(error, "give --cluster a file, or one of: %s", all);
        }
    }
    return fail_at(place, error);
}

/* The scenario's pairs, then the command line's on top. */
static gboolean read_pairs(json_t *values, const Yaml *map, const char *flag,
                           const char *const *pairs, GError **error) {
    if (map && !yaml_expect(map, YAML_MAP, error))
        return FALSE;
    for (guint i = 0; map && i < map->count; i++) {
        if (!yaml_expect(map->items[i], YAML_SCALAR, error))
            return error_hint(error, "write a nested key with dots, as a.b: value");
        json_object_set_new(values, map->keys[i]->text, yaml_to_json(map->items[i]));
    }
    for (; pairs && *pairs; pairs++) {
        g_auto(GStrv) pair = g_strsplit(*pairs, "=", 2);
        if (!pair[0] || !*pair[0] || !pair[1] || !g_utf8_validate(*pairs, -1, NULL))
            return error_set(error, ERROR_INPUT, "%s takes KEY=VALUE, not '%.60s'", flag, *pairs);
        json_object_set_new(
            values, pair[0],
            yaml_to_json(&(Yaml){.kind = YAML_SCALAR, .text = pair[1], .plain = TRUE}));
    }
    return TRUE;
}

static const Workload *find_workload(const char *name, GError **error) {
    const Workload *workload = workload_find(name, error);
    if (!workload)
        error_hint(error, "there are also cdc, FILE.sql, and a command such as ./client");
    return workload;
}

static gboolean check_workload_keys(const Plan *plan, const Workload *workload, const char *name,
                                    const Yaml *map, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)load_rows[plan->load.kind].option_keys);
    g_strv_builder_addv(builder, (const char **)workload->option_keys);
    g_strv_builder_add_many(builder, LOAD_COMMON_KEYS, NULL);
    g_auto(GStrv) keys = g_strv_builder_end(builder);
    for (void *at = json_object_iter(plan->workload); at;
         at = json_object_iter_next(plan->workload, at)) {
        const char *key = json_object_iter_key(at);
        if (!g_strv_contains((const char *const *)keys, key)) {
            g_autofree char *what = g_strdup_printf("%s workload option", name);
            error_unknown(error, what, key, (const char *const *)keys);
            return fail_at(yaml_get(map, key), error);
        }
    }
    return TRUE;
}

static gboolean choose_workload(Plan *plan, GError **error) {
    const Yaml *place = yaml_get(plan->scenario, "workload");
    const Yaml *map = place && place->kind != YAML_SCALAR ? place : NULL;
    const char *name = workload_ledger.name;
    if (!yaml_text(map ? yaml_get(map, "name") : place, &name, error))
        return FALSE;
    /* The scenario's options are for its own workload, not for one that replaces it. */
    if (plan->request.workload && !g_str_equal(plan->request.workload, name)) {
        name = plan->request.workload;
        place = map = NULL;
    }
    plan->load.kind = load_kind_of(name);
    plan->load.named = plan->request.workload || (place && (!map || yaml_get(map, "name")));
    const Workload *workload = plan->load.kind ? &workload_ledger : find_workload(name, error);
    if (!workload)
        return fail_at(place, error);
    if (!read_pairs(plan->workload, map, "--workload-set", plan->request.workload_sets, error))
        return FALSE;
    json_object_del(plan->workload, "name");
    const char *shown = load_rows[plan->load.kind].name ?: workload->name;
    if (!check_workload_keys(plan, workload, shown, map, error))
        return FALSE;
    if (workload != &workload_ledger)
        json_array_append_new(plan->workloads, json_pack("{ss}", "name", workload_ledger.name));
    json_t *options = json_copy(plan->workload);
    json_object_set_new(options, "name", json_string(workload->name));
    json_array_append_new(plan->workloads, options);
    json_object_set_new(plan->workload, "name", json_string(shown));
    LoadRequest request = {name, plan->request.workload ? NULL : place, plan->workload, map,
                           plan->request.again != NULL};
    return (workload->check(options, error) || fail_at(map, error)) &&
           load_plan_read(&plan->load, &request, &plan->deployment, error);
}

static gboolean choose_route(Plan *plan, GError **error) {
    const char *name = route_table[0]->name;
    const Yaml *place = NULL;
    if (!choose(plan, "route", plan->request.route, &name, &place, error))
        return FALSE;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const Route *const *route = route_table; *route; route++) {
        g_ptr_array_add(known, (gpointer)(*route)->name);
        if (g_str_equal((*route)->name, name))
            plan->route = *route;
    }
    if (!plan->route) {
        error_unknown(error, "route", name, (const char *const *)text_strv(known));
        return fail_at(place, error);
    }
    return plan->route == route_table[0] || plan->deployment.site->kind->own_programs ||
           error_set(
               error, ERROR_UNSUPPORTED,
               "the route %s is for the local site; elsewhere clients use the stack's Service",
               name);
}

static void pass_on(const Event *event, gpointer data) {
    Plan *plan = data;
    plan->record(event, plan->record_data);
}

/* Whether --cluster puts a file in the place of the cluster that the scenario was written for. */
static gboolean cluster_is_foreign(const Plan *plan) {
    const Yaml *own = yaml_get(plan->scenario, "cluster");
    if (!plan->users_cluster || !plan->request.cluster || !own)
        return plan->users_cluster && plan->shipped;
    g_auto(GStrv) written_for = own_clusters(plan), given = run_spec_clusters(&plan->request);
    gboolean same = g_strv_length(written_for) == g_strv_length(given);
    for (guint i = 0; same && given[i]; i++) {
        g_autofree char *one = realpath(written_for[i], NULL), *other = realpath(given[i], NULL);
        same = one && g_strcmp0(one, other) == 0;
    }
    return !same;
}

static gboolean read_expectations(Plan *plan, GError **error) {
    if (has_kept_cluster(plan) && plan->request.again->expect) {
        plan->expect = json_incref(plan->request.again->expect);
        return TRUE;
    }
    ExpectScope scope = {.stack = plan->deployment.stack->name,
                         .cluster =
                             plan->shipped && plan->users_cluster ? NULL : plan->cluster_name,
                         .foreign = cluster_is_foreign(plan)};
    g_autoptr(Arena) arena = arena_new();
    Expectations expect;
    if (!expect_read(yaml_get(plan->scenario, "expect"), &scope, &expect, arena, error))
        return FALSE;
    plan->expect = expect_to_json(&expect);
    return TRUE;
}

static gboolean read_hold(Plan *plan, GError **error) {
    return !plan->request.hold || duration_parse(plan->request.hold, &plan->hold, error) ||
           error_context(error, "--hold");
}

static gboolean read_cluster(Plan *plan, GError **error) {
    Deployment *deployment = &plan->deployment;
    return load_cluster(plan, error) &&
           read_pairs(deployment->overrides, yaml_get(plan->scenario, "set"), "--set",
                      plan->request.sets, error) &&
           load_plan_set_cluster(&plan->load, deployment, error) &&
           deployment->stack->plan(deployment, error) &&
           load_plan_check_nodes(&plan->load, deployment->site, error);
}

/* The rest needs the nodes, which a stack may add although its plan fails. */
static gboolean has_nodes(const Plan *plan) {
    return plan->deployment.site->nodes->len > 0;
}

static gboolean read_zones(Plan *plan, GError **error) {
    return !has_nodes(plan) || zones_plan(&plan->deployment, error);
}

static gboolean read_steps(Plan *plan, GError **error) {
    plan->nemesis = nemesis_new(&plan->deployment, plan->request.seed, pass_on, plan);
    gboolean allows_misses = FALSE;
    if (!yaml_bool(yaml_get(plan->scenario, "allow_misses"), &allows_misses, error))
        return FALSE;
    if (allows_misses)
        nemesis_allow_misses(plan->nemesis);
    return !has_nodes(plan) || !plan->steps || steps_check(plan->nemesis, plan->steps, error);
}

/* Each part is read whatever was wrong with those before it, unless the stack cannot run them. */
static gboolean read_parts(Plan *plan, GError **error) {
    static gboolean (*const parts[])(Plan *, GError **) = {
        read_hold,    read_scenario,     choose_workload, choose_route,
        read_cluster, read_expectations, read_zones,      read_steps};
    GError *problems = NULL, *problem = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        parts[i](plan, &problem);
        if (!error_collect(&problems, &problem) && problems->code == ERROR_UNSUPPORTED)
            return error_collect(error, &problems);
    }
    const Stack *stack = plan->deployment.stack;
    if (problems && plan->request.thorough && has_nodes(plan) && stack->examine)
        stack->examine(&plan->deployment, &problem);
    error_collect(&problems, &problem);
    return error_collect(error, &problems);
}

Plan *plan_create(const RunSpec *request, GError **error) {
    g_autoptr(Plan) plan = g_new(Plan, 1);
    *plan = (Plan){.request = *request,
                   .hold = -1,
                   .workload = json_object(),
                   .workloads = json_array(),
                   .deployment = {.overrides = json_object(), .versions = json_object()}};
    return load_scenario(plan, error) && choose_stack(plan, error) && read_parts(plan, error)
               ? g_steal_pointer(&plan)
               : NULL;
}

void plan_destroy(Plan *plan) {
    g_clear_pointer(&plan->nemesis, nemesis_free);
    deployment_clear(&plan->deployment);
    g_clear_pointer(&plan->scenario, yaml_unref);
    json_decref(plan->workload);
    json_decref(plan->workloads);
    json_decref(plan->expect);
    g_free(plan->name);
    g_free(plan->cluster_name);
    g_free(plan);
}
