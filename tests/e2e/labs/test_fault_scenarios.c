/* The shipped scenarios of the wider fault vocabulary, on Patroni. Each takes over a minute. */
#include "tests/support/testing.h"

/* The exit status says that each invariant came out as the scenario expects. */
static void test_as_expected(gconstpointer scenario) {
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("run", scenario, "--seed", "1", "--results", testing_dir(), "--json"), STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "invariants.durability"), ==,
                    g_str_has_prefix(scenario, "async") ? "violated" : "holds");
}

int main(int argc, char **argv) {
    static const char *const scenarios[] = {"fault-tour",           "async04-clock-step",
                                            "sync05-config-change", "sync06-frozen-agent",
                                            "sync07-lossy-links",   "sync08-recreate-replica",
                                            "sync09-flapping"};
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    for (size_t i = 0; g_test_slow() && i < G_N_ELEMENTS(scenarios); i++) {
        g_autofree char *path = g_strconcat("/fault-scenarios/", scenarios[i], NULL);
        g_test_add_data_func(path, scenarios[i], test_as_expected);
    }
    return g_test_run();
}
