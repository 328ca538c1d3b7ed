/* The report as one page, with the diffs. */
#include "report/page.h"
#include "suite/causes.h"

static const char css[] = "meter { width: 120px; }\n"
                          "td meter { vertical-align: middle; }\n"
                          ".card > summary { overflow-wrap: anywhere; }\n";

static void add_list(GString *page, const char *prefix, const GPtrArray *lines) {
    for (guint i = 0; i < lines->len; i++)
        page_printf(page, "<p><b>%s</b> %s</p>\n", prefix, (char *)lines->pdata[i]);
}

static void add_score_tile(GString *page, const char *label, int passed, int total,
                           const char *short_tone) {
    g_autofree char *value = g_strdup_printf("%d / %d", passed, total);
    if (total)
        page_tile(page, passed == total ? "good" : short_tone, value, label);
}

static void add_count_tile(GString *page, const char *label, int count, const char *tone) {
    g_autofree char *value = g_strdup_printf("%d", count);
    page_tile(page, count ? tone : "", value, label);
}

static void add_verdict(GString *page, const Results *results) {
    ExitStatus status = results_status(results);
    g_autofree char *summary = results_summary(results);
    page_printf(page, "<div class=\"banner %s\"><h2>%s</h2>\n",
                status == STATUS_OK       ? "good"
                : status == STATUS_FAILED ? "bad"
                                          : "warn",
                summary);
    add_list(page, "Could not run", results->not_run);
    add_list(page, "Note:", results->notes);
    g_string_append(page, "</div>\n<div class=\"tiles\">\n");
    Tally tally = results_tally(results, NULL, NULL);
    add_score_tile(page, "Core", tally.core_passed, tally.core_total, "bad");
    add_score_tile(page, "Optional", tally.optional_passed, tally.optional_total, "warn");
    add_count_tile(page, "silent failures", tally.silent, "bad");
    add_count_tile(page, "not scored", tally.skipped, "muted");
    g_string_append(page, "</div>\n");
}

static void add_table(GString *page, const char *title, const json_t *rows) {
    page_printf(page, "<h2>%s</h2>\n<div class=\"scroll\"><table>\n", title);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_string_append(page, "<tr>");
        for (size_t j = 0; j < json_array_size(row); j++)
            page_printf(page, i ? "<td>%s</td>" : "<th>%s</th>",
                        json_string_value(json_array_get(row, j)));
        g_string_append(page, "</tr>\n");
    }
    g_string_append(page, "</table></div>\n");
}

static void add_test_badge(GString *page, const TestResult *test) {
    if (test->status == TEST_FAILED)
        page_badge(page, test->optional ? "warn" : "bad",
                   test->silent ? "silent failure" : "failed");
    else if (test->status == TEST_SKIPPED)
        page_badge(page, "muted", "not scored");
    else
        page_badge(page, "good", "passed");
}

static void add_causes(GString *page, const Results *results) {
    g_autoptr(GArray) causes = causes_find(results, TEST_FAILED);
    g_autoptr(json_t) rows = json_pack("[[sss]]", "tests", "cause", "example");
    for (guint i = 0; i < causes->len; i++) {
        const Cause *cause = &g_array_index(causes, Cause, i);
        g_autofree char *example = cause_example(cause);
        json_array_append_new(
            rows, json_pack("[oss]", json_sprintf("%d", cause->count), cause->name, example));
    }
    if (causes->len)
        add_table(page, "Failures by cause", rows);
}

static void add_failures(GString *page, const Results *results, gboolean optional) {
    int count = 0;
    for (guint i = 0; i < results->tests->len; i++) {
        const TestResult *test = results->tests->pdata[i];
        if (test->status != TEST_FAILED || test->optional != optional)
            continue;
        if (count++ == 0)
            page_printf(page, "<h2>%s failures</h2>\n", optional ? "Optional" : "Core");
        page_printf(page, "<details class=\"card\"%s><summary>", count <= 3 ? " open" : "");
        add_test_badge(page, test);
        page_printf(page, " <b>%s/%s</b> %s ", test->topic, test->id,
                    test->reason ? test->reason : "");
        if (results_cause(test))
            page_badge(page, "muted", results_cause(test));
        g_string_append(page, "</summary>\n");
        if (test->description)
            page_printf(page, "<p>%s</p>\n", test->description);
        if (test->diff)
            page_diff(page, test->diff);
        g_string_append(page, "</details>\n");
    }
}

static void add_topic(GString *page, const Results *results, const GPtrArray *tests) {
    const TestResult *first = tests->pdata[0];
    Tally tally = results_tally(results, first->domain, first->topic);
    int passed = tally.core_passed + tally.optional_passed;
    int total = tally.core_total + tally.optional_total;
    page_printf(page,
                "<details class=\"card\"><summary><meter value=\"%d\" max=\"%d\"></meter> "
                "<b>%s</b> <span class=\"%s\">%d of %d</span></summary>\n<table>\n",
                passed, total, first->topic, tally.core_passed < tally.core_total ? "bad" : "muted",
                passed, total);
    for (guint i = 0; i < tests->len; i++) {
        const TestResult *test = tests->pdata[i];
        const char *about = test->reason ? test->reason : test->description;
        g_string_append(page, "<tr><td>");
        add_test_badge(page, test);
        page_printf(page,
                    "</td><td>%s</td><td>%s</td><td>%s</td><td class=\"num\">%.0f ms</td></tr>\n",
                    test->id, test->optional ? "Optional" : "Core", about ? about : "",
                    (double)test->duration / 1000);
    }
    g_string_append(page, "</table></details>\n");
}

char *results_html(const Results *results) {
    GString *page = page_new(results->title, css);
    add_verdict(page, results);
    add_causes(page, results);
    add_failures(page, results, FALSE);
    add_failures(page, results, TRUE);
    g_autoptr(GPtrArray) topics = results_by_topic(results);
    const char *domain = NULL;
    for (guint i = 0; i < topics->len; i++) {
        const TestResult *first = ((GPtrArray *)topics->pdata[i])->pdata[0];
        if (g_strcmp0(domain, first->domain))
            page_printf(page, "<h2>%s</h2>\n", first->domain);
        domain = first->domain;
        add_topic(page, results, topics->pdata[i]);
    }
    const char *title = NULL;
    json_t *rows = NULL;
    json_object_foreach (results->tables, title, rows)
        add_table(page, title, rows);
    return page_finish(page);
}
