#include "suite/results.h"

#include "common/progress.h"
#include "common/text.h"
#include "suite/target.h"

Results *results_new(const char *title) {
    Results *results = g_new(Results, 1);
    *results = (Results){.title = g_strdup(title),
                         .tests = g_ptr_array_new_with_free_func(g_free),
                         .asked = g_ptr_array_new_with_free_func(g_free),
                         .notes = g_ptr_array_new(),
                         .not_run = g_ptr_array_new(),
                         .facts = json_object(),
                         .tables = json_object(),
                         .started = clock_now(),
                         .strings = g_string_chunk_new(4096)};
    return results;
}

void results_free(Results *results) {
    g_free(results->title);
    g_ptr_array_unref(results->tests);
    g_ptr_array_unref(results->asked);
    g_ptr_array_unref(results->notes);
    g_ptr_array_unref(results->not_run);
    json_decref(results->facts);
    json_decref(results->tables);
    g_string_chunk_free(results->strings);
    g_free(results);
}

/* Equal texts get the same pointer. */
static char *keep_name(Results *results, const char *text) {
    g_autofree char *printable = text ? text_printable(text) : NULL;
    return text ? g_string_chunk_insert_const(results->strings, printable) : NULL;
}

static char *keep(Results *results, const char *text) {
    g_autofree char *redacted = text ? target_redact(text) : NULL;
    return keep_name(results, redacted);
}

static TestResult *copy_test(Results *results, const TestResult *test) {
    TestResult *copy = g_memdup2(test, sizeof *test);
    copy->domain = keep_name(results, test->domain);
    copy->topic = keep_name(results, test->topic);
    copy->id = keep_name(results, test->id);
    copy->description = keep_name(results, test->description);
    copy->sql_state = keep_name(results, test->sql_state);
    copy->reason = keep(results, test->reason);
    copy->diff = keep(results, test->diff);
    copy->kind = keep(results, test->kind);
    return copy;
}

void results_add(Results *results, const TestResult *test) {
    static const char *const words[] = {"ok  ", "FAIL", "skip"};
    TestResult *copy = copy_test(results, test);
    g_ptr_array_add(results->tests, copy);
    if (results->verbose)
        progress_say("%s %s/%s (%.0f ms) %s", words[copy->status], copy->topic, copy->id,
                     (double)copy->duration / 1000, copy->reason ? copy->reason : "");
}

void results_skip(Results *results, TestResult test, const char *why) {
    test.status = TEST_SKIPPED;
    test.reason = why;
    results_add(results, &test);
}

void results_ask(Results *results, const TestResult *test) {
    g_ptr_array_add(results->asked, copy_test(results, test));
}

void results_settle(Results *results, const char *why) {
    g_autoptr(GHashTable) judged = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < results->tests->len; i++)
        g_hash_table_add(judged, (char *)((TestResult *)results->tests->pdata[i])->id);
    for (guint i = 0; i < results->asked->len; i++) {
        TestResult test = *(TestResult *)results->asked->pdata[i];
        test.status = TEST_SKIPPED;
        test.reason = why;
        if (!g_hash_table_contains(judged, test.id))
            results_add(results, &test);
    }
    g_ptr_array_set_size(results->asked, 0);
}

void results_note(Results *results, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    char *note = keep(results, text);
    if (!g_ptr_array_find(results->notes, note, NULL)) {
        g_ptr_array_add(results->notes, note);
        progress_say("note: %s", note);
    }
}

void results_not_run(Results *results, const char *what, const char *why) {
    g_autofree char *text = g_strdup_printf("%s: %s", what, why);
    char *kept = keep(results, text);
    if (g_ptr_array_find(results->not_run, kept, NULL))
        return;
    g_ptr_array_add(results->not_run, kept);
    progress_say("COULD NOT RUN %s", kept);
}

void results_row(Results *results, const char *table, const char *const *cells) {
    if (!json_object_get(results->tables, table))
        json_object_set_new(results->tables, table, json_array());
    json_t *row = json_array();
    for (; *cells; cells++)
        json_array_append_new(row, json_string(keep(results, *cells)));
    json_array_append_new(json_object_get(results->tables, table), row);
}

Tally results_tally(const Results *results, const char *domain, const char *topic) {
    Tally tally = {0};
    for (guint i = 0; i < results->tests->len; i++) {
        const TestResult *test = results->tests->pdata[i];
        if ((domain && !g_str_equal(domain, test->domain)) ||
            (topic && !g_str_equal(topic, test->topic)))
            continue;
        tally.skipped += test->status == TEST_SKIPPED;
        tally.silent += test->silent;
        *(test->optional ? &tally.optional_total : &tally.core_total) +=
            test->status != TEST_SKIPPED;
        *(test->optional ? &tally.optional_passed : &tally.core_passed) +=
            test->status == TEST_PASSED;
    }
    return tally;
}

ExitStatus results_status(const Results *results) {
    Tally tally = results_tally(results, NULL, NULL);
    if (tally.core_passed < tally.core_total)
        return STATUS_FAILED;
    return results->not_run->len || !(tally.core_total + tally.optional_total) ? STATUS_INCONCLUSIVE
                                                                               : STATUS_OK;
}

char *results_summary(const Results *results) {
    ExitStatus status = results_status(results);
    Tally tally = results_tally(results, NULL, NULL);
    GString *line = g_string_new(status == STATUS_OK       ? "PASSED"
                                 : status == STATUS_FAILED ? "FAILED"
                                                           : "INCONCLUSIVE");
    g_string_append_printf(line, ": Core %d of %d", tally.core_passed, tally.core_total);
    if (tally.optional_total)
        g_string_append_printf(line, ", Optional %d of %d", tally.optional_passed,
                               tally.optional_total);
    if (tally.silent)
        g_string_append_printf(line, ", %d silent", tally.silent);
    if (tally.skipped)
        g_string_append_printf(line, ", %d not scored", tally.skipped);
    if (results->not_run->len)
        g_string_append(line, ", and not everything could run");
    return g_string_free(line, FALSE);
}

static int compare_places(const TestResult *a, const TestResult *b) {
    int order = strcmp(a->domain, b->domain);
    return order ? order : strcmp(a->topic, b->topic);
}

static int compare_tests(gconstpointer left, gconstpointer right) {
    const TestResult *a = *(TestResult *const *)left;
    const TestResult *b = *(TestResult *const *)right;
    int order = compare_places(a, b);
    return order ? order : strcmp(a->id, b->id);
}

GPtrArray *results_by_topic(const Results *results) {
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, results->tests, NULL, NULL);
    g_ptr_array_sort(sorted, compare_tests);
    GPtrArray *topics = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < sorted->len; i++) {
        if (i == 0 || compare_places(sorted->pdata[i - 1], sorted->pdata[i]))
            g_ptr_array_add(topics, g_ptr_array_new());
        g_ptr_array_add(topics->pdata[topics->len - 1], sorted->pdata[i]);
    }
    return topics;
}

const char *results_cause(const TestResult *test) {
    if (test->status != TEST_FAILED || !test->sql_state)
        return NULL;
    if (g_str_equal(test->sql_state, "42501"))
        return "permission denied";
    if (g_str_equal(test->sql_state, "55000"))
        return "not configured";
    return g_strv_contains(STRV("0A000", "42601", "42704", "42883"), test->sql_state)
               ? "not supported"
               : NULL;
}
