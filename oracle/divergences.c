#include "oracle/divergences.h"

#include "common/file.h"
#include "common/text.h"
#include "suite/release.h"

enum { LIST_MAX_BYTES = 1 << 20 };

#define TABLE "Known divergences"

static gboolean read_list(const char *path, json_t *list, GError **error) {
    g_autofree char *text = file_read_text(path, LIST_MAX_BYTES, error);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (int i = 0; lines[i]; i++) {
        if (!*g_strstrip(lines[i]) || *lines[i] == '#')
            continue;
        g_auto(GStrv) parts = g_strsplit(lines[i], " # ", 2);
        if (!parts[1] || !strchr(parts[0], '/') || !g_utf8_validate(lines[i], -1, NULL)) {
            error_set(error, ERROR_INPUT, "%s:%d: a divergence has an item and a reason", path,
                      i + 1);
            return error_hint(error, "such as: regress/regress-merge # the grammar is that of 19");
        }
        json_object_set_new(list, g_strchomp(parts[0]), json_text(g_strchug(parts[1])));
    }
    return text != NULL;
}

json_t *divergences_read(const char *lists, GError **error) {
    g_autoptr(json_t) all = json_object();
    for (int major = RELEASE_OLDEST; lists && major <= RELEASE_NEWEST; major++) {
        g_autofree char *key = g_strdup_printf("%d", major);
        g_autofree char *path = g_build_filename(lists, key, "divergences.txt", NULL);
        json_put(all, key, json_object());
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !read_list(path, json_at(all, key), error))
            return NULL;
    }
    return g_steal_pointer(&all);
}

static void apply_one(Results *results, const char *pattern, const char *reason) {
    g_autofree char *why = g_strconcat("a known divergence: ", reason, NULL);
    g_autofree char *printable = text_printable(why);
    int excused = 0, passed = 0;
    for (guint i = 0; i < results->tests->len; i++) {
        TestResult *test = results->tests->pdata[i];
        g_autofree char *name = g_strconcat(test->topic, "/", test->id, NULL);
        if (test->status == TEST_SKIPPED || !g_pattern_match_simple(pattern, name))
            continue;
        passed += test->status == TEST_PASSED;
        excused += test->status == TEST_FAILED;
        if (test->status == TEST_FAILED)
            *test =
                (TestResult){test->domain, test->topic, test->id, TEST_SKIPPED,
                             .reason = g_string_chunk_insert_const(results->strings, printable)};
    }
    if (passed && !excused)
        results_note(results, "%s passes: take it out of divergences.txt.", pattern);
    g_autofree char *count = g_strdup_printf("%d", excused);
    results_row(results, TABLE, STRV(pattern, count, reason));
    json_array_append_new(
        json_at(results->facts, "divergences"),
        json_pack("{ss ss si}", "item", pattern, "reason", reason, "failing", excused));
}

void divergences_apply(Oracle *oracle, const json_t *divergences) {
    g_autofree char *key = g_strdup_printf("%d", oracle->real ? oracle->real->major : 0);
    json_t *list = json_at(divergences, key), *reason = NULL;
    if (!json_object_size(list))
        return;
    results_row(oracle->results, TABLE, STRV("", "failing", "why"));
    json_put(oracle->results->facts, "divergences", json_array());
    const char *pattern = NULL;
    json_object_foreach (list, pattern, reason)
        apply_one(oracle->results, pattern, json_string_value(reason));
}
