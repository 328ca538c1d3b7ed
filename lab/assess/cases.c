#include "lab/assess/cases.h"

#include "common/text.h"
#include "lab/matrix/cell.h"
#include "lab/run/plan.h"

#define FOLDER "assess"
#define CRASH "crash"
#define BLIP "network-blip"

const char *const assess_case_names[] = {CRASH,
                                         "crash-with-lag",
                                         "cut-off",
                                         "agent-frozen",
                                         "zone-lost",
                                         "standby-lost",
                                         "standbys-lost",
                                         BLIP,
                                         "store-blip",
                                         "store-lost",
                                         "disk-full",
                                         "switchover",
                                         "rolling-restart",
                                         NULL};

/* Whether a key or a value at or below `node` begins so. */
static gboolean mentions(const Yaml *node, const char *start) {
    if (node && node->text)
        return g_str_has_prefix(node->text, start);
    for (guint i = 0; node && i < node->count; i++)
        if ((node->keys && mentions(node->keys[i], start)) || mentions(node->items[i], start))
            return TRUE;
    return FALSE;
}

static void describe(AssessedCase *assessed, const Yaml *scenario, Arena *arena) {
    const Yaml *steps = yaml_get(scenario, "steps"), *said = yaml_get(scenario, "description");
    const char *text = said && said->text && *said->text ? said->text : assessed->name;
    g_auto(GStrv) parts = g_regex_split_simple("\\.(?:\\s+|$)", text, 0, 0);
    assessed->title = arena_text(arena, parts[0]);
    assessed->detail = arena_take(
        arena, g_strstrip(g_strdup(text + MIN(strlen(text), strlen(parts[0]) + 1))), g_free);
    assessed->lasting = mentions(steps, "horizon") || mentions(steps, "until");
    assessed->orders_failover = mentions(steps, "switchover") || mentions(steps, "failover");
    assessed->names_zone = mentions(steps, "zone:");
    assessed->reaches_store = assessed->names_zone || mentions(steps, "control");
}

int assess_find_case(const Assessment *assessment, const char *name) {
    for (guint i = 0; i < assessment->cases->len; i++)
        if (g_str_equal(assessment_case(assessment, i)->name, name))
            return (int)i;
    return -1;
}

static gboolean add_case(Assessment *assessment, const char *name, GError **error) {
    Arena *arena = assessment->matrix->arena;
    gboolean shipped = g_strv_contains(assess_case_names, name);
    if (!shipped && !strpbrk(name, "/."))
        return error_unknown(error, "case", name, assess_case_names);
    g_autoptr(Yaml) scenario = yaml_load_named("case", "scenarios/" FOLDER, name, error);
    if (!scenario)
        return FALSE;
    AssessedCase assessed = {.name = arena_take(arena, plan_stem(name), g_free),
                             .scenario =
                                 arena_printf(arena, "%s%s", shipped ? FOLDER "/" : "", name),
                             .limits = assessment->limits};
    if (assess_find_case(assessment, assessed.name) >= 0)
        return error_set(error, ERROR_INPUT, "two cases are called %s; leave one out, or rename it",
                         assessed.name);
    describe(&assessed, scenario, arena);
    g_array_append_val(assessment->cases, assessed);
    return TRUE;
}

gboolean assess_add_cases(Assessment *assessment, const char *const *names, GError **error) {
    for (const char *const *name = *names ? names : STRV("all"); *name; name++) {
        const char *const *each = g_str_equal(*name, "all") ? assess_case_names : STRV(*name);
        for (; *each; each++)
            if (!add_case(assessment, *each, error))
                return FALSE;
    }
    assessment->crash = assess_find_case(assessment, CRASH);
    assessment->blip = assess_find_case(assessment, BLIP);
    return TRUE;
}

/* Most files say nothing of zones, and most clusters have a node in each of three. */
static void guess_zones(RunSpec *spec) {
    RunSpec bare = *spec;
    bare.scenario = NULL;
    g_autoptr(Plan) plan = plan_create(&bare, NULL);
    g_auto(GStrv) zones = plan ? site_zones(plan->deployment.site) : NULL;
    g_autoptr(GPtrArray) nodes = zones && !*zones ? site_databases(plan->deployment.site) : NULL;
    for (guint i = 0; nodes && i < nodes->len; i++) {
        g_autofree char *pair =
            g_strdup_printf("nodes.%s.zone=%c", ((Node *)nodes->pdata[i])->name, "abc"[i % 3]);
        run_spec_set(spec, "set", pair, NULL);
    }
}

Cell *assess_cell(Assessment *assessment, const AssessedCase *assessed, const RunSpec *spec,
                  const char *config, GError **error) {
    Arena *arena = assessment->matrix->arena;
    RunSpec whole = *spec;
    whole.scenario = assessed->scenario;
    if (assessed->names_zone)
        guess_zones(&whole);
    Cell described;
    g_autoptr(GError) refusal = NULL;
    if (!cell_describe(&described, &whole, arena, &refusal)) {
        /* The cluster has been checked by itself, so it only lacks what a shipped case needs. */
        if (!g_str_has_prefix(assessed->scenario, FOLDER "/") || strchr(assessed->scenario, '.')) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return NULL;
        }
        g_auto(GStrv) words =
            g_regex_split_simple("^\\S+:\\d+: |\\n.*", refusal->message, G_REGEX_DOTALL, 0);
        described = (Cell){.name = {assessed->scenario, .variant = cell_variant(&whole, arena)},
                           .unsupported = arena_take(arena, g_strjoinv("", words), g_free)};
    }
    described.name.config = config ?: described.name.config;
    return cell_enter(assessment->matrix, &described);
}

void assess_add_seeds(Cell *cell, gint64 first, int count) {
    for (gint64 seed = first; seed < first + count && !cell->unsupported; seed++) {
        if (!cell_has_seed(cell, seed))
            g_array_append_val(cell->seeds, seed);
    }
}
