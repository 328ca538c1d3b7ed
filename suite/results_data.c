/* The reports for programs: postgres-compat's schema 2 with some more keys, and JUnit. */
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/text.h"
#include "common/yaml.h"
#include "report/junit.h"
#include "suite/causes.h"

static json_t *test_json(const TestResult *test) {
    return json_pack("{ss sb sb sb sI sb ss* ss* ss* ss*}", "id", test->id, "core", !test->optional,
                     "alter", test->alter, "passed", test->status == TEST_PASSED, "duration_ms",
                     (json_int_t)(test->duration / 1000), "silent_failure", test->silent,
                     "sql_state", test->sql_state, "cause", results_cause(test), "reason",
                     test->reason, "diff", test->diff);
}

/* The list under `key` in the last entry of `list`, which is added unless it has this id. */
static json_t *children(json_t *list, const char *id, const char *key) {
    if (g_strcmp0(json_text_at(json_array_get(list, json_array_size(list) - 1), "id"), id))
        json_array_append_new(list, json_pack("{ss s[]}", "id", id, key));
    return json_object_get(json_array_get(list, json_array_size(list) - 1), key);
}

static json_t *strings_json(const GPtrArray *strings) {
    json_t *array = json_array();
    for (guint i = 0; i < strings->len; i++)
        json_array_append_new(array, json_string(strings->pdata[i]));
    return array;
}

/* As in postgres-compat, the tree holds only what was scored. */
static void add_tests(json_t *report, const Results *results) {
    json_t *domains = json_array();
    json_t *skipped = json_array();
    g_autoptr(GPtrArray) topics = results_by_topic(results);
    for (guint i = 0; i < topics->len; i++) {
        const GPtrArray *tests = topics->pdata[i];
        for (guint j = 0; j < tests->len; j++) {
            const TestResult *test = tests->pdata[j];
            if (test->status == TEST_SKIPPED)
                json_array_append_new(skipped, json_pack("{ss ss ss ss*}", "id", test->id, "domain",
                                                         test->domain, "topic", test->topic,
                                                         "reason", test->reason));
            else
                json_array_append_new(
                    children(children(domains, test->domain, "topics"), test->topic, "tests"),
                    test_json(test));
        }
    }
    json_object_set_new(report, "skipped", skipped);
    json_object_set_new(report, "domains", domains);
}

static json_t *causes_json(const Results *results) {
    g_autoptr(GArray) causes = causes_find(results, TEST_FAILED);
    json_t *list = json_array();
    for (guint i = 0; i < causes->len; i++) {
        const Cause *cause = &g_array_index(causes, Cause, i);
        g_autofree char *example = cause_example(cause);
        json_array_append_new(list, json_pack("{ss si ss}", "cause", cause->name, "count",
                                              cause->count, "example", example));
    }
    return list;
}

json_t *results_json(const Results *results) {
    g_autoptr(GDateTime) now = clock_date();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    ExitStatus status = results_status(results);
    json_t *report = json_pack("{si ss ss}", "schema_version", 2, "generated_at", time, "verdict",
                               status == STATUS_OK       ? "passed"
                               : status == STATUS_FAILED ? "failed"
                                                         : "inconclusive");
    json_object_update_new(report, json_deep_copy(results->facts));
    if (!json_at(report, "run.duration_ms"))
        json_put(report, "run.duration_ms", json_integer((clock_now() - results->started) / 1000));
    Tally tally = results_tally(results, NULL, NULL);
    json_put(report, "summary",
             json_pack("{si si si si si si}", "core_total", tally.core_total, "core_passed",
                       tally.core_passed, "optional_total", tally.optional_total, "optional_passed",
                       tally.optional_passed, "skipped", tally.skipped, "silent_failures",
                       tally.silent));
    json_put(report, "not_run", strings_json(results->not_run));
    json_put(report, "notes", strings_json(results->notes));
    json_put(report, "causes", causes_json(results));
    add_tests(report, results);
    return report;
}

char *results_junit(const Results *results) {
    g_autoptr(Junit) junit = junit_new(results->title);
    for (guint i = 0; i < results->not_run->len; i++)
        junit_add(junit, &(JunitCase){.suite = "could not run",
                                      .name = results->not_run->pdata[i],
                                      .outcome = JUNIT_ERROR,
                                      .message = results->not_run->pdata[i]});
    for (guint i = 0; i < results->tests->len; i++) {
        const TestResult *test = results->tests->pdata[i];
        g_autofree char *suite = g_strconcat(test->domain, ".", test->topic, NULL);
        /* An Optional failure must not turn a CI job red when the exit status is 0. */
        gboolean excused = test->status == TEST_FAILED && test->optional;
        g_autofree char *message =
            g_strconcat(excused ? "Optional, and failed: " : "", test->reason, NULL);
        JunitOutcome outcome = test->status == TEST_PASSED               ? JUNIT_PASSED
                               : test->status == TEST_SKIPPED || excused ? JUNIT_SKIPPED
                                                                         : JUNIT_FAILED;
        junit_add(junit, &(JunitCase){suite, test->id, outcome, IN_SECONDS(test->duration), message,
                                      test->diff});
    }
    return junit_render(junit);
}

static char *beside(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    gboolean is_yaml = dot && (g_str_equal(dot, ".yaml") || g_str_equal(dot, ".yml"));
    return g_strdup_printf("%.*s%s", (int)(is_yaml ? (size_t)(dot - path) : strlen(path)), path,
                           extension);
}

static gboolean write_beside(const char *path, const char *extension, char *text, GError **error) {
    g_autofree char *owned = text;
    g_autofree char *name = beside(path, extension);
    return file_write(name, owned, -1, error);
}

gboolean results_check_path(const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return error_set(error, ERROR_INPUT, "%s is a folder; name the report's file", path);
    gboolean exists = g_file_test(path, G_FILE_TEST_EXISTS);
    if (exists && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    for (const char *const *extension = STRV(".json", ".xml", ".html"); !exists && *extension;
         extension++) {
        g_autofree char *name = beside(path, *extension);
        if (g_file_test(name, G_FILE_TEST_EXISTS)) {
            error_set(error, ERROR_INPUT, "%s would be overwritten, and is of no earlier %s", name,
                      path);
            return error_hint(error, "give the report another name with --out");
        }
    }
    g_autofree char *folder = g_path_get_dirname(path);
    return file_make_dir(folder, error) &&
           (access(folder, W_OK) == 0 ||
            error_set(error, ERROR_INPUT,
                      "cannot write the report in %s; choose a place with --out", folder));
}

gboolean results_write(const Results *results, const char *path, GError **error) {
    g_autoptr(json_t) report = results_json(results);
    g_autofree char *yaml = yaml_from_json(report);
    /* Such as /dev/null or a pipe, which must not be replaced and has nothing beside it. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        FILE *stream = fopen(path, "we");
        gboolean written = stream && fputs(yaml, stream) >= 0;
        return (stream && fclose(stream) == 0 && written) ||
               error_from_errno(error, "cannot write %s", path);
    }
    g_autofree char *folder = g_path_get_dirname(path);
    return file_make_dir(folder, error) && file_write(path, yaml, -1, error) &&
           write_beside(path, ".json", json_pretty(report), error) &&
           write_beside(path, ".xml", results_junit(results), error) &&
           write_beside(path, ".html", results_html(results), error);
}
