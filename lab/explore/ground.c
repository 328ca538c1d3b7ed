#include "lab/explore/ground.h"

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "lab/explore/schedule.h"
#include "lab/matrix/cell.h"

typedef struct {
    const json_t *request;
    const char *path;
} Survey;

json_t *ground_cell(const json_t *request, const json_t *schedule, const char *path,
                    GError **error) {
    g_autoptr(json_t) head = json_pack("{s:s}", "description", "Drawn by pglab explore.");
    g_autofree char *text = schedule_scenario(schedule, head, NULL);
    g_autoptr(json_t) whole = json_copy((json_t *)request);
    json_object_set_new(whole, "scenario", json_text(path));
    g_autoptr(json_t) cell = file_write(path, text, -1, error) ? cell_new(whole, error) : NULL;
    if (!json_at(cell, "unsupported"))
        return g_steal_pointer(&cell);
    error_set(error, ERROR_UNSUPPORTED, "%s", json_text_at(cell, "unsupported"));
    return NULL;
}

static gboolean check(const json_t *schedule, gpointer data, GError **error) {
    const Survey *survey = data;
    g_autoptr(json_t) cell = ground_cell(survey->request, schedule, survey->path, error);
    /* The scratch file's name and line would tell the user nothing. */
    if (!cell && g_str_has_prefix((*error)->message, survey->path)) {
        g_autofree char *message = (*error)->message;
        (*error)->message = g_strdup(strstr(message + strlen(survey->path), ": ") + 2);
    }
    return cell != NULL;
}

Vocabulary *ground_survey(json_t *request, const char *faults, json_t **cell, GError **error) {
    g_autoptr(Yaml) file = NULL;
    if (faults && !(file = yaml_load(faults, error)))
        return NULL;
    g_autofree char *folder = g_dir_make_tmp("pglab-explore-XXXXXX", error);
    if (!folder)
        return NULL;
    g_autofree char *path = g_build_filename(folder, "schedule.yaml", NULL);
    g_autoptr(json_t) idle = json_pack("[{s:s}]", "wait", "1s");
    *cell = ground_cell(request, idle, path, error);
    Vocabulary *vocabulary =
        *cell ? vocabulary_new(file, check, &(Survey){request, path}, error) : NULL;
    file_remove_tree(folder);
    return vocabulary;
}

json_t *ground_scenario_keys(const json_t *request, const json_t *cell) {
    const char *stack = json_text_at(request, "stack");
    const char *cluster = json_text_at(request, "cluster") ?: json_text_at(cell, "config");
    g_autofree char *anywhere = g_file_test(cluster, G_FILE_TEST_IS_REGULAR)
                                    ? g_canonicalize_filename(cluster, NULL)
                                    : g_strdup(cluster);
    json_t *keys = json_object();
    /* A scenario cannot name a server that is described in a file. */
    if (!stack || g_str_equal(stack, json_text_at(cell, "stack")))
        json_object_set_new(keys, "stacks", json_pack("[O]", json_at(cell, "stack")));
    json_object_update_new(keys, json_pack("{s:o, s:O*, s:O*}", "cluster", json_text(anywhere),
                                           "route", json_at(request, "route"), "workload",
                                           json_at(request, "workload")));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_at(request, "set"), key, value) {
        const Yaml typed = {YAML_SCALAR, .text = (char *)json_string_value(value), .plain = TRUE};
        g_autoptr(json_t) one = json_pack("{s:{s:o}}", "set", key, yaml_to_json(&typed));
        if (!text_is_secret(key))
            json_object_update_recursive(keys, one);
    }
    return keys;
}

char *ground_arguments(const json_t *request) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    cell_add_options(request, FALSE, builder);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    for (char **argument = arguments; *argument; argument++) {
        if (g_regex_match_simple("^[\\w=./-]+\\z", *argument, 0, 0))
            continue;
        g_autofree char *bare = *argument;
        *argument = g_shell_quote(bare);
    }
    return g_strjoinv(" ", arguments);
}
