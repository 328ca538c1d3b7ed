/* Matrix files, tallies, baselines and their reports. */
#include <math.h>

#include "lab/matrix/baseline.h"
#include "lab/matrix/execute.h"
#include "lab/matrix/expand.h"
#include "lab/matrix/store.h"
#include "lab/matrix/tally.h"
#include "report/matrix.h"
#include "stacks/stack.h"
#include "tests/support/testing.h"

static Matrix *expand(const char *file, GError **error) {
    return matrix_expand(&(MatrixRequest){.file = file}, error);
}

static Cell *first_cell(const Matrix *matrix) {
    return matrix->cells->pdata[0];
}

static void test_shipped(void) {
    for (const Stack *const *stack = stack_table(); *stack; stack++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Matrix) matrix = expand((*stack)->name, &error);
        g_assert_no_error(error);
        g_assert_cmpstr(first_cell(matrix)->unsupported, ==, NULL);
    }
    g_autoptr(Matrix) on_kind = expand("patroni-kind", NULL);
    g_assert_cmpstr(first_cell(on_kind)->name.site, ==, "kind");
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
    g_autofree char *seeds =
        json_line(json_at(json_array_get(json_at(matrix, "cells"), 0), "seeds"));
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
        {"scenarios: [isolate-primary]\ntime: fast\n", "m.yaml:2: --time takes real or skip"},
        {"scenarios: [isolate-primary]\nsite: kind\ntime: skip\n",
         "can run: the site kind cannot skip"},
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
    g_autoptr(Matrix) whole = expand("patroni", NULL);
    tally_update(whole, NULL);
    for (int count = 1; count <= 7; count++) {
        g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (int first = count % 2, which = first; which < first + count; which++) {
            g_autoptr(json_t) document = matrix_to_json(whole);
            g_autoptr(Matrix) shard = matrix_from_json(document, "", NULL);
            g_autofree char *name = g_strdup_printf("%d/%d", which, count);
            g_assert_true(matrix_shard(shard, name, NULL));
            for (guint i = 0; i < shard->cells->len; i++) {
                ARRAY_EACH(const gint64, seed, ((Cell *)shard->cells->pdata[i])->seeds) {
                    g_assert_true(g_hash_table_add(taken, g_strdup_printf("%u %d", i, (int)*seed)));
                }
            }
        }
        g_assert_cmpint(g_hash_table_size(taken), ==, whole->totals.missing);
    }
    for (const char *const *bad = STRV("3/2", "1/0", "1", "a/b", "-1/2", ""); *bad; bad++)
        g_assert_false(matrix_shard(whole, *bad, NULL));
}

static void assert_edit_stops_resume(const MatrixRequest *request, const char *file) {
    const char *out = testing_dir();
    g_autoptr(Matrix) first = matrix_expand(request, NULL);
    g_assert_true(store_write(out, first, NULL, NULL));
    g_autoptr(Matrix) same = matrix_expand(request, NULL);
    g_assert_true(matrix_resume(out, same, NULL));

    g_autofree char *text = file_read_text(file, 1 << 20, NULL);
    g_autofree char *edited = g_strconcat(text, "\n# edited\n", NULL);
    g_assert_true(file_write(file, edited, -1, NULL));
    g_autoptr(Matrix) other = matrix_expand(request, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(matrix_resume(out, other, &error));
    assert_contains(error->message, "other cells, seeds or files");
}

static void test_resume_sees_files(void) {
    const char *dir = testing_dir();
    g_autofree char *server = file_read_text("stacks/described/servers/rupg.yaml", 1 << 20, NULL);
    g_autofree char *probes =
        file_read_text("tests/fuzz/seeds/probes/all-keys.yaml", 1 << 20, NULL);
    const char *server_file = testing_file(dir, "server.yaml", server);
    const char *probes_file = testing_file(dir, "probes.yaml", probes);
    MatrixRequest request = {
        .scenarios = STRV(testing_file(dir, "s.yaml", "steps: [{suite: {probes: probes.yaml}}]")),
        .stacks = STRV(server_file)};
    assert_edit_stops_resume(&request, server_file);
    assert_edit_stops_resume(&request, probes_file);
}

static void add_failover(Verdict *verdict, double at_s, gboolean after_heal) {
    ARRAY_ADD(Failover, verdict->failovers, .at_s = at_s, .after_heal = after_heal);
    verdict->takeover_s = at_s;
}

/* h holds, with a failover after `seconds`; v violates as expected, V unexpectedly, and i is
 * inconclusive. The rest hold too. In p no failover comes and nobody is down; in w they wait for
 * the heal, in W a failover follows that, and in n they are down for good. l loses `seconds` of
 * writes, and t has two primaries for as long. o is h by a release without the three answers. */
static Verdict *verdict_of(char letter, double seconds) {
    Verdict *verdict = verdict_new();
    if (letter == 'i') {
        verdict_add_doubt(verdict, DOUBT_INCOMPLETE, "<b>|\033[2J");
        verdict->status = STATUS_INCONCLUSIVE;
        return verdict;
    }
    verdict->records = 1;
    verdict->ruling = verdict->invariants[INVARIANT_DURABILITY].ruling =
        strchr("vV", letter) ? RULING_VIOLATED : RULING_HOLDS;
    verdict->status = letter == 'V' ? STATUS_FAILED : STATUS_OK;
    if (strchr("pwn", letter))
        ARRAY_ADD(Caveat, verdict->caveats, CAVEAT_NO_FAILOVER, "No failover came");
    else
        add_failover(verdict, strchr("lt", letter) ? 30 : seconds, letter == 'W');
    if (letter == 'o')
        return verdict;
    verdict->loss_window_s = letter == 'l' ? seconds : 0;
    verdict->two_primaries_s = letter == 't' ? seconds : 0;
    verdict->downtime.seconds = letter == 'p' ? 0 : strchr("lt", letter) ? 30 : seconds;
    verdict->downtime.ended_by = letter == 'p'          ? ENDED_BY_NONE
                                 : letter == 'n'        ? ENDED_BY_NEVER
                                 : strchr("wW", letter) ? ENDED_BY_HEAL
                                                        : ENDED_BY_FAILOVER;
    return verdict;
}

/* A cell with a run for each letter, or none for a '-'. Their seconds rise by one. */
static Matrix *matrix_of(const char *scenario, const char *letters, double seconds) {
    Matrix *matrix = matrix_new(scenario);
    Cell *cell = matrix_cell(matrix, &(CellName){scenario, "s", "local", "c", ""});
    for (int i = 0; letters[i]; i++) {
        ARRAY_ADD(gint64, cell->seeds, i);
        if (letters[i] == '-')
            continue;
        Verdict *verdict = arena_take(matrix->arena, verdict_of(letters[i], seconds + i),
                                      (GDestroyNotify)verdict_free);
        verdict->seed = i;
        matrix_add_run(matrix, cell, &(MatrixRun){.verdict = verdict, .load = NAN});
    }
    tally_update(matrix, NULL);
    return matrix;
}

static void test_tally(void) {
    static const struct {
        const char *letters, *row;
        ExitStatus status;
    } cases[] = {
        {"hhh", "| 3 of 3 | 0 | 0 | 0 | 31 (30-32) | failover | 31 (30-32) | none |", STATUS_OK},
        {"vvhv", "| 32 (30-33) | durability 3 of 4 |", STATUS_OK},
        {"ww", "| ≥30 (≥30-31) | heal | - |", STATUS_OK},
        {"hw", "| 30 in 1 of 2, ≥31 in 1 of 2 | failover 1 of 2, heal 1 of 2 |", STATUS_OK},
        {"hpp", "no_failover in 2 of 3. No failover came", STATUS_OK},
        {"o", "| 1 of 1 | unknown | 0 | unknown | unknown | unknown | 30 |", STATUS_OK},
        {"hVi", "| 1 of 3, 1 unexpected, 1 inconclusive |", STATUS_FAILED},
        {"hi", "| 1 of 2, 1 inconclusive | 0 | 0 | 0 | 30 |", STATUS_INCONCLUSIVE},
        {"h-", "| 1 of 2, 1 missing |", STATUS_INCONCLUSIVE},
        {"i", "| 0 of 1, 1 inconclusive | - |", STATUS_INCONCLUSIVE},
        {"", "| - |", STATUS_INCONCLUSIVE},
    };
    static const char *const first_words[] = {"PASSED", "FAILED", NULL, "INCONCLUSIVE"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Matrix) matrix = matrix_of("a", cases[i].letters, 30);
        g_autofree char *markdown = matrix_markdown(matrix);
        g_autofree char *text = matrix_text(matrix);
        assert_contains(markdown, cases[i].row);
        g_assert_cmpint(matrix->status, ==, cases[i].status);
        g_assert_true(g_str_has_prefix(text, first_words[cases[i].status]));
    }
    g_autoptr(Matrix) mixed = matrix_of("a", "wVi-", 30);
    g_autofree char *xml = matrix_junit(mixed);
    assert_contains(xml, "tests=\"4\" failures=\"1\" errors=\"2\"");
    assert_contains(xml, "Down: 30.0 s or more");
    assert_contains(xml, "Caveat no_failover");
}

static void test_baseline(void) {
    static const struct {
        const char *before, *now;
        double seconds;
        const char *regression, *note;
    } cases[] = {
        {"hhh", "hhh", 36, NULL, NULL},
        {"vvv", "hhh", 10, NULL, NULL},
        {"h", "v", 30, "durability is violated in 1 of 1 runs, against 0 of 1", NULL},
        {"hhh", "hvh", 30, NULL, "too few runs to tell"},
        {"hhhhhhhhhv", "vvvvvvhhhh", 30, "6 of 10 runs, against 1 of 10", NULL},
        {"hhhhhhhhhv", "vvvvvhhhhh", 30, NULL, "too few runs to tell"},
        {"hhh", "hhh", 50, "seconds to the takeover rose from 31 to 51", NULL},
        {"hhh", "hhh", 50, "seconds of downtime rose from 31 to 51", NULL},
        {"h", "l", 9, "seconds of lost writes rose from 0 to 9", NULL},
        {"h", "t", 9, "seconds with two primaries rose from 0 to 9", NULL},
        {"ii", "hh", 30, NULL, "the baseline has no verdict"},
        {"h", "p", 30, "no failover came in 1 of 1 runs, against 0 of 1", NULL},
        {"h", "W", 10, "no failover came", NULL},
        {"hhh", "hph", 30, NULL, "no failover came in 1 of 3"},
        {"p", "w", 3, "down for as long as the fault lasted", NULL},
        {"w", "n", 3, "down to the end", NULL},
        /* A lower bound says how long the fault was held. */
        {"w", "w", 300, NULL, NULL},
        {"W", "W", 300, NULL, NULL},
        {"w", "h", 60, NULL, NULL},
        /* What is unknown is no regression, but what both know is. */
        {"o", "l", 9, NULL, "unknown in the baseline"},
        {"h", "o", 30, NULL, "unknown here"},
        {"o", "p", 30, "there is no takeover_s in 1 of 1", "unknown in the baseline"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Matrix) before = matrix_of("a", cases[i].before, 30);
        g_autoptr(Matrix) now = matrix_of("a", cases[i].now, cases[i].seconds);
        tally_update(now, before);
        g_autoptr(json_t) document = matrix_to_json(now);
        g_autofree char *regressions = json_line(json_at(document, "baseline.regressions"));
        g_autofree char *notes = json_line(json_at(document, "baseline.notes"));
        assert_contains(regressions, cases[i].regression ?: "[]");
        assert_contains(notes, cases[i].note ?: "[]");
        g_assert_cmpint(now->status, ==, cases[i].regression ? STATUS_FAILED : STATUS_OK);
    }
}

static void test_baseline_matching(void) {
    g_autoptr(Matrix) before = matrix_of("a", "hh", 30);
    g_autoptr(Matrix) other = matrix_of("b", "hh", 30);
    g_autoptr(Matrix) upgraded = matrix_of("a", "vv", 30);
    g_assert_false(baseline_check(other, before, NULL));
    first_cell(upgraded)->name.variant = "patroni=5.0.0";
    tally_update(upgraded, before);
    g_assert_cmpint(upgraded->status, ==, STATUS_FAILED);

    g_autoptr(Matrix) lost = matrix_of("a", "", 30);
    first_cell(lost)->unsupported = "no";
    first_cell(lost)->name.config = "";
    tally_update(lost, before);
    g_assert_cmpint(lost->status, ==, STATUS_FAILED);
}

/* Also where another variant is as much alike. */
static void test_baseline_in_other_time(void) {
    g_autoptr(Matrix) before = matrix_of("a", "h", 30);
    matrix_cell(before, &(CellName){"a", "s", "local", "c", "ttl=40"});
    g_autoptr(Matrix) skipping = matrix_of("a", "v", 30);
    first_cell(skipping)->name.variant = "time=skip";
    ((MatrixRun *)skipping->runs->pdata[0])->verdict->time = LAB_TIME_SKIP;
    tally_update(skipping, before);
    g_autofree char *text = matrix_text(skipping);
    assert_contains(text, "1 regression");
    assert_contains(text, "it skipped idle time, and the baseline was in real time");
}

static void test_text_stays_text(void) {
    g_autoptr(Matrix) matrix = matrix_of("<b>|\033[2J\n[x](y)", "hi", 30);
    ((MatrixRun *)matrix->runs->pdata[0])->page = "a b:\"c/report.html";
    char *(*const forms[])(const Matrix *) = {matrix_html, matrix_markdown, matrix_junit};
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
    g_test_add_func("/matrix/resume-sees-files", test_resume_sees_files);
    g_test_add_func("/matrix/tally", test_tally);
    g_test_add_func("/matrix/baseline", test_baseline);
    g_test_add_func("/matrix/baseline-matching", test_baseline_matching);
    g_test_add_func("/matrix/baseline-in-other-time", test_baseline_in_other_time);
    g_test_add_func("/matrix/text-stays-text", test_text_stays_text);
    return g_test_run();
}
