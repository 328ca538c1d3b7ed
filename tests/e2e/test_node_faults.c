/* Faults of processes, clocks and disks, and the operations, seen through SQL on real servers. */
#include "common/loop.h"
#include "tests/support/rig.h"

static json_t *try_sql(Rig *rig, const char *name, const char *sql, Micros timeout,
                       GError **error) {
    return rig_sql(rig, name, name, sql, timeout, error);
}

static gboolean answers_soon(Rig *rig, const char *node, const char *sql) {
    g_autoptr(json_t) rows = try_sql(rig, node, sql, MILLIS(300), NULL);
    return rows != NULL;
}

static void run(Rig *rig, const char *node, const char *statement) {
    g_autofree char *sql = g_strconcat(statement, "; SELECT 1 AS v", NULL);
    rig_number(rig, node, sql);
}

/* The states of the programs "agent" and "store", such as "S T"; "-" for one that is gone. */
static void assert_states(Rig *rig, const char *expected) {
    const char *show = "for name in agent store; do state=-; for p in /proc/[0-9]*; do "
                       "if read -rd '' word <$p/cmdline && [ $word = $name ]; "
                       "then state=$(cut -d' ' -f3 $p/stat); fi; "
                       "done; echo -n \"${state/[RD]/S} \"; done";
    g_assert_cmpstr(rig_shell(rig, "control", show), ==, expected);
}

/* A sleeper that has just been started is still a shell, which assert_states does not see. */
static void await_sleepers(Rig *rig, int count) {
    g_autofree char *command = g_strdup_printf(
        "until [ $(grep -lsxz '99[9]' /proc/*/cmdline | wc -l) = %d ]; do sleep 0.05; done", count);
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
    nemesis_allow_misses(rig->nemesis);
    rig_step(rig, "kill: {node: n1, process: walsender}");
    g_assert_true(json_is_null(json_at(rig_last_event(rig, "fault_probe"), "ok")));
}

/* The services' events so far, such as "agent:137 agent+ store:0?": an end and its status, with a
 * '?' unless it was asked for, or a restart by a policy. */
static char *service_story(const Rig *rig) {
    GString *story = g_string_new(NULL);
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < json_array_size(rig->node_events); i++) {
        Event event = event_from_json(json_array_get(rig->node_events, i), arena);
        if (event.kind == EVENT_SERVICE_EXIT)
            g_string_append_printf(story, " %s:%d%s", event.service.name, (int)event.service.status,
                                   event.service.asked ? "" : "?");
        if (event.kind == EVENT_SERVICE_RESTART)
            g_string_append_printf(story, " %s+", event.service.name);
    }
    return g_strchug(g_string_free(story, FALSE));
}

static void await_story(Rig *rig, const char *expected) {
    for (Micros deadline = clock_now() + SECONDS(60);; loop_sleep(MILLIS(20), NULL)) {
        g_autofree char *story = service_story(rig);
        if (strlen(story) >= strlen(expected) || clock_now() > deadline) {
            g_assert_cmpstr(story, ==, expected);
            json_array_clear(rig->node_events);
            return;
        }
    }
}

/* Behind the nemesis's back, as in a crash. */
static void signal_sleeper(Rig *rig, const char *part, const char *signal) {
    g_autofree char *command =
        g_strdup_printf("for p in /proc/[0-9]*; do if read -rd '' word <$p/cmdline && "
                        "[ $word = %s ]; then kill -%s ${p#/proc/}; fi; done",
                        part, signal);
    g_assert_nonnull(rig_shell(rig, "control", command));
}

static void test_heals_repair_nothing(void) {
    Rig *rig = rig_start(1, STRV(NULL));
    start_sleeper(rig, PART_AGENT, ":");
    start_sleeper(rig, PART_STORE, ":");
    await_sleepers(rig, 2);
    rig_step(rig, "kill: {node: control, process: store}");
    signal_sleeper(rig, PART_AGENT, "KILL");
    await_story(rig, "store:137 agent:137?");
    const char *const *steps = STRV("heal: all", "disk_full: {node: control}", "heal: all",
                                    "stop: {node: control, process: store}", "heal: all");
    for (; *steps; steps++) {
        rig_step(rig, *steps);
        if (g_str_has_prefix(*steps, "heal"))
            await_sleepers(rig, 1);
    }
    assert_states(rig, "- S");
    await_story(rig, "store:143");

    /* Only a boot of the whole node brings back what had died. */
    rig_step(rig, "stop: {node: control}");
    assert_states(rig, "- -");
    rig_step(rig, "heal: all");
    await_sleepers(rig, 2);
}

static void start_with_policy(Rig *rig, const char *part, const char *script, Restart restart) {
    NodeCommand command = {.argv = STRV("bash", "-c", script, part), .restart = restart};
    g_assert_true(node_start_service(site_node(rig->site, "control"), part, part, &command, NULL));
}

static void test_restart_policies(void) {
    const char *sleeper = "exec -a $0 sleep 999";
    Rig *rig = rig_start(1, STRV(NULL));
    start_with_policy(rig, PART_AGENT, sleeper, (Restart){.when = RESTART_ON_FAILURE});
    start_with_policy(rig, PART_STORE, sleeper, (Restart){.when = RESTART_ALWAYS});
    await_sleepers(rig, 2);
    signal_sleeper(rig, PART_AGENT, "KILL");
    await_story(rig, "agent:137? agent+");
    await_sleepers(rig, 2);
    signal_sleeper(rig, PART_AGENT, "TERM");
    await_story(rig, "agent:143?");
    signal_sleeper(rig, PART_STORE, "TERM");
    await_story(rig, "store:143? store+");
    await_sleepers(rig, 1);

    /* No policy undoes a fault, or starts anything on a frozen node. */
    rig_step(rig, "kill: {node: control, process: store}");
    loop_sleep(MILLIS(300), NULL);
    assert_states(rig, "- -");
    rig_step(rig, "heal: all");
    await_sleepers(rig, 1);
    rig_step(rig, "pause: {node: control}");
    signal_sleeper(rig, PART_STORE, "KILL");
    loop_sleep(MILLIS(300), NULL);
    await_story(rig, "store:137 store:137?");
    rig_step(rig, "heal: all");
    await_story(rig, "store+");

    start_with_policy(rig, PART_ROUTER, "exit 3", (Restart){.when = RESTART_ON_FAILURE});
    await_story(rig, "router:3? router+ router:3? router+ router:3? router+ router:3? router+ "
                     "router:3?");
    loop_sleep(MILLIS(300), NULL);
    await_story(rig, "");
}

/* The heal has done its part, so the verdict is about the stack. */
static void test_revived_and_ends(void) {
    Rig *rig = rig_start(1, STRV(NULL));
    start_sleeper(rig, PART_AGENT, "mkdir /tmp/once || exit 1");
    await_sleepers(rig, 1);
    rig_step(rig, "kill: {node: control, process: agent}");
    rig_step(rig, "heal: all");
    await_story(rig, "agent:137 agent:1?");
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
    g_assert_cmpfloat(rig_number(rig, "n1", "SELECT count(*) AS v FROM u"), ==, 1);
    g_assert_false(answers_soon(rig, "n2", "SELECT 1"));
    rig_step(rig, "kill: {node: old, process: postgres}");
    rig_step(rig, "heal: all");
    g_assert_cmpfloat(rig_number(rig, "n1", "SELECT count(*) AS v FROM u"), ==, 0);
    run(rig, "n2", "SELECT 1");
    rig_step(rig, "kill: {node: old, process: postmaster}");
    rig_step(rig, "heal: all");
    run(rig, "n1", "SELECT 1");
}

/* The server's clock less the true one, as near as the question's own duration allows. */
static void assert_clock(Rig *rig, double least, double most) {
    double before = IN_SECONDS(g_get_real_time());
    double told = rig_number(rig, "n1", "SELECT extract(epoch FROM clock_timestamp()) AS v");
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
    return rig_number(rig, "n1", "SELECT count(*) AS v FROM t");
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
    rig_number(rig, "n1", "SELECT 1 AS v WHERE current_setting('fsync') = 'off'");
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

    assert_contains(rig_last(rig, "operation", "statement"), "pg_read_file");

    rig_step(rig, "synchronous: {standbys: 1}");
    rig_number(rig, "n1", "SELECT 1 AS v FROM pg_stat_replication WHERE sync_state <> 'async'");
    rig_step(rig, "synchronous: {standbys: 0}");
    const char *started = "SELECT extract(epoch FROM pg_postmaster_start_time()) AS v";
    double first = rig_number(rig, "n2", started);
    rig_step(rig, "recreate: {node: standby}");
    g_assert_cmpfloat(rig_number(rig, "n2", started), >, first);
    rig_step(rig, "switchover: {to: standby}");
    g_assert_cmpfloat(rig_number(rig, "n2", "SELECT pg_is_in_recovery()::int AS v"), ==, 0);
    g_assert_cmpfloat(rig_number(rig, "n1", "SELECT pg_is_in_recovery()::int AS v"), ==, 1);
}

static void assert_turned_down(Rig *rig, const char *why) {
    rig_step(rig, "switchover: {to: n2, may_fail: true}");
    assert_contains(rig_last(rig, "operation", "err"), why);
    rig_step(rig, "heal: all");
    g_assert_cmpfloat(rig_number(rig, "n1", "SELECT pg_is_in_recovery()::int AS v"), ==, 0);
    g_assert_cmpfloat(rig_number(rig, "n2", "SELECT pg_is_in_recovery()::int AS v"), ==, 1);
}

static void test_switchover_to_cut_standby(void) {
    const char *cut = "partition: {isolate: n2, ports: replication, reject: true}";
    Rig *rig = rig_start_postgres("instances: 2", STRV(cut));
    rig_step(rig, cut);
    run(rig, "n1", "CREATE TABLE t (i int)");
    rig_step(rig, "recreate: {node: n2, may_fail: true}");
    assert_contains(rig_last(rig, "operation", "err"), "its data is kept");
    assert_turned_down(rig, "n2");
    await_story(rig, "");
}

/* It has all that an idle primary has written, but will not replay the checkpoint of its stop. */
static void test_switchover_misses_last_wal(void) {
    Rig *rig = rig_start_postgres("instances: 2", STRV(NULL));
    rig_number(rig, "n1",
               "SELECT 1 AS v FROM pg_stat_replication WHERE replay_lsn = pg_current_wal_lsn()");
    rig_step(rig, "pause: {node: n2, process: startup}");
    assert_turned_down(rig, "n2 to have all of the primary's WAL");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/node/overlap", test_overlap);
    g_test_add_func("/node/stop-outstayed", test_stop_outstayed);
    g_test_add_func("/node/heals-repair-nothing", test_heals_repair_nothing);
    g_test_add_func("/node/restart-policies", test_restart_policies);
    g_test_add_func("/node/revived-and-ends", test_revived_and_ends);
    g_test_add_func("/node/switchover-to-cut-standby", test_switchover_to_cut_standby);
    g_test_add_func("/node/switchover-misses-last-wal", test_switchover_misses_last_wal);
    g_test_add_func("/node/processes", test_processes);
    g_test_add_func("/node/clock-and-disk", test_clock_and_disk);
    g_test_add_func("/node/power-loss", test_power_loss);
    g_test_add_func("/node/operations", test_operations);
    g_test_add_data_func("/ordinary-user",
                         STRV("/node/overlap", "/node/clock-and-disk", "/node/power-loss"),
                         rig_repeat_unprivileged);
    return g_test_run();
}
