#include "history/record_write.h"
#include "history/rundir.h"
#include "tests/support/testing.h"

static void test_names_stay_inside(void) {
    const char *const *bad = STRV("../x", "/tmp/x", "history/../../x", "history/..", "run.json",
                                  "stack/a/b", "stack/a\n");
    for (; *bad; bad++) {
        const char *results = testing_dir();
        RunDir *dir = rundir_create(results, "../a b", NULL);
        g_assert_true(g_str_has_prefix(rundir_path(dir) + strlen(results), "/---a-b-"));
        rundir_append(dir, "history/n1.jsonl", "{}", 2);
        rundir_append(dir, "change_stream/n1.jsonl", "{}", 2);
        g_assert_true(rundir_flush(dir, NULL));
        rundir_append(dir, *bad, "x", 1);
        g_assert_false(rundir_flush(dir, NULL));
        rundir_free(dir);
    }
}

static void test_runs_do_not_meet(void) {
    const char *results = testing_dir();
    RunDir *first = rundir_create(results, "a", NULL);
    RunDir *second = rundir_create(results, "a", NULL);
    g_assert_cmpstr(rundir_path(first), !=, rundir_path(second));
    rundir_point_latest(second);
    g_autofree char *link = g_build_filename(results, "latest", NULL);
    g_autofree char *latest = g_file_read_link(link, NULL);
    g_assert_cmpstr(latest, ==, strrchr(rundir_path(second), '/') + 1);
    rundir_free(first);
    rundir_free(second);
}

static void test_any_answer_is_one_json_line(void) {
    g_autoptr(GRand) rand = g_rand_new_with_seed(3);
    g_autoptr(GString) line = g_string_new(NULL);
    for (int i = 0; i < 2000; i++) {
        char said[9] = {0};
        for (size_t j = 0; j + 1 < sizeof said; j++)
            said[j] = (char)g_rand_int_range(rand, 1, i % 2 ? 256 : 128);
        Micros took = g_rand_int_range(rand, 0, 3000000);
        record_begin(line, &(RecordOut){.client = "c",
                                        .op = "read",
                                        .number = i,
                                        .called = 5,
                                        .answered = 5 + took,
                                        .server = said,
                                        .timeline = said,
                                        .error = said});
        record_add_read(line, TRUE, (RecordSeen[]){{said, 7, 6}}, 1);
        record_end(line);
        g_assert_null(strchr(line->str, '\n'));
        g_autoptr(json_t) record = json_loads(line->str, 0, NULL);
        g_autofree char *valid = g_utf8_make_valid(said, -1);
        g_assert_cmpstr(json_text_at(record, "err"), ==, valid);
        g_assert_cmpint(json_integer_value(json_at(record, "n")), ==, i);
        g_assert_cmpint(json_integer_value(json_object_get(json_at(record, "counts"), valid)), ==,
                        6);
        g_assert_cmpfloat_with_epsilon(json_number_value(json_at(record, "ms")),
                                       (double)took / 1000, 1e-6);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rundir/names-stay-inside", test_names_stay_inside);
    g_test_add_func("/rundir/runs-do-not-meet", test_runs_do_not_meet);
    g_test_add_func("/record/any-answer-is-one-json-line", test_any_answer_is_one_json_line);
    return g_test_run();
}
