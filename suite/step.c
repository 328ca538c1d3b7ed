#include "suite/step.h"

#include "common/text.h"
#include "suite/suite.h"

typedef struct {
    SuiteOptions options;
    char **only;
    char *probes;
} SuiteStep;

static void step_clear(SuiteStep *step) {
    g_strfreev(step->only);
    g_free(step->probes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SuiteStep, step_clear)

/* "all", one part, or a list of parts. */
static gboolean read_parts(const Yaml *node, SuiteOptions *options, GError **error) {
    enum { ALL, REGRESS, ISOLATION, PROBES, PARTS };
    gboolean chosen[PARTS] = {[ALL] = !node};
    gboolean is_list = node && node->kind == YAML_LIST;
    for (guint i = 0; node && i < (is_list ? node->count : 1); i++) {
        int part = ALL;
        if (!yaml_choice(is_list ? node->items[i] : node, "suite",
                         STRV("all", "regress", "isolation", "probes"), &part, error))
            return FALSE;
        chosen[part] = TRUE;
    }
    options->no_regress = !chosen[ALL] && !chosen[REGRESS];
    options->no_isolation = !chosen[ALL] && !chosen[ISOLATION];
    options->no_probes = !chosen[ALL] && !chosen[PROBES];
    return TRUE;
}

static gboolean read_step(const Yaml *args, SuiteStep *step, GError **error) {
    SuiteOptions *options = &step->options;
    if (args->kind != YAML_MAP)
        return read_parts(args, options, error);
    const char *probes = NULL;
    if (!yaml_check_keys(args, STRV("run", "category", "only", "core_only", "probes", "timeout"),
                         error) ||
        !read_parts(yaml_get(args, "run"), options, error) ||
        !yaml_text(yaml_get(args, "category"), &options->category, error) ||
        !yaml_strings(yaml_get(args, "only"), &step->only, error) ||
        !yaml_bool(yaml_get(args, "core_only"), &options->core_only, error) ||
        !yaml_text(yaml_get(args, "probes"), &probes, error) ||
        !yaml_duration(yaml_get(args, "timeout"), &options->timeout, error))
        return FALSE;
    g_autofree char *scenario = g_canonicalize_filename(args->file, NULL);
    g_autofree char *folder = g_path_get_dirname(scenario);
    options->probes = step->probes = probes ? g_canonicalize_filename(probes, folder) : NULL;
    options->only = (const char *const *)step->only;
    return TRUE;
}

gboolean suite_step_check(const Yaml *args, GError **error) {
    g_auto(SuiteStep) step = {0};
    return read_step(args, &step, error) &&
           (suite_check(&step.options, error) || yaml_locate(args, error));
}

/* suite/report.yaml, then suite/report-2.yaml and so on. */
static char *report_path(const char *run_dir) {
    char *path = g_build_filename(run_dir, "suite", "report.yaml", NULL);
    for (int i = 2; g_file_test(path, G_FILE_TEST_EXISTS); i++) {
        g_free(path);
        path = g_strdup_printf("%s/suite/report-%d.yaml", run_dir, i);
    }
    return path;
}

json_t *suite_step_run(const Yaml *args, const char *conninfo, const char *run_dir,
                       GError **error) {
    g_auto(SuiteStep) step = {0};
    g_autoptr(Results) results = results_new("pglab suite, in a lab");
    g_autofree char *path = report_path(run_dir);
    if (!read_step(args, &step, error) ||
        !suite_run_in_lab(&step.options, conninfo, results, error) ||
        !results_write(results, path, error))
        return NULL;
    ExitStatus status = results_status(results);
    const char *why = results->not_run->len ? results->not_run->pdata[0] : "no test was scored";
    if (results->interrupted || status == STATUS_INCONCLUSIVE) {
        error_set(error, results->interrupted ? ERROR_INTERRUPTED : ERROR_FAILED,
                  "the suite could not run %s", why);
        return NULL;
    }
    g_autofree char *summary = results_summary(results);
    return json_pack("{sb ss}", "passed", status == STATUS_OK, "summary", summary);
}
