#include "lab/matrix/cell.h"

#include "common/error.h"
#include "common/text.h"
#include "lab/plan.h"

static const Option flags[] = {
    {"site", "local|kind", "Where the nodes live"},
    {"route", "NAME", "How clients find the primary"},
    {"workload", "NAME", "A workload to run beside the ledger"},
    {"hold", "DURATION", "Wait this long in place of the stack's horizon"},
};
static const Option maps[] = {
    {"set", "KEY=VALUE", "Change one of the cluster's settings"},
    {"workload-set", "KEY=VALUE", "Change one of the workload's options"},
};
const char *const cell_map_names[] = {"set", "workload-set", NULL};

/* The options of the stacks and sites, ended by an empty row. For g_free. */
static GOptionEntry *stack_options(void) {
    g_autoptr(json_t) unused = json_object();
    return plan_option_entries(NULL, unused);
}

char **cell_flag_names(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        g_strv_builder_add(names, flags[i].name);
    g_autofree GOptionEntry *entries = stack_options();
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        g_strv_builder_add(names, entry->long_name);
    return g_strv_builder_end(names);
}

static gboolean put_option(json_t *request, const char *flag, const char *value, GError **error) {
    const char *name = flag + strspn(flag, "-");
    g_auto(GStrv) pair = g_strsplit(value, "=", 2);
    if (!g_strv_contains(cell_map_names, name)) {
        json_object_set_new(request, name, json_text(value));
        return TRUE;
    }
    g_autoptr(json_t) one =
        pair[0] && *pair[0] ? json_pack("{s:{s:s}}", name, pair[0], pair[1]) : NULL;
    if (!one)
        return error_set(error, ERROR_INPUT, "%s takes KEY=VALUE, not '%.60s'", flag, value);
    json_object_update_recursive(request, one);
    return TRUE;
}

/* GOption gives a callback no data of its own. */
static json_t *being_parsed;

static gboolean on_option(const char *flag, const char *value, gpointer data G_GNUC_UNUSED,
                          GError **error) {
    return put_option(being_parsed, flag, value, error);
}

static void add_entries(GArray *entries, const Option *options, size_t count) {
    for (size_t i = 0; i < count; i++) {
        GOptionEntry entry = {options[i].name,       0,         G_OPTION_FLAG_FILENAME,
                              G_OPTION_ARG_CALLBACK, on_option, options[i].help,
                              options[i].value_name};
        g_array_append_val(entries, entry);
    }
}

GOptionEntry *cell_option_entries(GArray *own, json_t *request) {
    being_parsed = request;
    add_entries(own, maps, G_N_ELEMENTS(maps));
    add_entries(own, flags, G_N_ELEMENTS(flags));
    g_array_append_vals(own, &(GOptionEntry){0}, 1);
    return plan_option_entries((const GOptionEntry *)(gpointer)own->data, request);
}

json_t *cell_request_of(const json_t *command) {
    json_t *request = json_object();
    g_auto(GStrv) argv = json_to_strv(command);
    for (guint i = 3, count = g_strv_length(argv); i + 1 < count; i += 2)
        put_option(request, argv[i], argv[i + 1], NULL);
    return request;
}

static char **pairs_of(const json_t *map, gboolean with_secrets) {
    g_autoptr(GStrvBuilder) pairs = g_strv_builder_new();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)map, key, value) {
        gboolean shown = with_secrets || !text_is_secret(key);
        g_autofree char *pair =
            g_strconcat(key, "=", shown ? json_string_value(value) : "***", NULL);
        g_strv_builder_add(pairs, pair);
    }
    return g_strv_builder_end(pairs);
}

void cell_add_options(const json_t *request, gboolean with_secrets, GStrvBuilder *arguments) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)request, name, value) {
        g_auto(GStrv) values = json_is_object(value)
                                   ? pairs_of(value, with_secrets)
                                   : g_strdupv((char **)STRV(json_string_value(value)));
        for (char **text = values; *text && !g_str_equal(name, "scenario"); text++) {
            g_autofree char *argument = g_strdup_printf("--%s=%s", name, *text);
            g_strv_builder_add(arguments, argument);
        }
    }
}

json_t *cell_variant(const json_t *request) {
    g_autoptr(json_t) rest = json_copy((json_t *)request);
    for (const char *const *key =
             STRV("stack", "site", "cluster", "seed", "kind-cluster", "kubeconfig", "kube-context");
         *key; key++)
        json_object_del(rest, *key);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    cell_add_options(rest, FALSE, builder);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    qsort(arguments, g_strv_length(arguments), sizeof *arguments, text_compare);
    g_autoptr(GString) line = g_string_new(NULL);
    for (char **argument = arguments; *argument; argument++) {
        const char *prefix = g_str_has_prefix(*argument, "--set=") ? "--set=" : "--";
        g_string_append_printf(line, "%s%s", line->len ? " " : "", *argument + strlen(prefix));
    }
    return json_text(line->str);
}

gboolean cell_is_local(const json_t *cell) {
    return g_strcmp0(json_text_at(cell, "site"), site_local.name) == 0;
}

static json_t *digest_of(const Plan *plan, json_t *options) {
    const Deployment *deployment = &plan->deployment;
    g_autoptr(json_t) inputs =
        json_pack("[o, o, O, O, s, I]", yaml_to_json(plan->scenario), deployment_config(deployment),
                  plan->workload, options, plan->route->name, (json_int_t)plan->hold);
    g_autofree char *text = json_line(inputs);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return json_stringn(sum, 16);
}

static json_t *options_of(const json_t *request) {
    json_t *options = json_object();
    g_autofree GOptionEntry *entries = stack_options();
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        if (json_object_get(request, entry->long_name))
            json_object_set(options, entry->long_name, json_object_get(request, entry->long_name));
    return options;
}

/* There is no plan to say what the scenario would have chosen, so those names stay empty. */
static json_t *unsupported_names(const json_t *request, const GError *refusal) {
    g_autofree char *reason = g_strndup(refusal->message, strcspn(refusal->message, "\n"));
    return json_pack("{s:O, s:s, s:s, s:s, s:o}", "scenario", json_at(request, "scenario"), "stack",
                     json_text_at(request, "stack") ?: "", "site",
                     json_text_at(request, "site") ?: "", "config",
                     json_text_at(request, "cluster") ?: "", "unsupported", json_text(reason));
}

static Plan *plan_of(const json_t *request, json_t *options, GError **error) {
    g_auto(GStrv) sets = pairs_of(json_at(request, "set"), TRUE);
    g_auto(GStrv) workload_sets = pairs_of(json_at(request, "workload-set"), TRUE);
    return plan_create(&(PlanRequest){.scenario = json_text_at(request, "scenario"),
                                      .stack = json_text_at(request, "stack"),
                                      .site = json_text_at(request, "site"),
                                      .cluster = json_text_at(request, "cluster"),
                                      .route = json_text_at(request, "route"),
                                      .sets = (const char *const *)sets,
                                      .workload = json_text_at(request, "workload"),
                                      .workload_sets = (const char *const *)workload_sets,
                                      .hold = json_text_at(request, "hold"),
                                      .options = options},
                       error);
}

/* Planning stops at what a stack cannot do. Without the scenario it goes on to the other names. */
static gboolean is_only_unsupported(const json_t *request, json_t *options, GError **refusal) {
    if (!g_error_matches(*refusal, PGLAB_ERROR, ERROR_UNSUPPORTED))
        return FALSE;
    g_autoptr(json_t) rest = json_copy((json_t *)request);
    json_object_del(rest, "scenario");
    g_autoptr(GError) other = NULL;
    g_autoptr(Plan) plan = json_at(request, "stack") ? plan_of(rest, options, &other) : NULL;
    if (plan || !other || g_error_matches(other, PGLAB_ERROR, ERROR_UNSUPPORTED))
        return TRUE;
    g_error_free(*refusal);
    *refusal = g_steal_pointer(&other);
    return FALSE;
}

json_t *cell_new(json_t *request, GError **error) {
    g_autoptr(json_t) options = options_of(request);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Plan) plan = plan_of(request, options, &refusal);
    if (!plan && !is_only_unsupported(request, options, &refusal)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    json_t *cell =
        plan ? json_pack("{s:o, s:o, s:s, s:o, s:o, s:o}", "scenario", json_text(plan->name),
                         "stack", json_text(plan->deployment.stack->name), "site",
                         plan->deployment.site->kind->name, "config", json_text(plan->cluster_name),
                         "description", json_text(plan->description), "digest",
                         digest_of(plan, options))
             : unsupported_names(request, refusal);
    json_object_set_new(cell, "variant", cell_variant(request));
    json_object_set(cell, "request", request);
    return cell;
}
