/* `pglab assess` on real Patroni. */
#include "tests/support/testing.h"

#define EXAMPLE "docs/examples/patroni.yml"

static const json_t *first_case(const json_t *assessment) {
    return json_array_get(json_at(assessment, "cases"), 0);
}

static double figure(const json_t *object, const char *path) {
    g_assert_true(json_is_number(json_at(object, path)));
    return json_number_value(json_at(object, path));
}

static void test_finds_the_loss_and_its_cure(void) {
    const char *out = testing_dir();
    const char *const *command = STRV("assess", "async-3", "--case=crash-with-lag", "--repeat=1",
                                      testing_time(), "--out", out, "--resume", "--json");
    g_autoptr(json_t) assessment = testing_pglab_json(command, STATUS_OK);
    g_assert_cmpfloat(figure(first_case(assessment), "loss_window_s.max"), >, 0);
    g_assert_cmpfloat(figure(first_case(assessment), "commit_latency_ms.median"), >, 0);
    g_assert_cmpfloat(figure(first_case(assessment), "ended_by.failover"), ==, 1);
    const json_t *cure = json_at(assessment, "recommended");
    g_assert_true(json_is_true(json_at(cure, "set.synchronous_mode_strict")));
    g_assert_cmpfloat(figure(first_case(cure), "loss_window_s.max"), ==, 0);
    g_autofree char *page = g_build_filename(
        out, json_text_at(first_case(assessment), "loss_window_s.worst_run"), NULL);
    g_assert_true(g_file_test(page, G_FILE_TEST_IS_REGULAR));

    g_autoptr(json_t) resumed = testing_pglab_json(command, STATUS_OK);
    g_assert_true(json_equal(json_at(resumed, "cases"), json_at(assessment, "cases")));
    g_assert_true(json_equal(json_at(resumed, "recommended"), cure));

    g_auto(ProcessResult) compared =
        testing_pglab(STRV("assess", "async-3", "--case=crash-with-lag", "--repeat=1",
                           testing_time(), "--out", out, "--resume", "--baseline", out));
    g_assert_cmpint(compared.status, ==, STATUS_OK);
    assert_contains(compared.out, "PASSED in 1 case.");
}

static void test_own_advice_passes_the_gate(void) {
    g_autoptr(json_t) failed =
        testing_pglab_json(STRV("assess", EXAMPLE, "--max-loss=0s", "--repeat=2", "--json",
                                "--results", testing_dir()),
                           STATUS_FAILED);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "assess", EXAMPLE, "--max-loss=0s", "--repeat=2", "--json",
                            "--no-advice", "--results", testing_dir(), NULL);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_at(failed, "recommended.set"), key, value) {
        g_autofree char *text = json_line(value);
        g_autofree char *pair =
            g_strdup_printf("--set=%s=%s", key, json_string_value(value) ?: text);
        g_strv_builder_add(builder, pair);
    }
    g_auto(GStrv) command = g_strv_builder_end(builder);
    json_decref(testing_pglab_json((const char *const *)command, STATUS_OK));
}

/* Only Patroni's own code can tell, and it is asked before any run. */
static void test_mistyped_setting(void) {
    static const char *const commands[][2] = {
        {"assess", "async-3"}, {"matrix", "--scenario=isolate-primary"}, {"explore", "--seed=1"}};
    const char *dir = testing_dir();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(ProcessResult) result = testing_pglab(
            STRV(commands[i][0], commands[i][1], "--set=synchronus_mode=true", "--results", dir));
        g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
        assert_contains(result.err, "did you mean 'synchronous_mode'");
        g_auto(GStrv) made = file_list(dir);
        g_assert_null(*made);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/assess/patroni-loss-and-cure", test_finds_the_loss_and_its_cure);
    g_test_add_func("/assess/mistyped-setting", test_mistyped_setting);
    if (g_test_slow())
        g_test_add_func("/assess/patroni-gate", test_own_advice_passes_the_gate);
    return g_test_run();
}
