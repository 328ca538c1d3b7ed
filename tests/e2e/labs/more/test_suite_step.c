/* The suite against lab clusters. */
#include "tests/support/testing.h"

static void test_on_a_stack(void) {
    g_autofree char *out = g_build_filename(testing_dir(), "report.yaml", NULL);
    g_autoptr(json_t) report =
        testing_pglab_json(STRV("suite", "--stack=postgres", "--cluster=single", "--category=wal",
                                "--out", out, "--json"),
                           STATUS_OK);
    g_assert_cmpint(json_integer_value(json_at(report, "summary.core_passed")), >=, 10);
}

static json_t *read_report(const json_t *run, const char *name) {
    g_autofree char *path = g_build_filename(json_text_at(run, "run_dir"), "suite", name, NULL);
    return json_read_file(path, NULL);
}

/* The first step asks the promoted server; the second has a planted failure. */
static void test_after_a_switchover(void) {
    const char *dir = testing_dir();
    testing_file(dir, "promoted/good.yaml",
                 "- id: new-timeline\n  core: true\n  validate:\n    returns_value:\n"
                 "      sql: SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)\n      equals: "
                 "'00000002'\n");
    testing_file(dir, "promoted/bad.yaml", "- {id: planted, core: true, probe: SELECT 1 / 0}\n");
    const char *scenario =
        testing_file(dir, "scenario.yaml",
                     "cluster: sync-q-3\nsteps:\n- wait: 1s\n- switchover: {to: standby}\n"
                     "- suite: {run: probes, probes: promoted/good.yaml}\n"
                     "- suite: {run: probes, probes: promoted/bad.yaml}\n");
    g_autoptr(json_t) run = testing_pglab_json(
        STRV("run", scenario, "--stack=patroni", "--results", dir, "--json"), STATUS_FAILED);
    g_autoptr(json_t) first = read_report(run, "report.json");
    g_autoptr(json_t) second = read_report(run, "report-2.json");
    g_assert_cmpstr(json_text_at(first, "verdict"), ==, "passed");
    g_assert_cmpstr(json_text_at(second, "verdict"), ==, "failed");
    g_assert_cmpstr(json_text_at(run, "verdict"), ==, "holds");
}

/* The suite's tablespaces would keep a standby that is still recovering from ever starting. */
static void test_waits_for_the_standbys(void) {
    const char *dir = testing_dir();
    testing_file(dir, "both.yaml",
                 "- id: both-stream\n  core: true\n  validate:\n    returns_value:\n"
                 "      sql: SELECT count(*) FROM pg_stat_replication\n      equals: '2'\n");
    const char *scenario = testing_file(dir, "scenario.yaml",
                                        "stacks: [planted]\nsteps:\n- kill: {node: primary}\n"
                                        "- wait: {until: takeover}\n- heal: all\n"
                                        "- suite: {run: probes, probes: both.yaml}\n"
                                        "expect: {durability: any}\n");
    json_decref(testing_pglab_json(STRV("run", scenario, "--results", dir, "--json"), STATUS_OK));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_func("/suite/on-a-stack", test_on_a_stack);
    g_test_add_func("/suite/after-a-switchover", test_after_a_switchover);
    g_test_add_func("/suite/waits-for-the-standbys", test_waits_for_the_standbys);
    return g_test_run();
}
