/* What production has around Patroni: a watchdog, a WAL archive, a disk that hangs, and its routes.
 */
#include "stacks/program.h"
#include "tests/support/testing.h"

static json_t *run(const char *scenario, const char *const *args, int status) {
    g_auto(GStrv) argv =
        program_argv(STRV("run", scenario, "--seed=1", "--json", "--results", testing_dir()), args);
    return testing_pglab_json((const char *const *)argv, status);
}

static double figure(const json_t *report, const char *path) {
    g_assert_true(json_is_number(json_at(report, path)));
    return json_number_value(json_at(report, path));
}

/* The file's own commands could not fill an archive, and must show nowhere. */
static void test_users_file(void) {
    const char *file =
        testing_file(testing_dir(), "patroni.yml",
                     "scope: shop\nwatchdog: {mode: required, device: /dev/hunter2}\n"
                     "bootstrap:\n  dcs:\n    postgresql:\n      use_pg_rewind: true\n"
                     "      parameters: {archive_mode: on, archive_command: hunter2 %p}\n"
                     "      recovery_conf: {restore_command: hunter2 %f %p}\n");
    const char *scenario = testing_file(testing_dir(), "hang.yaml",
                                        "steps:\n  - wait: 1s\n  - disk_hang: {node: primary}\n"
                                        "  - wait: {until: takeover, at_most: 90s}\n  - heal: all\n"
                                        "expect: {durability: any, failover: true}\n");
    g_autoptr(json_t) report =
        run(scenario, STRV("--cluster", file, "--route=haproxy-pgbouncer"), STATUS_OK);
    const json_t *resets = json_at(report, "watchdog_resets");
    g_assert_cmpuint(json_array_size(resets), ==, 1);
    g_assert_cmpstr(json_text_at(json_array_get(resets, 0), "node"), ==, "n1");
    g_assert_cmpfloat(figure(report, "two_primaries_s"), ==, 0);
    g_assert_cmpstr(json_text_at(report, "invariants.convergence"), ==, "holds");
    g_assert_cmpstr(json_text_at(report, "invariants.archive"), ==, "holds");
    g_autofree char *found = process_output(
        &(ProcessSpec){.argv = STRV("grep", "-r", "hunter2", json_text_at(report, "run_dir"))},
        SECONDS(60), NULL);
    g_assert_null(found);
}

static void test_watchdog_in_a_shutdown(void) {
    const char *scenario = testing_file(testing_dir(), "stop.yaml",
                                        "steps:\n  - pause: {node: primary, process: agent}\n"
                                        "  - stop: {node: primary, grace: 45s}\n  - heal: all\n");
    g_autoptr(json_t) report =
        run(scenario, STRV("--cluster=sync-q-3", "--set=watchdog.mode=required"), STATUS_OK);
    g_assert_cmpuint(json_array_size(json_at(report, "watchdog_resets")), ==, 1);
    g_assert_cmpfloat(figure(report, "two_primaries_s"), ==, 0);
}

static void test_archive_gap(void) {
    g_autoptr(json_t) report = run("wal01-archive-gap", STRV(NULL), STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "invariants.archive"), ==, "violated");
    g_assert_cmpfloat(figure(report, "evidence.archive.missing"), >, 0);
    g_assert_cmpfloat(figure(report, "evidence.archive.timeline"), ==, 1);
}

static void test_archive_always(void) {
    g_autoptr(json_t) report = run("wal02-archive-always", STRV(NULL), STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "invariants.archive"), ==, "holds");
}

/* Without a watchdog a frozen agent leaves a second primary. A virtual IP takes its clients away,
 * where the default route leaves their sessions open. The same lab then slows etcd's disk. */
static void test_vip(void) {
    const char *scenario =
        testing_file(testing_dir(), "frozen.yaml",
                     "steps:\n  - wait: 1s\n  - pause: {node: primary, process: agent}\n"
                     "  - wait: {until: takeover, at_most: 90s}\n  - wait: 5s\n"
                     "  - disk_slow: {node: control, delay: 1100ms}\n  - wait: 11s\n  - heal: all\n"
                     "expect: {durability: any, single_acker: any, failover: true}\n");
    g_autoptr(json_t) report = run(scenario, STRV("--route=vip"), STATUS_OK);
    g_assert_cmpuint(json_array_size(json_at(report, "watchdog_resets")), ==, 0);
    g_assert_cmpfloat(figure(report, "two_primaries_s"), >=, 5);
    g_assert_cmpfloat(figure(report, "dual_ack_seconds"), <, 4);
    g_autofree char *path =
        g_build_filename(json_text_at(report, "run_dir"), "stack", "control-etcd.log", NULL);
    g_autofree char *log = file_read_text(path, 1 << 24, NULL);
    g_assert_true(g_regex_match_simple("sync duration of|slow fdatasync", log, G_REGEX_RAW, 0));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_func("/production/users-file", test_users_file);
    g_test_add_func("/production/watchdog-in-a-shutdown", test_watchdog_in_a_shutdown);
    g_test_add_func("/production/archive-gap", test_archive_gap);
    g_test_add_func("/production/vip", test_vip);
    if (g_test_slow())
        g_test_add_func("/production/archive-always", test_archive_always);
    return g_test_run();
}
