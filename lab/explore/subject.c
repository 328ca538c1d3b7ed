#include "lab/explore/subject.h"

#include "common/file.h"
#include "common/text.h"
#include "lab/explore/schedule.h"
#include "lab/run/plan.h"

static char *scenario_of(const json_t *schedule) {
    g_autoptr(json_t) head = json_pack("{s:s}", "description", "Drawn by pglab explore.");
    return schedule_scenario(schedule, head, NULL);
}

/* `path` is where the scenario will be; it is not read. */
static Cell *check_scenario(const RunSpec *spec, const char *text, const char *path, Arena *arena,
                            GError **error) {
    g_autoptr(Yaml) parsed = yaml_parse("", text, strlen(text), error);
    RunSpec whole = *spec;
    whole.scenario = path;
    whole.parsed = parsed;
    Cell *cell = arena_take(arena, g_new(Cell, 1), g_free);
    if (!parsed || !cell_describe(cell, &whole, arena, error))
        return NULL;
    if (!cell->unsupported)
        return cell;
    error_set(error, ERROR_UNSUPPORTED, "%s", cell->unsupported);
    return NULL;
}

Cell *subject_cell(const RunSpec *spec, const json_t *schedule, const char *path, Arena *arena,
                   GError **error) {
    g_autofree char *text = scenario_of(schedule);
    return file_write(path, text, -1, error) ? check_scenario(spec, text, path, arena, error)
                                             : NULL;
}

static gboolean check(const json_t *schedule, gpointer spec, GError **error) {
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *text = scenario_of(schedule);
    return check_scenario(spec, text, "schedule.yaml", arena, error) != NULL;
}

static const Cell *check_idle(const RunSpec *spec, Arena *arena, GError **error) {
    return check_scenario(spec, "steps: [{wait: 1s}]", "schedule.yaml", arena, error);
}

Vocabulary *subject_vocabulary(const RunSpec *spec, const char *faults, CellName *name,
                               Arena *arena, GError **error) {
    g_autoptr(Yaml) file = faults ? yaml_load(faults, error) : NULL;
    if (faults && !file)
        return NULL;
    const Cell *idle = check_idle(spec, arena, error);
    if (!idle)
        return NULL;
    *name = idle->name;
    return vocabulary_new(file, check, (gpointer)spec, error);
}

gboolean subject_against(const RunSpec *spec, const CellName *name, const char *against,
                         RunSpec *other, GError **error) {
    *other = *spec;
    const char *option = "set";
    if (!strchr(against, '=')) {
        const Stack *own = stack_find(name->stack, name->site, NULL);
        if (own && own->release_option) {
            option = own->release_option;
        } else if (own && own->release_key) {
            against = arena_printf(spec->arena, "%s=%s", own->release_key, against);
        } else {
            error_set(error, ERROR_INPUT, "the releases of %s cannot be named", name->stack);
            return error_hint(error, "give a setting, as KEY=VALUE");
        }
    }
    g_autoptr(Plan) plan =
        run_spec_set(other, option, against, error) ? plan_create(other, error) : NULL;
    const Stack *stack = plan ? plan->deployment.stack : NULL;
    return stack && (!stack->examine || stack->examine(&plan->deployment, error));
}

static json_t *settings_of(const RunSpec *spec) {
    json_t *settings = json_object();
    for (const char *const *set = spec->sets; set && *set; set++) {
        g_auto(GStrv) pair = g_strsplit(*set, "=", 2);
        const Yaml typed = {YAML_SCALAR, .text = pair[1], .plain = TRUE};
        if (!text_is_secret(pair[0]))
            json_object_set_new(settings, pair[0], yaml_to_json(&typed));
    }
    return settings;
}

/* The user's files are named, since only a scenario's own cluster is expected to fail. */
static json_t *clusters_of(const RunSpec *spec) {
    g_auto(GStrv) given = run_spec_clusters(spec);
    g_autoptr(json_t) all = json_array();
    for (char **name = given; *name; name++) {
        g_autofree char *file = realpath(*name, NULL);
        json_array_append_new(all, json_text(file ?: *name));
    }
    return json_incref(given[1] ? all : json_array_get(all, 0));
}

json_t *subject_scenario_keys(const RunSpec *spec, const CellName *name) {
    json_t *keys = json_object();
    /* A scenario cannot name a server that is described in a file. */
    if (!spec->stack || g_str_equal(spec->stack, name->stack))
        json_put(keys, "stacks", json_from_strv(STRV(name->stack)));
    json_put(keys, "cluster", spec->cluster ? clusters_of(spec) : json_text(name->config));
    if (spec->route)
        json_put(keys, "route", json_text(spec->route));
    if (spec->workload)
        json_put(keys, "workload", json_text(spec->workload));
    g_autoptr(json_t) settings = settings_of(spec);
    if (json_object_size(settings))
        json_object_set(keys, "set", settings);
    return keys;
}

static void append_word(GString *command, const char *word) {
    gboolean plain =
        g_utf8_validate(word, -1, NULL) && g_regex_match_simple("^[\\w=./-]+\\z", word, 0, 0);
    g_autofree char *quoted = plain ? NULL : g_shell_quote(word);
    g_string_append_printf(command, " %s", quoted ?: word);
}

char *subject_command(const RunSpec *spec, const char *file, guint32 seed) {
    RunSpec seeded = *spec;
    seeded.seed = seed;
    seeded.seeded = TRUE;
    g_auto(GStrv) arguments = run_spec_arguments(&seeded, SECRETS_HIDDEN);
    GString *command = g_string_new("pglab run");
    append_word(command, file);
    for (char **argument = arguments; *argument; argument++)
        append_word(command, *argument);
    return g_string_free(command, FALSE);
}
