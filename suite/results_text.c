/* The report for a terminal. */
#include "suite/causes.h"

enum { MOST_LISTED = 25, MOST_CAUSES = 15 };

static void append_table(GString *out, const char *title, const json_t *rows) {
    size_t columns = json_array_size(json_array_get(rows, 0));
    g_autofree glong *widths = g_new0(glong, columns);
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (rows, i, row)
        for (size_t j = 0; j < MIN(columns, json_array_size(row)); j++)
            widths[j] =
                MAX(widths[j], g_utf8_strlen(json_string_value(json_array_get(row, j)), -1));
    g_string_append_printf(out, "\n%s\n", title);
    json_array_foreach (rows, i, row) {
        glong padding = 0;
        for (size_t j = 0; j < MIN(columns, json_array_size(row)); j++) {
            const char *cell = json_string_value(json_array_get(row, j));
            padding += 2;
            if (*cell) {
                g_string_append_printf(out, "%*s%s", (int)padding, "", cell);
                padding = 0;
            }
            padding += widths[j] - g_utf8_strlen(cell, -1);
        }
        g_string_append_c(out, '\n');
    }
}

static json_t *score(int passed, int total) {
    return total ? json_sprintf("%d/%d", passed, total) : json_string("");
}

static void append_scores(GString *out, const Results *results) {
    g_autoptr(GPtrArray) topics = results_by_topic(results);
    g_autoptr(json_t) rows = json_pack("[[ssss]]", "domain", "topic", "Core", "Optional");
    for (guint i = 0; i < topics->len; i++) {
        const TestResult *first = ((GPtrArray *)topics->pdata[i])->pdata[0];
        Tally tally = results_tally(results, first->domain, first->topic);
        json_array_append_new(rows, json_pack("[ssoo]", first->domain, first->topic,
                                              score(tally.core_passed, tally.core_total),
                                              score(tally.optional_passed, tally.optional_total)));
    }
    if (topics->len)
        append_table(out, "Scores", rows);
}

static void append_causes(GString *out, const Results *results, const char *title,
                          TestStatus status) {
    g_autoptr(GArray) causes = causes_find(results, status);
    if (causes->len)
        g_string_append_printf(out, "\n%s\n", title);
    int rest = 0;
    for (guint i = 0; i < causes->len; i++) {
        const Cause *cause = &g_array_index(causes, Cause, i);
        g_autofree char *example = cause_example(cause);
        if (i >= MOST_CAUSES)
            rest += cause->count;
        else if (cause->example->kind)
            g_string_append_printf(out, "%6d  %s\n          %s\n", cause->count, cause->name,
                                   example);
        else
            g_string_append_printf(out, "%6d  %s%s\n", cause->count,
                                   cause->count > 1 ? "such as " : "", example);
    }
    if (rest)
        g_string_append_printf(out, "%6d  for %u other reasons\n", rest, causes->len - MOST_CAUSES);
}

static void append_failures(GString *out, const Results *results, const char *title,
                            gboolean optional) {
    int count = 0;
    for (guint i = 0; i < results->tests->len; i++) {
        const TestResult *test = results->tests->pdata[i];
        if (test->status != TEST_FAILED || test->optional != optional)
            continue;
        if (count == 0)
            g_string_append_printf(out, "\n%s\n", title);
        if (++count > MOST_LISTED)
            continue;
        g_autofree char *reason = g_strdup(test->reason ? test->reason : "");
        g_string_append_printf(out, "  %s/%s: %s", test->topic, test->id,
                               g_strdelimit(reason, "\n\t", ' '));
        if (results_cause(test))
            g_string_append_printf(out, " [%s]", results_cause(test));
        g_string_append_c(out, '\n');
    }
    if (count > MOST_LISTED)
        g_string_append_printf(out, "  and %d more\n", count - MOST_LISTED);
}

static void append_list(GString *out, const char *title, const GPtrArray *lines) {
    if (lines->len)
        g_string_append_printf(out, "\n%s\n", title);
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(out, "  %s\n", (char *)lines->pdata[i]);
}

char *results_tables(const Results *results) {
    GString *out = g_string_new(NULL);
    const char *title = NULL;
    json_t *rows = NULL;
    json_object_foreach (results->tables, title, rows)
        append_table(out, title, rows);
    return g_string_free(out, FALSE);
}

char *results_text(const Results *results) {
    GString *out = g_string_new(NULL);
    g_autofree char *tables = results_tables(results);
    g_string_append_printf(out, "%s\n%s", results->title, tables);
    append_scores(out, results);
    append_causes(out, results, "Not scored", TEST_SKIPPED);
    append_failures(out, results, "Optional failures", TRUE);
    append_failures(out, results, "Core failures", FALSE);
    Tally tally = results_tally(results, NULL, NULL);
    if (tally.core_total + tally.optional_total - tally.core_passed - tally.optional_passed > 1)
        append_causes(out, results, "Failures by cause", TEST_FAILED);
    append_list(out, "Notes", results->notes);
    append_list(out, "COULD NOT RUN", results->not_run);
    g_autofree char *summary = results_summary(results);
    g_string_append_printf(out, "\n%s\n", summary);
    return g_string_free(out, FALSE);
}
