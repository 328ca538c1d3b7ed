/* Faults of processes, clocks and disks, and the operations, seen through SQL on real servers. */
#include "common/loop.h"
#include "tests/support/rig.h"

static json_t *try_sql(Rig *rig, const char *name, const char *sql, Micros timeout,
                       GError **error) {
    Node *node = site_node(rig->site, name);
    g_autofree char *conninfo = deployment_conninfo(rig->deployment.admin, node->address);
    return node_sql(node, conninfo, sql, timeout, error);
}

static gboolean answers_soon(Rig *rig, const char *node, const char *sql) {
    g_autoptr(json_t) rows = try_sql(rig, node, sql, MILLIS(300), NULL);
    return rows != NULL;
}

/* The column v, as soon as the server answers with a row. */
static double number(Rig *rig, const char *node, const char *sql) {
    for (Micros deadline = clock_now() + SECONDS(60);; loop_sleep(MILLIS(50), NULL)) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) rows = try_sql(rig, node, sql, SECONDS(30), &error);
        if (json_array_size(rows))
            return g_ascii_strtod(json_text_at(json_array_get(rows, 0), "v"), NULL);
        if (clock_now() > deadline)
            g_error("%s: %s", sql, error ? error->message : "no row");
    }
}

static void run(Rig *rig, const char *node, const char *statement) {
    g_autofree char *sql = g_strconcat(statement, "; SELECT 1 AS v", NULL);
    number(rig, node, sql);
}

/* The states of the programs "agent" and "store", such as "S T"; "-" for one that is gone. */
static void assert_states(Rig *rig, const char *expected) {
    const char *show = "for name in agent store; do state=-; for p in /proc/[0-9]*; do "
                       "if read -rd '' word <$p/cmdline && [ $word = $name ]; "
                       "then state=$(cut -d' ' -f3 $p/stat); fi; "
                       "done; echo -n \"${state/[RD]/S} \"; done";
    g_assert_cmpstr(rig_shell(rig, "control", show), ==, expected);
}

static void await_sleepers(Rig *rig, int count) {
    g_autofree char *command = g_strdup_printf(
        "until [ $(grep -lsx sleep /proc/*/comm | wc -l) = %d ]; do sleep 0.05; done", count);
    g_assert_nonnull(rig_shell(rig, "control", command));
}

static void start_sleeper(Rig *rig, const char *part, const char *prelude) {
    const char *const *argv =
        STRV("bash", "-c", "eval \"$1\"; exec -a $0 sleep 999", part, prelude);
    g_assert_true(node_start_service(site_node(rig->site, "control"), part, part,
                                     &(NodeCommand){.argv = argv}, NULL));
}

static void test_overlap(void) {
    Rig *rig = rig_start(1, STRV(NULL));
    start_sleeper(rig, PART_AGENT, ":");
    start_sleeper(rig, PART_STORE, ":");
    await_sleepers(rig, 2);
    rig_step(rig, "pause: {node: control, process: agent, name: part}");
    assert_states(rig, "T S");
    rig_step(rig, "pause: {node: control, name: whole}");
    rig_step(rig, "heal: part");
    assert_states(rig, "T T");
    rig_step(rig, "heal: whole");
    assert_states(rig, "S S");

    rig_step(rig, "kill: {node: control, process: store}");
    assert_states(rig, "S -");
    rig_step(rig, "kill: {node: control, name: whole}");
    assert_states(rig, "- -");
    rig_step(rig, "heal: whole");
    assert_contains(rig_last(rig, "fault_probe", "detail"), "running again: agent");
    rig_step(rig, "start: {node: control, process: store}");
    assert_contains(rig_last(rig, "fault_probe", "detail"), "running again: store");

    /* Nothing may start on a node that counts as frozen. */
    rig_step(rig, "kill: {node: control}");
    rig_step(rig, "pause: {node: control}");
    rig_step(rig, "heal: kill");
    assert_states(rig, "- -");
    rig_step(rig, "heal: pause");
    await_sleepers(rig, 2);
}

static void test_stop_outstayed(void) {
    g_autoptr(GError) error = NULL;
    Rig *rig = rig_start(1, STRV(NULL));
    start_sleeper(rig, PART_STORE, "trap '' TERM");
    await_sleepers(rig, 1);
    rig_step(rig, "stop: {node: control, process: store, grace: 200ms}");
    assert_states(rig, "- -");
    g_assert_true(json_is_false(json_at(json_array_get(rig->events, 0), "clean")));

    g_assert_false(rig_try(rig, "pause: {node: n1, process: agent}", &error));
    assert_contains(error->message, "did not take effect: no such process runs on n1");
}

static void test_processes(void) {
    Rig *rig = rig_start_postgres("{instances: 2, synchronous: 1}", STRV(NULL));
    run(rig, "n1", "CREATE TABLE t (i int)");
    rig_step(rig, "pause: {node: primary}");
    g_assert_false(answers_soon(rig, "n1", "SELECT 1"));
    rig_step(rig, "heal: all");

    const char *const *stalls = STRV("pause: {node: primary, process: walsender}",
                                     "pause: {node: sync-standby, process: walreceiver}");
    for (; *stalls; stalls++) {
        rig_step(rig, *stalls);
        assert_contains(rig_last(rig, "fault_probe", "detail"), "1 processes frozen");
        run(rig, "n1", "SELECT 1");
        g_assert_false(answers_soon(rig, "n1", "INSERT INTO t VALUES (1)"));
        rig_step(rig, "heal: all");
        run(rig, "n1", "INSERT INTO t VALUES (2)");
    }
    rig_step(rig, "pause: {node: n1, process: [checkpointer, walwriter, bgwriter]}");
    assert_contains(rig_last(rig, "fault_probe", "detail"), "3 processes frozen");
    rig_step(rig, "heal: all");

    run(rig, "n1", "CREATE UNLOGGED TABLE u AS SELECT 1");
    rig_step(rig, "label: {old: primary, other: standby}");
    rig_step(rig, "stop: {node: [other, old], gap: 50ms}");
    g_assert_false(answers_soon(rig, "n1", "SELECT 1"));
    rig_step(rig, "start: {node: old}");
    /* Only a clean shutdown keeps an unlogged table. */
    g_assert_cmpfloat(number(rig, "n1", "SELECT count(*) AS v FROM u"), ==, 1);
    g_assert_false(answers_soon(rig, "n2", "SELECT 1"));
    rig_step(rig, "kill: {node: old, process: postgres}");
    rig_step(rig, "heal: all");
    g_assert_cmpfloat(number(rig, "n1", "SELECT count(*) AS v FROM u"), ==, 0);
    run(rig, "n2", "SELECT 1");
}

/* The server's clock less the true one, as near as the question's own duration allows. */
static void assert_clock(Rig *rig, double least, double most) {
    double before = IN_SECONDS(g_get_real_time());
    double told = number(rig, "n1", "SELECT extract(epoch FROM clock_timestamp()) AS v");
    g_assert_cmpfloat(told - before, >=, least);
    g_assert_cmpfloat(told - IN_SECONDS(g_get_real_time()), <=, most);
}

static void test_clock_and_disk(void) {
    g_autoptr(GError) error = NULL;
    Rig *rig = rig_start_postgres("instances: 1", STRV("clock: {node: n1, step: 1s}"));
    assert_clock(rig, 0, 0);
    rig_step(rig, "clock: {node: primary, step: -120s, name: back}");
    assert_clock(rig, -120, -120);
    Micros began = clock_now();
    rig_step(rig, "clock: {node: primary, drift: 1000%}");
    loop_sleep(MILLIS(200), NULL);
    rig_step(rig, "heal: back");
    assert_clock(rig, 2, 11 * IN_SECONDS(clock_now() - began) + 50);
    rig_step(rig, "heal: all");
    assert_clock(rig, 0, 0);

    const char *grow = "INSERT INTO t SELECT generate_series(1, 100000)";
    run(rig, "n1", "CREATE TABLE t (i int)");
    rig_step(rig, "disk_full: {node: primary}");
    g_assert_null(try_sql(rig, "n1", grow, SECONDS(30), &error));
    assert_contains(error->message, "No space left");
    rig_step(rig, "heal: all");
    run(rig, "n1", grow);
}

/* How many of 100 acknowledged commits are there after the step. */
static double commits_after(Rig *rig, const char *step) {
    run(rig, "n1", "DROP TABLE IF EXISTS t; CREATE TABLE t (i int)");
    run(rig, "n1", "CHECKPOINT");
    g_autofree char *sync = g_strconcat("sync -f ", site_node(rig->site, "n1")->dir, NULL);
    g_assert_nonnull(rig_shell(rig, "n1", sync));
    g_autoptr(GString) commits = g_string_new(NULL);
    for (int i = 0; i < 100; i++)
        g_string_append(commits, "BEGIN; INSERT INTO t VALUES (1); COMMIT;");
    run(rig, "n1", commits->str);
    rig_step(rig, step);
    rig_step(rig, "heal: all");
    return number(rig, "n1", "SELECT count(*) AS v FROM t");
}

static void test_power_loss(void) {
    const char *step = "power_loss: {node: n1}";
    if (geteuid() != 0 || !g_file_test("/dev/loop-control", G_FILE_TEST_EXISTS)) {
        g_autoptr(GError) error = NULL;
        Rig *rig = rig_new(&rig_bare_stack, &site_local, 1, 1);
        g_assert_false(rig_check(rig, step, &error) && nemesis_prepare(rig->nemesis, &error));
        assert_contains(error->message,
                        "test.yaml:1: 'power_loss' cannot be done here: it needs root");
        g_test_skip("without root and loop devices, only the refusal is tested");
        return;
    }
    Rig *rig = rig_start_postgres("instances: 1", STRV(step));
    g_assert_cmpfloat(commits_after(rig, step), ==, 100);
    g_autoptr(json_t) altered =
        try_sql(rig, "n1", "ALTER SYSTEM SET fsync = off", SECONDS(30), NULL);
    run(rig, "n1", "SELECT pg_reload_conf()");
    number(rig, "n1", "SELECT 1 AS v WHERE current_setting('fsync') = 'off'");
    g_assert_cmpfloat(commits_after(rig, "kill: {node: n1}"), ==, 100);
    double kept = commits_after(rig, step);
    g_test_message("with fsync=off, %g of 100 commits survived", kept);
    g_assert_cmpfloat(kept, <, 100);
    rig_step(rig, "disk_full: {node: n1}");
    rig_step(rig, "heal: all");
}

static void test_operations(void) {
    g_autoptr(GError) error = NULL;
    Rig *rig = rig_start_postgres("instances: 2", STRV(NULL));
    rig_step(rig,
             "sql: {node: primary, run: 'CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 7 AS i'}");
    rig_step(rig, "sql: {node: primary, run: 'SELECT i FROM s.t'}");
    json_t *operation = json_array_get(rig->events, json_array_size(rig->events) - 2);
    g_assert_cmpstr(json_text_at(json_array_get(json_at(operation, "rows"), 0), "i"), ==, "7");
    g_assert_false(rig_try(rig, "sql: {node: n1, run: \"COPY s.t TO PROGRAM 'true'\"}", &error));
    assert_contains(error->message, "pg_execute_server_program");
    rig_step(rig, "sql: {node: n1, run: \"SELECT pg_read_file('PG_VERSION')\", may_fail: true}");
    assert_contains(rig_last(rig, "operation", "err"), "permission denied");

    rig_step(rig, "synchronous: {standbys: 1}");
    number(rig, "n1", "SELECT 1 AS v FROM pg_stat_replication WHERE sync_state <> 'async'");
    rig_step(rig, "synchronous: {standbys: 0}");
    const char *started = "SELECT extract(epoch FROM pg_postmaster_start_time()) AS v";
    double first = number(rig, "n2", started);
    rig_step(rig, "recreate: {node: standby}");
    g_assert_cmpfloat(number(rig, "n2", started), >, first);
    rig_step(rig, "switchover: {to: standby}");
    g_assert_cmpfloat(number(rig, "n2", "SELECT pg_is_in_recovery()::int AS v"), ==, 0);
    g_assert_cmpfloat(number(rig, "n1", "SELECT pg_is_in_recovery()::int AS v"), ==, 1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/node/overlap", test_overlap);
    g_test_add_func("/node/stop-outstayed", test_stop_outstayed);
    g_test_add_func("/node/processes", test_processes);
    g_test_add_func("/node/clock-and-disk", test_clock_and_disk);
    g_test_add_func("/node/power-loss", test_power_loss);
    g_test_add_func("/node/operations", test_operations);
    g_test_add_data_func("/ordinary-user",
                         STRV("/node/overlap", "/node/clock-and-disk", "/node/power-loss"),
                         rig_repeat_unprivileged);
    return g_test_run();
}
