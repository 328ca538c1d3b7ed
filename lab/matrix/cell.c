#include "lab/matrix/cell.h"

#include "common/file.h"
#include "common/text.h"
#include "lab/run/options.h"
#include "lab/run/plan.h"

enum { DIGEST_LENGTH = 16, LARGEST_INPUT = 256 << 20 };

/* These say where a lab is to be found, not what it is. */
#define WHEREABOUTS STRV("kind-cluster", "kubeconfig", "kube-context")

const char *cell_variant(const RunSpec *spec, Arena *arena) {
    g_autoptr(json_t) options = json_copy(spec->options);
    for (const char *const *name = WHEREABOUTS; *name; name++)
        json_object_del(options, *name);
    RunSpec rest = *spec;
    rest.stack = rest.site = rest.cluster = NULL;
    rest.more_clusters = NULL;
    rest.seeded = FALSE;
    rest.time = run_spec_skips(spec) ? spec->time : NULL;
    rest.options = options;
    g_auto(GStrv) arguments = run_spec_arguments(&rest, SECRETS_HIDDEN);
    qsort(arguments, g_strv_length(arguments), sizeof *arguments, text_compare);
    g_autoptr(GString) line = g_string_new(NULL);
    for (char **argument = arguments; *argument; argument++) {
        const char *prefix = g_str_has_prefix(*argument, "--set=") ? "--set=" : "--";
        g_string_append_printf(line, "%s%s", line->len ? " " : "", *argument + strlen(prefix));
    }
    return arena_text(arena, line->str);
}

gboolean cell_is_local(const Cell *cell) {
    const SiteKind *site = site_find(cell->name.site, NULL);
    return site && site->side_by_side;
}

static const char *digest_of(const json_t *inputs, Arena *arena) {
    g_autofree char *text = json_line(inputs);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return arena_printf(arena, "%.*s", DIGEST_LENGTH, sum);
}

/* In the tables' order, whatever order they were given in. */
static json_t *ordered_options(const RunSpec *spec) {
    json_t *options = json_object();
    g_auto(GStrv) names = run_spec_names(SPEC_OF_STACKS);
    for (char **name = names; *name; name++)
        if (json_object_get(spec->options, *name))
            json_object_set(options, *name, json_object_get(spec->options, *name));
    return options;
}

/* Earlier matrices are resumed by this, so what goes in and its order must stay. */
static const char *plan_digest(const Plan *plan, Arena *arena) {
    g_autoptr(json_t) inputs = json_array();
    json_array_append_new(inputs, yaml_to_json(plan->scenario));
    json_array_append_new(inputs, deployment_config(&plan->deployment));
    json_array_append(inputs, plan->workload);
    json_array_append_new(inputs, ordered_options(&plan->request));
    json_array_append_new(inputs, json_string(plan->route->name));
    json_array_append_new(inputs, json_integer(plan->hold));
    if (run_spec_skips(&plan->request))
        json_array_append_new(inputs, json_string(plan->request.time));
    return digest_of(inputs, arena);
}

static void add_file(json_t *sums, const char *option, const char *path) {
    gboolean is_file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autoptr(GBytes) bytes = is_file ? file_read(path, LARGEST_INPUT, NULL) : NULL;
    g_autofree char *sum = bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
    if (sum)
        json_object_set_new(sums, option, json_string(sum));
}

static void add_probes(json_t *sums, const char *name, const char *path) {
    add_file(sums, name, path);
    g_auto(GStrv) entries = file_list(path);
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *inner_name = g_build_filename(name, *entry, NULL);
        g_autofree char *inner = g_build_filename(path, *entry, NULL);
        if (g_file_test(inner, G_FILE_TEST_IS_SYMLINK))
            add_file(sums, inner_name, inner);
        else
            add_probes(sums, inner_name, inner);
    }
}

/* The probes of each `suite` step at or below `node`. */
static void add_steps_files(json_t *sums, const Yaml *node) {
    const Yaml *probes = yaml_get(yaml_get(node, "suite"), "probes");
    if (probes && probes->text) {
        g_autofree char *scenario = g_canonicalize_filename(probes->file, NULL);
        g_autofree char *folder = g_path_get_dirname(scenario);
        g_autofree char *path = g_canonicalize_filename(probes->text, folder);
        g_autofree char *name = g_strconcat("probes ", probes->text, NULL);
        add_probes(sums, name, path);
    }
    for (guint i = 0; node && i < node->count; i++)
        add_steps_files(sums, node->items[i]);
}

static const char *files_digest(const Plan *plan, Arena *arena) {
    const RunSpec *spec = &plan->request;
    g_autoptr(json_t) sums = json_object();
    if (g_strcmp0(spec->stack, plan->deployment.stack->name) != 0)
        add_file(sums, "stack", spec->stack);
    g_autoptr(json_t) options = ordered_options(spec);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (options, name, value)
        if (!g_strv_contains(WHEREABOUTS, name))
            add_file(sums, name, json_string_value(value));
    add_steps_files(sums, plan->steps);
    return digest_of(sums, arena);
}

/* Planning stops at what a stack cannot do. Without the scenario it goes on to the other names. */
static gboolean is_only_unsupported(const RunSpec *spec, GError **refusal) {
    if (!g_error_matches(*refusal, PGLAB_ERROR, ERROR_UNSUPPORTED))
        return FALSE;
    RunSpec rest = *spec;
    rest.scenario = NULL;
    g_autoptr(GError) other = NULL;
    g_autoptr(Plan) plan = spec->stack ? plan_create(&rest, &other) : NULL;
    if (plan || !other || g_error_matches(other, PGLAB_ERROR, ERROR_UNSUPPORTED))
        return TRUE;
    g_error_free(*refusal);
    *refusal = g_steal_pointer(&other);
    return FALSE;
}

gboolean cell_describe(Cell *cell, const RunSpec *spec, Arena *arena, GError **error) {
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Plan) plan = plan_create(spec, &refusal);
    if (!plan && !is_only_unsupported(spec, &refusal)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return FALSE;
    }
    RunSpec *copy = arena_take(arena, g_new(RunSpec, 1), g_free);
    *copy = (RunSpec){.arena = arena};
    run_spec_merge(copy, spec);
    *cell = (Cell){.name.variant = cell_variant(spec, arena), .spec = copy};
    if (!plan) {
        /* There is no plan to say what the scenario would have chosen, so those stay empty. */
        cell->name.scenario = copy->scenario;
        cell->name.stack = copy->stack ?: "";
        cell->name.site = copy->site ?: "";
        cell->name.config = copy->cluster ?: "";
        cell->unsupported =
            arena_printf(arena, "%.*s", (int)strcspn(refusal->message, "\n"), refusal->message);
        return TRUE;
    }
    cell->name.scenario = arena_text(arena, plan->name);
    cell->name.stack = arena_text(arena, plan->deployment.stack->name);
    cell->name.site = plan->deployment.site->kind->name;
    cell->name.config = arena_text(arena, plan->cluster_name);
    cell->description = arena_text(arena, plan->description);
    cell->digest = plan_digest(plan, arena);
    cell->files_digest = files_digest(plan, arena);
    return TRUE;
}

Cell *cell_enter(Matrix *matrix, const Cell *described) {
    Cell *cell = matrix_cell(matrix, &described->name);
    if (!cell->spec) {
        Cell empty = *cell;
        *cell = *described;
        cell->name = empty.name;
        cell->seeds = empty.seeds;
        cell->runs = empty.runs;
    }
    return cell;
}

void cell_prefer_skipping(RunSpec *spec) {
    RunSpec bare = *spec;
    bare.scenario = NULL;
    g_autoptr(Plan) plan = spec->time ? NULL : plan_create(&bare, NULL);
    if (plan && plan->deployment.site->kind->own_programs)
        spec->time = lab_time_names[LAB_TIME_SKIP];
}

gboolean cell_examine(const RunSpec *spec, GError **error) {
    g_autoptr(Plan) plan = plan_create(spec, error);
    if (!plan)
        return FALSE;
    Site *site = plan->deployment.site;
    if (site->kind->side_by_side && !site->kind->check(site, error))
        return FALSE;
    const Stack *stack = plan->deployment.stack;
    return !stack->examine || !(plan->users_cluster || spec->sets) ||
           stack->examine(&plan->deployment, error);
}

gboolean cell_examine_all(const Matrix *matrix, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        const CellName *name = &cell->name;
        if (cell->seeds->len &&
            g_hash_table_add(seen, g_strjoin("\n", name->stack, name->site, name->config,
                                             name->variant, NULL)) &&
            !cell_examine(cell->spec, error))
            return FALSE;
    }
    return TRUE;
}
