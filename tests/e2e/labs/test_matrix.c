/* matrix, report and explore, on real clusters. */
#include "lab/run/stage.h"
#include "tests/support/testing.h"

/* Plain replication, where a short fault is enough: there are no timers to wait for. */
#define QUICK "--stack=postgres", "--cluster=sync-q-2", "--max-load=1000"

/* With the old primary still writing, the first election may fail and the takeover come late. */
#define HOLD "--hold=65s"

static void test_matrix(void) {
    const char *dir = testing_dir();
    const char *steps = "steps: [{wait: 1s}, {kill: {node: standby}}, {wait: 2s}, {heal: all}]\n";
    g_autofree char *wrong = g_strconcat(steps, "expect: {durability: violated}\n", NULL);
    g_autofree char *out = g_build_filename(dir, "my matrix", NULL);
    g_autoptr(json_t) matrix = testing_pglab_json(
        STRV("matrix", QUICK, "--scenario", testing_file(dir, "right.yaml", steps), "--scenario",
             testing_file(dir, "wrong.yaml", wrong), "--scenario=sync04-operator-trapped", "--out",
             out, "--json"),
        STATUS_FAILED);
    g_autofree char *totals = json_line(json_at(matrix, "totals"));
    g_assert_cmpstr(totals, ==,
                    "{\"runs\":2,\"as_expected\":1,\"unexpected\":1,\"inconclusive\":0,"
                    "\"missing\":0,\"violated_during_stall\":0,\"unsupported\":1}");
    const json_t *run = json_array_get(json_at(matrix, "runs"), 0);
    g_autofree char *page = g_build_filename(out, json_text_at(run, "page"), NULL);
    g_assert_true(g_file_test(page, G_FILE_TEST_IS_REGULAR));

    /* The run directories alone give the same, and with their matrix each counts once. */
    g_autofree char *runs = g_build_filename(out, "runs", NULL);
    g_autofree char *merged = g_build_filename(dir, "merged", NULL);
    for (const char *const *first = STRV(runs, out); *first; first++) {
        g_autoptr(json_t) again = testing_pglab_json(
            STRV("report", *first, runs, "--baseline", out, "--out", merged, "--json"),
            STATUS_FAILED);
        g_assert_cmpfloat(json_number_value(json_at(again, "totals.as_expected")), ==, 1);
        g_assert_cmpfloat(json_number_value(json_at(again, "baseline.compared")), ==, 2);
        g_assert_cmpuint(json_array_size(json_at(again, "baseline.regressions")), ==, 0);
    }
}

/* The pool boots its next lab when it reads "ready". */
static void test_stages(void) {
    const char *dir = testing_dir();
    const char *const *argv =
        STRV("sh", "-c", "exec \"$@\" 3>&1 >/dev/null", "sh", testing_binary(), "run",
             testing_file(dir, "idle.yaml", "steps: [{wait: 1s}]"), "--stack=postgres",
             "--cluster=single", "--progress-fd=3", "--results", dir);
    g_autofree char *out = process_output(&(ProcessSpec){.argv = argv}, SECONDS(300), NULL);
    g_assert_nonnull(out);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(out), "\n", -1);
    g_autoptr(Arena) arena = arena_new();
    g_assert_cmpuint(g_strv_length(lines), ==, 2);
    g_assert_true(g_file_test(stage_read(lines[0], arena).run_dir, G_FILE_TEST_IS_DIR));
    g_assert_cmpint(stage_read(lines[1], arena).stage, ==, RUN_STAGE_READY);
}

static void test_explore_finds_nothing(void) {
    const char *dir = testing_dir();
    const char *faults =
        testing_file(dir, "faults.yaml",
                     "faults: [{link: {between: [primary, standby], delay: 5ms}}]\n"
                     "moments: [[{heal: all}]]\nendings: [[{wait: 1s}]]\n");
    g_autoptr(json_t) record = testing_pglab_json(
        STRV("explore", QUICK, "--faults", faults, "--budget=1s", "--results", dir, "--json"),
        STATUS_OK);
    g_assert_cmpfloat(json_number_value(json_at(record, "totals.holds")), >=, 1);
    g_assert_cmpfloat(json_number_value(json_at(record, "totals.sequences")), >=, 1);
}

/* The planted manager promotes a standby, and leaves the old primary running. */
static void test_explore_confirms(void) {
    const char *dir = testing_dir();
    const char *faults =
        testing_file(dir, "faults.yaml",
                     "faults: [{partition: {isolate: [primary]}}]\n"
                     "moments: [[{wait: 1s}]]\nendings: [[{wait: {until: takeover}}]]\n");
    g_autoptr(json_t) record = testing_pglab_json(
        STRV("explore", "--stack=planted", "--faults", faults, "--accept=single_acker",
             "--budget=1s", "--jobs=1", "--seed=1", "--results", dir, "--json"),
        STATUS_FAILED);
    const json_t *finding = json_array_get(json_at(record, "findings"), 0);
    g_assert_cmpstr(json_text_at(record, "time"), ==, "skip");
    g_assert_cmpstr(json_text_at(finding, "invariant"), ==, "durability");
    g_assert_null(strstr(json_text_at(finding, "command"), "--time"));
    g_autoptr(json_t) witness = testing_pglab_json(
        STRV("check", json_text_at(finding, "witness.run_dir"), "--json"), STATUS_FAILED);
    g_assert_cmpstr(json_text_at(witness, "time"), ==, "real");
    g_assert_cmpstr(json_text_at(witness, "invariants.durability"), ==, "violated");
    g_autofree char *bundle = file_read_text(json_text_at(finding, "bundle"), G_MAXINT, NULL);
    for (const char *const *part = STRV("is promoted", "that will be erased", "| n", "postgres 1",
                                        "partition: {isolate: [primary]}");
         *part; part++)
        assert_contains(bundle, *part);
    g_assert_cmpfloat(json_number_value(json_at(record, "totals.messages")), >=, 5);
}

static void test_explore_finds_two_ackers(void) {
    const char *dir = testing_dir();
    const char *faults = testing_file(dir, "faults.yaml",
                                      "faults:\n  - pause: {node: primary, process: agent}\n"
                                      "  - link: {between: [primary, standbys], delay: 5ms}\n"
                                      "moments: [[{wait: 1s}]]\nendings: [[{wait: horizon}]]\n");
    g_autoptr(json_t) record =
        testing_pglab_json(STRV("explore", "--faults", faults, "--accept=durability",
                                "--stop-at=single_acker", "--repeat=1", HOLD, "--jobs=2",
                                "--max-load=1000", "--seed=1", "--results", dir, "--json"),
                           STATUS_FAILED);
    const json_t *finding = json_array_get(json_at(record, "findings"), 0);
    g_assert_cmpstr(json_text_at(finding, "text"), ==,
                    "pause: {node: primary, process: agent}; wait: horizon");
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("run", json_text_at(finding, "file"), HOLD, "--results", dir, "--json"), STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "invariants.single_acker"), ==, "violated");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_func("/labs/matrix", test_matrix);
    g_test_add_func("/real-time/labs/stages", test_stages);
    g_test_add_func("/labs/explore-finds-nothing", test_explore_finds_nothing);
    g_test_add_func("/real-time/labs/explore-confirms", test_explore_confirms);
    if (g_test_slow())
        g_test_add_func("/labs/explore-finds-two-ackers", test_explore_finds_two_ackers);
    return g_test_run();
}
