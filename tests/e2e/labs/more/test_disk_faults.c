/* A disk that hangs, is slow or fails, seen through SQL on a real server in real time. */
#include "tests/support/rig.h"

static gboolean runs(Rig *rig, const char *sql, Micros timeout, GError **error) {
    g_autoptr(json_t) rows = rig_sql(rig, "n1", "n1", sql, timeout, error);
    return rows != NULL;
}

#define INSERT "INSERT INTO t VALUES (1)"
#define ANSWERS "SELECT 1 AS v"

static void test_faults(void) {
    g_autoptr(GError) error = NULL;
    /* The clock's library is preloaded beside the disk's. */
    Rig *rig = rig_start_postgres("instances: 1",
                                  STRV("disk_hang: {node: n1}", "clock: {node: n1, step: 1s}"));
    rig_number(rig, "n1", "CREATE TABLE t (i int); " ANSWERS);
    rig_step(rig, "clock: {node: n1, step: 1s}");

    rig_step(rig, "disk_slow: {node: n1, delay: 300ms, name: slow}");
    Micros began = clock_now();
    g_assert_true(runs(rig, INSERT, SECONDS(60), NULL));
    g_assert_cmpint(clock_now() - began, >=, MILLIS(300));

    rig_step(rig, "disk_hang: {node: n1, calls: syncs}");
    rig_step(rig, "heal: slow");
    g_assert_true(runs(rig, ANSWERS, SECONDS(60), NULL));
    g_assert_false(runs(rig, INSERT, MILLIS(300), NULL));
    rig_step(rig, "disk_hang: {node: n1}");
    g_assert_false(runs(rig, ANSWERS, MILLIS(300), NULL));
    rig_step(rig, "heal: all");
    /* The commit that hung goes on. */
    rig_number(rig, "n1", "SELECT 1 AS v FROM t HAVING count(*) = 2");

    rig_step(rig, "disk_error: {node: n1}");
    g_assert_false(runs(rig, INSERT, SECONDS(60), &error));
    assert_contains(error->message, "Input/output error");
    rig_step(rig, "heal: all");
    assert_contains(rig_last(rig, "fault_probe", "detail"), "a sync succeeds");
}

/* Without the library nothing happens, and the probe must say so. */
static void test_probe_fires(void) {
    g_autoptr(GError) error = NULL;
    Rig *rig = rig_start(1, STRV("disk_hang: {node: n1}"));
    g_assert_nonnull(rig_shell(rig, "n1", "rm /run/pglab-disk"));
    g_assert_false(rig_try(rig, "disk_error: {node: n1}", &error));
    assert_contains(error->message, "did not take effect");
}

static void test_refusals(void) {
    static const char *const cases[][2] = {
        {"disk_slow: {node: n1}", "delay"},
        {"disk_slow: {node: n1, delay: 0s}", "test.yaml:1"},
        {"disk_hang: {node: n1, calls: sync}", "'syncs'"},
        {"disk_error: {node: n1, delay: 1s}", "delay"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(rig_check(rig_new(&rig_bare_stack, &site_local, 1, 1), cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/real-time/disk/faults", test_faults);
    g_test_add_func("/real-time/disk/probe-fires", test_probe_fires);
    g_test_add_func("/real-time/disk/refusals", test_refusals);
    g_test_add_data_func("/real-time/disk/ordinary-user", STRV("/real-time/disk/faults"),
                         rig_repeat_unprivileged);
    return g_test_run();
}
