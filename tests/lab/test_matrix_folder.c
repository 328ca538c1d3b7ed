/* A matrix folder that the first release wrote opens whole. */
#include "lab/matrix/compare.h"
#include "report/matrix.h"
#include "tests/support/testing.h"

#define RELEASED "tests/checker/matrix-1"
#define SECOND_RUN "runs/short-postgres-20270102-125518"

static char *copy_of_released(void) {
    char *folder = g_build_filename(testing_dir(), "copy", NULL);
    g_autofree char *out = process_output(
        &(ProcessSpec){.argv = STRV("cp", "-R", RELEASED, folder)}, SECONDS(60), NULL);
    g_assert_nonnull(out);
    return folder;
}

static void remove_from(const char *folder, const char *part) {
    g_autofree char *path = g_build_filename(folder, part, NULL);
    file_remove_tree(path);
}

static const CellTally *tally_of(const Matrix *matrix) {
    g_assert_cmpuint(matrix->cells->len, ==, 1);
    return &((const Cell *)matrix->cells->pdata[0])->tally;
}

static void test_figures_from_runs(void) {
    g_autoptr(Matrix) matrix = compare_merge(STRV(RELEASED, RELEASED "/runs"), NULL);
    const CellTally *tally = tally_of(matrix);
    g_assert_cmpint(matrix->status, ==, STATUS_OK);
    g_assert_cmpint(tally->counts.as_expected, ==, 2);
    g_assert_cmpint(tally->measures[MEASURE_LONGEST_GAP].n, ==, 2);
    g_assert_cmpint(tally->measures[MEASURE_LOSS_WINDOW].n, ==, 2);
    g_assert_cmpint(tally->ended_by[ENDED_BY_HEAL], ==, tally->answered);
    g_assert_cmpfloat_with_epsilon(tally->measures[MEASURE_DOWNTIME_BOUND].median, 2.3, 0.2);
    MATRIX_EACH(const MatrixRun, run, matrix->runs) {
        g_assert_true(run_has_answers(run->verdict));
    }
}

static void test_figures_unknown(void) {
    g_autofree char *bare = copy_of_released();
    remove_from(bare, "runs");
    const char *out = testing_dir();
    g_autoptr(json_t) document = testing_pglab_json(
        STRV("report", bare, "--baseline", RELEASED, "--out", out, "--json"), STATUS_OK);
    const json_t *cell = json_array_get(json_at(document, "cells"), 0);
    g_assert_cmpint(json_integer_value(json_at(cell, "as_expected")), ==, 2);
    g_assert_cmpfloat(json_number_value(json_at(cell, "measures.longest_gap_s.max")), ==, 2.3);
    g_assert_null(json_at(cell, "measures.loss_window_s"));
    g_assert_cmpuint(json_object_size(json_at(cell, "ended_by")), ==, 0);
    g_assert_null(json_at(json_array_get(json_at(document, "runs"), 0), "downtime"));

    g_auto(ProcessResult) gated =
        testing_pglab(STRV("report", RELEASED, "--baseline", bare, "--out", out));
    assert_contains(gated.out, "No regression in 1 cell");
    assert_contains(gated.out, "unknown in the baseline");
    g_assert_cmpint(gated.status, ==, STATUS_OK);
}

static void test_trimmed_run_keeps_verdict(void) {
    g_autofree char *folder = copy_of_released();
    remove_from(folder, SECOND_RUN "/history");
    g_autoptr(Matrix) matrix = compare_merge(STRV(folder), NULL);
    g_assert_cmpint(matrix->status, ==, STATUS_OK);
    g_assert_false(run_has_answers(((MatrixRun *)matrix->runs->pdata[1])->verdict));
}

/* Both report.json and matrix.json say that the run holds. */
static void test_judged_afresh(void) {
    g_autofree char *folder = copy_of_released();
    g_autofree char *runs = g_build_filename(folder, "runs", NULL);
    for (const char *const *name = STRV("final_ids.txt", "final/n1.txt"); *name; name++) {
        g_autofree char *path = g_build_filename(folder, SECOND_RUN, *name, NULL);
        g_autofree char *text = file_read_text(path, 1 << 20, NULL);
        g_autoptr(GString) rows = g_string_new(text);
        g_assert_cmpuint(g_string_replace(rows, "probe-n1-1\n", "probe-n1-99\n", 1), ==, 1);
        g_assert_true(file_write(path, rows->str, -1, NULL));
    }
    for (const char *const *path = STRV(folder, runs); *path; path++) {
        g_autoptr(Matrix) matrix = compare_merge(STRV(*path), NULL);
        g_assert_cmpint(tally_of(matrix)->violations[INVARIANT_DURABILITY], ==, 1);
        g_assert_cmpint(matrix->status, ==, STATUS_FAILED);
    }
}

static void test_resume(void) {
    g_autofree char *folder = copy_of_released();
    for (int round = 0; round < 2; round++) {
        g_auto(ProcessResult) result =
            testing_pglab(STRV("matrix", "--scenario", RELEASED "/short.yaml", "--stack=postgres",
                               "--cluster=single", "--repeat=2", "--resume", "--out", folder));
        assert_contains(result.err, "2 done, 0 to run");
        assert_contains(result.out, "≥2.3");
        g_assert_cmpint(result.status, ==, STATUS_OK);
    }
    /* As a shard of it would be, it is merged with what the first release wrote. */
    g_autoptr(Matrix) merged = compare_merge(STRV(folder, RELEASED), NULL);
    g_assert_cmpint(tally_of(merged)->counts.as_expected, ==, 2);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/matrix-1/figures-from-runs", test_figures_from_runs);
    g_test_add_func("/matrix-1/figures-unknown", test_figures_unknown);
    g_test_add_func("/matrix-1/trimmed-run-keeps-verdict", test_trimmed_run_keeps_verdict);
    g_test_add_func("/matrix-1/judged-afresh", test_judged_afresh);
    g_test_add_func("/matrix-1/resume", test_resume);
    return g_test_run();
}
