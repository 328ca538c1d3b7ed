/* Matrix files, tallies, baselines and their reports. */
#include "lab/matrix/baseline.h"
#include "lab/matrix/sheet.h"
#include "lab/matrix/tally.h"
#include "report/matrix.h"
#include "report/run/facts.h"
#include "stacks/stack.h"
#include "tests/support/testing.h"

static json_t *expand(const char *file, GError **error) {
    g_autoptr(json_t) flags = json_object();
    return sheet_expand(&(Sheet){.file = file, .flags = flags}, error);
}

static json_t *cell_at(const json_t *matrix, size_t index) {
    return json_array_get(json_at(matrix, "cells"), index);
}

static void test_shipped(void) {
    for (const Stack *const *stack = stack_table; *stack; stack++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) matrix = expand((*stack)->name, &error);
        g_assert_no_error(error);
        g_assert_cmpstr(json_text_at(cell_at(matrix, 0), "unsupported"), ==, NULL);
    }
    g_autoptr(json_t) on_kind = expand("patroni-kind", NULL);
    g_assert_cmpstr(json_text_at(cell_at(on_kind, 0), "site"), ==, "kind");
}

static void test_file(void) {
    g_autofree char *dir = g_build_filename(testing_dir(), "my matrices é", NULL);
    g_assert_true(file_make_dir(dir, NULL));
    testing_file(dir, "own.yaml", "steps: [{kill: {node: primary}}]\n");
    const char *file = testing_file(dir, "m.yaml",
                                    "\xef\xbb\xbfstacks: patroni\r\nrepeat: 2\r\nseed: 7\r\n\r\n"
                                    "grids:\r\n"
                                    "  - scenarios: [own.yaml, sync04-operator-trapped]\r\n"
                                    "  - scenarios: [async01-baseline]\r\n"
                                    "    repeat: 3\r\n"
                                    "    hold: 20s\r\n"
                                    "    configs:\r\n"
                                    "      - sync-q-3\r\n"
                                    "      - {name: quick, set: {ttl: 25, loop_wait: 5}}\r\n"
                                    "      - {set: {ttl: 40}}\r\n");
    g_auto(ProcessResult) result = testing_pglab(STRV("matrix", file, "--dry-run"));
    g_assert_cmpstr(result.out, ==,
                    "   2  own on patroni, async-3\n"
                    "   0  sync04-operator-trapped on patroni: cannot run: the scenario "
                    "sync04-operator-trapped is not for the stack patroni\n"
                    "   3  async01-baseline on patroni, sync-q-3 hold=20s\n"
                    "   3  async01-baseline on patroni, quick hold=20s\n"
                    "   3  async01-baseline on patroni, async-3 hold=20s ttl=40\n"
                    "  11  runs in all\n");
    g_autoptr(json_t) matrix = testing_pglab_json(
        STRV("matrix", file, "--dry-run", "--json", "--repeat=1", "--scenario=sync01-asym-3"), 0);
    g_autofree char *seeds = json_line(json_at(cell_at(matrix, 0), "seeds"));
    g_assert_cmpstr(seeds, ==, "[7]");
}

static void test_refusals(void) {
    static const char *const cases[][2] = {
        {"scenarios:\n- async01-baseline\n- sync01-asym\n", "m.yaml:3: unknown scenario"},
        {"scenarios: [isolate-primary]\nstacks:\n- patroni\n- patrony\n",
         "m.yaml:4: unknown stack"},
        {"scenarios: [isolate-primary]\nconfigs:\n- async-3\n- async3\n",
         "m.yaml:4: unknown cluster"},
        {"scenarios: [isolate-primary]\nroute: haprox\n", "m.yaml:2: unknown route"},
        /* Also where the only cell that has the name could not run anyway. */
        {"grids:\n- scenarios: [isolate-primary]\n- scenarios: [sync04-operator-trapped]\n"
         "  stacks: [patroni]\n  configs: [async3]\n",
         "m.yaml:5: unknown cluster"},
        {"scenario: [isolate-primary]\n", "did you mean 'scenarios'"},
        {"stacks: [patroni]\n", "the matrix has no scenarios"},
        {"scenarios: []\n", "m.yaml:1: the matrix has no scenarios"},
        {"scenarios: [isolate-primary]\nrepeat: 0\n", "m.yaml:2: expected a whole number"},
        {"scenarios: [isolate-primary, sync03-2node]\nrepeat: 4000\n", "over 5000 runs"},
        {"scenarios: [isolate-primary]\nconfigs:\n- {name: a}\n- {name: a, set: {ttl: 40}}\n",
         "two different cells"},
        {"scenarios: [sync04-operator-trapped]\nstacks: [patroni]\n", "no cell of the matrix can"},
    };
    const char *dir = testing_dir();
    g_autofree char *results = g_build_filename(dir, "results", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(ProcessResult) result = testing_pglab(
            STRV("matrix", testing_file(dir, "m.yaml", cases[i][0]), "--results", results));
        assert_contains(result.err, cases[i][1]);
        g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    }
    g_assert_false(g_file_test(results, G_FILE_TEST_EXISTS));
}

static void test_shards_cover_once(void) {
    g_autoptr(json_t) whole = expand("patroni", NULL);
    tally_update(whole);
    for (int count = 1; count <= 7; count++) {
        g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (int first = count % 2, which = first; which < first + count; which++) {
            g_autoptr(json_t) shard = json_deep_copy(whole);
            g_autofree char *name = g_strdup_printf("%d/%d", which, count);
            g_assert_true(sheet_shard(shard, name, NULL));
            for (size_t i = 0; cell_at(shard, i); i++) {
                const json_t *seeds = json_at(cell_at(shard, i), "seeds");
                for (size_t j = 0; j < json_array_size(seeds); j++)
                    g_assert_true(g_hash_table_add(
                        taken,
                        g_strdup_printf("%zu %g", i, json_number_value(json_array_get(seeds, j)))));
            }
        }
        g_assert_cmpfloat(g_hash_table_size(taken), ==, facts_number(whole, "totals.missing"));
    }
    for (const char *const *bad = STRV("3/2", "1/0", "1", "a/b", "-1/2", ""); *bad; bad++)
        g_assert_false(sheet_shard(whole, *bad, NULL));
}

/* A cell with a run for each letter: h holds, v violates as expected, V unexpectedly, i is
 * inconclusive and - is missing. Takeovers rise by a second from `takeover`. */
static json_t *matrix_of(const char *scenario, const char *letters, double takeover) {
    json_t *matrix = tally_new(scenario);
    json_t *cell = json_pack("{s:s, s:s, s:s, s:s, s:s, s:[]}", "scenario", scenario, "stack", "s",
                             "site", "local", "config", "c", "variant", "", "seeds");
    json_array_append_new(json_at(matrix, "cells"), cell);
    for (int i = 0; letters[i]; i++) {
        gboolean violated = g_ascii_tolower(letters[i]) == 'v';
        json_array_append_new(json_at(cell, "seeds"), json_integer(i));
        if (letters[i] == '-')
            continue;
        json_array_append_new(json_at(matrix, "runs"),
                              json_pack("{s:o, s:i, s:s, s:[s*], s:[s*], s:i, s:f}", "cell",
                                        tally_identity(cell), "seed", i, "verdict",
                                        letters[i] == 'i' ? "inconclusive"
                                        : violated        ? "violated"
                                                          : "holds",
                                        "violations", violated ? "durability" : NULL, "reasons",
                                        letters[i] == 'i' ? scenario : NULL, "exit",
                                        letters[i] == 'i' ? 3 : letters[i] == 'V', "takeover_s",
                                        takeover + i));
    }
    tally_update(matrix);
    return matrix;
}

static void test_tally(void) {
    static const struct {
        const char *letters, *row;
        ExitStatus status;
    } cases[] = {
        {"hhh", "| 3 of 3 | none | - | - | 31 (30-32) |", STATUS_OK},
        {"vvhv", "| 4 of 4 | durability 3 of 4 | - | - | 32 (30-33) |", STATUS_OK},
        {"hVi", "| 1 of 3, 1 unexpected, 1 inconclusive | durability 1 of 2 |", STATUS_FAILED},
        {"hi", "| 1 of 2, 1 inconclusive | none | - | - | 30 |", STATUS_INCONCLUSIVE},
        {"h-", "| 1 of 2, 1 missing |", STATUS_INCONCLUSIVE},
        {"i", "| 0 of 1, 1 inconclusive | - |", STATUS_INCONCLUSIVE},
        {"", "| - |", STATUS_INCONCLUSIVE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) matrix = matrix_of("a", cases[i].letters, 30);
        g_autofree char *markdown = matrix_markdown(matrix);
        assert_contains(markdown, cases[i].row);
        g_assert_cmpint(tally_status(matrix), ==, cases[i].status);
    }
    g_autoptr(json_t) mixed = matrix_of("a", "hVi-", 30);
    g_autofree char *xml = matrix_junit(mixed);
    assert_contains(xml, "tests=\"4\" failures=\"1\" errors=\"2\"");
}

static void test_baseline(void) {
    static const struct {
        const char *before, *now;
        double takeover;
        const char *regression, *note;
    } cases[] = {
        {"hhh", "hhh", 36, NULL, NULL},
        {"vvv", "hhh", 10, NULL, NULL},
        {"h", "v", 30, "durability is violated in 1 of 1 runs, against 0 of 1", NULL},
        {"hhh", "hvh", 30, NULL, "too few runs to tell"},
        {"hhhhhhhhhv", "vvvvvvhhhh", 30, "6 of 10 runs, against 1 of 10", NULL},
        {"hhhhhhhhhv", "vvvvvhhhhh", 30, NULL, "too few runs to tell"},
        {"hhh", "hhh", 50, "seconds to the takeover rose from 31 to 51", NULL},
        {"ii", "hh", 30, NULL, "the baseline has no verdict"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) before = matrix_of("a", cases[i].before, 30);
        g_autoptr(json_t) now = matrix_of("a", cases[i].now, cases[i].takeover);
        baseline_compare(now, before);
        g_autofree char *regressions = json_line(json_at(now, "baseline.regressions"));
        g_autofree char *notes = json_line(json_at(now, "baseline.notes"));
        assert_contains(regressions, cases[i].regression ?: "[]");
        assert_contains(notes, cases[i].note ?: "[]");
        g_assert_cmpint(tally_status(now), ==, cases[i].regression ? STATUS_FAILED : STATUS_OK);
    }
}

static void test_baseline_matching(void) {
    g_autoptr(json_t) before = matrix_of("a", "hh", 30);
    g_autoptr(json_t) other = matrix_of("b", "hh", 30);
    g_autoptr(json_t) upgraded = matrix_of("a", "vv", 30);
    g_assert_false(baseline_check(other, before, NULL));
    json_object_set_new(cell_at(upgraded, 0), "variant", json_string("patroni=5.0.0"));
    baseline_compare(upgraded, before);
    g_assert_cmpint(tally_status(upgraded), ==, STATUS_FAILED);

    g_autoptr(json_t) lost = matrix_of("a", "", 30);
    json_object_update_new(cell_at(lost, 0),
                           json_pack("{s:s, s:s}", "unsupported", "no", "config", ""));
    baseline_compare(lost, before);
    g_assert_cmpint(tally_status(lost), ==, STATUS_FAILED);
}

static void test_text_stays_text(void) {
    g_autoptr(json_t) matrix = matrix_of("<b>|\033[2J\n[x](y)", "hi", 30);
    json_object_set_new(json_array_get(json_at(matrix, "runs"), 0), "page",
                        json_string("a b:\"c/report.html"));
    char *(*const forms[])(const json_t *) = {matrix_html, matrix_markdown, matrix_junit};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *text = forms[i](matrix);
        g_assert_null(strstr(text, "<b>|"));
        g_assert_null(strchr(text, '\033'));
    }
    g_autofree char *html = matrix_html(matrix);
    g_autofree char *markdown = matrix_markdown(matrix);
    g_autofree char *plain = matrix_text(matrix);
    assert_contains(html, "href=\"./a%20b%3A%22c/report.html\"");
    assert_contains(markdown, "\\<b\\>\\|");
    assert_contains(markdown, " \\[x\\](y)");
    g_assert_null(strchr(plain, '\033'));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/matrix/shipped", test_shipped);
    g_test_add_func("/matrix/file", test_file);
    g_test_add_func("/matrix/refusals", test_refusals);
    g_test_add_func("/matrix/shards-cover-once", test_shards_cover_once);
    g_test_add_func("/matrix/tally", test_tally);
    g_test_add_func("/matrix/baseline", test_baseline);
    g_test_add_func("/matrix/baseline-matching", test_baseline_matching);
    g_test_add_func("/matrix/text-stays-text", test_text_stays_text);
    return g_test_run();
}
