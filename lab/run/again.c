#include "lab/run/again.h"

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "stacks/cluster.h"

static gboolean keep(const Yaml *file, const char *path, GError **error) {
    g_autofree char *text = yaml_to_text(file, text_is_secret);
    return file_write(path, text, -1, error);
}

static gboolean keep_cluster_file(const Deployment *deployment, guint index, const char *folder,
                                  GError **error) {
    const Yaml *given = cluster_file(deployment, index);
    const json_t *sealed = json_array_get(deployment->kept_files, index);
    g_autofree char *text = sealed ? yaml_from_json(sealed) : NULL;
    g_autoptr(Yaml) file = text ? yaml_parse("", text, strlen(text), error) : yaml_ref(given);
    /* The numbers keep the nodes in their order. */
    g_autofree char *path = g_strdup_printf("%s/%02u.yaml", folder, index + 1);
    return file && keep(file, path, error);
}

gboolean again_keep_files(const Plan *plan, const char *run_dir, GError **error) {
    g_autofree char *scenario = g_build_filename(run_dir, KEPT_SCENARIO, NULL);
    g_autofree char *folder = g_build_filename(run_dir, KEPT_CLUSTER, NULL);
    gboolean ok =
        (!plan->scenario || keep(plan->scenario, scenario, error)) && file_make_dir(folder, error);
    for (guint i = 0; ok && cluster_file(&plan->deployment, i); i++)
        ok = keep_cluster_file(&plan->deployment, i, folder, error);
    return ok;
}

static gboolean is_shipped_stack(const char *name) {
    for (const Stack *const *stack = stack_table(); *stack; stack++)
        if (g_str_equal((*stack)->name, name))
            return TRUE;
    return FALSE;
}

/* `option` is --NAME=VALUE. A run directory may come from anybody. */
static gboolean may_be_taken(const char *option, const char *const *of_stacks) {
    const char *value = strchr(option, '=') + 1;
    g_autofree char *name = g_strndup(option + 2, value - option - 3);
    if (g_str_has_suffix(option, "=***"))
        return FALSE;
    if (g_str_equal(name, "stack"))
        return is_shipped_stack(value);
    if (g_str_equal(name, "workload"))
        return load_kind_of(value) <= LOAD_KIND_CDC;
    if (g_str_equal(name, "workload-set"))
        return !g_str_has_prefix(value, "setup=") && !g_str_has_prefix(value, "expose=");
    return !g_strv_contains(of_stacks, name) ||
           g_regex_match_simple("\\A\\d+(\\.\\d+){2}\\z", value, 0, 0);
}

static gboolean is_given(const char *option, char **given) {
    gboolean is_pair = g_regex_match_simple("^--(workload-)?set=", option, 0, 0);
    const char *end = strchr(option, '=');
    size_t length = (is_pair ? strchr(end + 1, '=') : end) - option + 1;
    for (; *given; given++)
        if (strncmp(*given, option, length) == 0)
            return TRUE;
    return FALSE;
}

static gboolean check_options(const RunSpec *old, const RunSpec *given, GError **error) {
    g_auto(GStrv) options = run_spec_arguments(old, SECRETS_SHOWN);
    g_auto(GStrv) overruling = run_spec_arguments(given, SECRETS_SHOWN);
    g_auto(GStrv) of_stacks = run_spec_names(SPEC_OF_STACKS);
    g_autoptr(GString) missing = g_string_new(NULL);
    for (char **option = options; *option; option++)
        if (!may_be_taken(*option, (const char *const *)of_stacks) &&
            !is_given(*option, overruling))
            g_string_append_printf(missing, " %s", *option);
    if (!missing->len)
        return TRUE;
    error_set(error, ERROR_INPUT,
              "a run directory chooses no program or file, and holds no secret");
    return error_hint(error, "give these again:%s", missing->str);
}

gboolean again_read(RunSpec *spec, const RunSpec *given, GError **error) {
    Arena *arena = spec->arena;
    const char *dir = arena_take(arena, realpath(spec->scenario, NULL), free) ?: spec->scenario;
    g_autofree char *scenario = g_build_filename(dir, KEPT_SCENARIO, NULL);
    RunInfo *info = arena_take(arena, g_new(RunInfo, 1), g_free);
    if (!run_info_read(info, dir, arena, error))
        return FALSE;
    if (!info->scenario || !info->cluster || !g_file_test(scenario, G_FILE_TEST_IS_REGULAR)) {
        error_set(error, ERROR_INPUT,
                  "%s is a folder, but no run directory that holds its scenario", spec->scenario);
        return error_hint(error, "give a scenario; an earlier release's run.json has its command");
    }
    RunSpec old = run_spec_from_command(info->command, arena);
    old.scenario = old.cluster = NULL;
    old.more_clusters = NULL;
    if (!check_options(&old, given, error))
        return FALSE;
    run_spec_merge(spec, &old);
    spec->scenario = dir;
    spec->again = info;
    return TRUE;
}
