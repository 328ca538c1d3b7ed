/* A run's spec, in each form that its table of options gives. */
#include "lab/matrix/cell.h"
#include "lab/run/stage.h"
#include "tests/support/testing.h"

static void test_command_reads_back(void) {
    g_autoptr(Arena) arena = arena_new();
    const char *const *command =
        STRV("pglab", "run", "s.yaml", "--stack", "patroni", "--set", "ttl=20", "--set", "a=b=c",
             "--hold", "5s", "--seed", "0", "--patroni", "4.0.7");
    RunSpec spec = run_spec_from_command(command, arena);
    g_auto(GStrv) again = run_spec_to_command(&spec);
    g_assert_cmpstrv(again, command);
    g_assert_cmpstr(cell_variant(&spec, arena), ==, "hold=5s patroni=4.0.7 a=b=c ttl=20");

    /* A lab for the suites has no scenario. */
    RunSpec bare = run_spec_from_command(STRV("pglab", "run", "--stack", "postgres"), arena);
    g_assert_null(bare.scenario);
    g_assert_cmpstr(bare.stack, ==, "postgres");
}

static void test_merge_and_secrets(void) {
    g_autoptr(Arena) arena = arena_new();
    RunSpec base = {.sets = STRV("ttl=20", "ttl_x=1", "a.password=hunter2"), .arena = arena};
    g_assert_true(run_spec_set(&base, "patroni", "4.0.7", NULL));
    RunSpec spec = base;
    run_spec_merge(&spec, &(RunSpec){.sets = STRV("ttl=30"), .route = "haproxy"});
    g_assert_true(run_spec_set(&spec, "patroni", "4.1.6", NULL));
    g_auto(GStrv) hidden = run_spec_arguments(&spec, SECRETS_HIDDEN);
    g_auto(GStrv) shown = run_spec_arguments(&base, SECRETS_SHOWN);
    g_assert_cmpstrv(hidden, STRV("--route=haproxy", "--set=ttl=30", "--set=ttl_x=1",
                                  "--set=a.password=***", "--patroni=4.1.6"));
    g_assert_cmpstrv(shown, STRV("--set=ttl=20", "--set=ttl_x=1", "--set=a.password=hunter2",
                                 "--patroni=4.0.7"));
}

static void test_refusals(void) {
    static const char *const cases[][2] = {{"--set=ttl", "--set takes KEY=VALUE"},
                                           {"--seed=-1", "--seed takes a whole number"},
                                           {"--time=fast", "--time takes real or skip, not 'fast'"},
                                           {"--progress-fd=9", "an open descriptor"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(ProcessResult) result = testing_pglab(STRV("run", "no-such-scenario", cases[i][0]));
        assert_contains(result.err, cases[i][1]);
        g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    }
}

static void test_failure_is_a_stage(void) {
    g_autoptr(Arena) arena = arena_new();
    g_auto(ProcessResult) result = {0};
    const char *const *argv =
        STRV("sh", "-c", "exec \"$0\" run isolate-primry --progress-fd 3 3>&1", testing_binary());
    g_assert_true(process_run(&(ProcessSpec){.argv = argv}, SECONDS(60), &result, NULL));
    StageReport report = stage_read(result.out, arena);
    g_assert_cmpint(report.stage, ==, RUN_STAGE_FAILED);
    assert_contains(report.error, "did you mean 'isolate-primary'");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/spec/command-reads-back", test_command_reads_back);
    g_test_add_func("/spec/merge-and-secrets", test_merge_and_secrets);
    g_test_add_func("/spec/refusals", test_refusals);
    g_test_add_func("/spec/failure-is-a-stage", test_failure_is_a_stage);
    return g_test_run();
}
