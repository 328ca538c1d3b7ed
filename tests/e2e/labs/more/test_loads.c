/* The change stream and the user's own loads, on real clusters. */
#include "tests/support/testing.h"

#define QUICK_PATRONI                                         \
    "ttl: 20\nloop_wait: 2\nretry_timeout: 5\n"               \
    "synchronous_mode: true\nsynchronous_mode_strict: true\n" \
    "postgresql: {use_pg_rewind: true, parameters: {wal_level: logical}}\n"

#define CUT \
    "steps: [wait: 3s, partition: {isolate: [primary]}, wait: {until: takeover}, wait: 3s]\n"

#define OUTAGE "steps: [wait: 2s, kill: {node: n1}, wait: 5s, heal: all, wait: 3s]\n"

static json_t *run(const char *dir, const char *scenario, const char *option, int status) {
    return testing_pglab_json(STRV("run", testing_file(dir, "s.yaml", scenario), "--results",
                                   testing_dir(), "--json", option),
                              status);
}

static gint64 figure(const json_t *report, const char *path) {
    g_assert_true(json_is_number(json_at(report, path)));
    return (gint64)json_number_value(json_at(report, path));
}

/* The cluster's slot is followed although no workload is named. */
static void test_permanent_slot(gconstpointer plugin) {
    const char *dir = testing_dir();
    g_autofree char *cluster = g_strdup_printf(
        QUICK_PATRONI "slots: {feed: {type: logical, database: shop, plugin: %s}}\n",
        (char *)plugin);
    testing_file(dir, "c.yml", cluster);
    g_autoptr(json_t) report =
        run(dir, "cluster: c.yml\n" CUT "expect: {failover: yes}\n", NULL, STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "invariants.change_stream"), ==, "holds");
    g_assert_cmpstr(json_text_at(report, "change_stream.kind"), ==, "permanent");
    /* The consumer is beside the old primary, which sends commits that no standby has. */
    g_assert_cmpint(figure(report, "change_stream.erased"), >, 0);
}

static void test_own_offset(void) {
    const char *dir = testing_dir();
    testing_file(dir, "c.yml", QUICK_PATRONI "slots: {feed: {database: a, plugin: pgoutput}}\n");
    g_autoptr(json_t) report = run(
        dir, "cluster: c.yml\nworkload: {name: cdc, resume: offset}\n" CUT, NULL, STATUS_FAILED);
    assert_contains(json_text_at(report, "summary"), "own offset");
}

static void test_plain_slot(void) {
    g_autoptr(json_t) report = run(testing_dir(),
                                   "stacks: [postgres]\nworkload: cdc\n"
                                   "steps: [wait: 1s, restart: {node: n1}, wait: {until: "
                                   "converged}, wait: 2s, switchover: {to: n2}]\n",
                                   NULL, STATUS_FAILED);
    g_assert_cmpstr(json_text_at(report, "change_stream.end"), ==, "slot_missing");
    g_assert_cmpint(figure(report, "change_stream.missed"), >, 0);
    g_assert_cmpuint(json_array_size(json_at(report, "violations")), ==, 1);
}

static void test_invalidated_slot(void) {
    g_autoptr(json_t) report =
        run(testing_dir(),
            "stacks: [postgres]\ncluster: single\nworkload: {name: cdc, wal: 16MB}\n"
            "set: {parameters.max_slot_wal_keep_size: 16MB, parameters.wal_keep_size: 0}\n"
            "steps:\n"
            "  - pause: {node: n1, process: walsender}\n"
            "  - wait: 6s\n"
            /* It waits for the frozen walsender to give the slot up. */
            "  - sql: {node: n1, as: superuser, run: CHECKPOINT, timeout: 5s, may_fail: true}\n",
            NULL, STATUS_FAILED);
    g_assert_cmpstr(json_text_at(report, "change_stream.end"), ==, "slot_invalid");
}

static void assert_saw_outage(const json_t *load, const char *name) {
    g_assert_cmpstr(json_text_at(load, "name"), ==, name);
    g_assert_cmpint(figure(load, "successes"), >, 0);
    g_assert_cmpint(figure(load, "longest_gap_s"), >=, 4);
    g_autofree char *errors = json_line(json_at(load, "errors"));
    assert_contains(errors, "refused");
}

static void test_script(void) {
    const char *dir = testing_dir();
    testing_file(dir, "setup.sql", "\\restrict abc\nCREATE TABLE orders (n int);\n");
    testing_file(dir, "app.sql", "\\set n random(1, 9)\nINSERT INTO orders VALUES (:n);\n");
    g_autoptr(json_t) report =
        run(dir,
            "stacks: [postgres]\ncluster: single\n"
            "workload: {name: app.sql, setup: setup.sql, size: 30MB, wal: 1MB}\n"
            "steps:\n"
            "  - sql: {node: n1, expect: [[true, true]],\n"
            "          run: \"SELECT count(*) > 0, pg_database_size('app') / 2^20 BETWEEN 29 AND "
            "33 FROM orders\"}\n"
            "  - kill: {node: n1}\n  - wait: 5s\n  - heal: all\n  - wait: 5s\n",
            NULL, STATUS_OK);
    assert_saw_outage(json_array_get(json_at(report, "loads"), 0), "pgbench");
    assert_saw_outage(json_array_get(json_at(report, "loads"), 1), "wal");
    g_autofree char *path = g_build_filename(json_text_at(report, "run_dir"), "report.html", NULL);
    g_autofree char *page = file_read_text(path, G_MAXINT, NULL);
    assert_contains(page, "no success for");
}

/* A kill of the whole node spares it, so the loop is never started again. */
static void test_command(void) {
    g_autoptr(json_t) report = run(
        testing_dir(), "stacks: [postgres]\ncluster: single\n" OUTAGE,
        "--workload=sh -c 'while sleep 0.5; do psql -XAtc \"SELECT 1\" \"$DATABASE_URL\"; done'",
        STATUS_OK);
    const json_t *load = json_array_get(json_at(report, "loads"), 0);
    assert_saw_outage(load, "command");
    g_assert_cmpint(figure(load, "restarts"), ==, 0);
    g_auto(ProcessResult) again =
        testing_pglab(STRV("run", json_text_at(report, "run_dir"), "--dry-run"));
    g_assert_cmpint(again.status, ==, STATUS_BAD_INPUT);
    assert_contains(again.err, "give these again: --workload=sh");
}

static void test_bad_scripts(void) {
    static const char *const cases[][2] = {
        {"SELECT 1;\n\\sett a 1\n", "app.sql:2: invalid command"},
        {"SELECT FROM nowhere;\n", "does not work on n1: ERROR:  relation \"nowhere\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(ProcessResult) result = testing_pglab(
            STRV("run", "server-kill", "--stack=postgres", "--cluster=single", "--results",
                 testing_dir(), "--workload", testing_file(testing_dir(), "app.sql", cases[i][0])));
        g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
        assert_contains(result.err, cases[i][1]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_func("/loads/script", test_script);
    g_test_add_func("/loads/command", test_command);
    g_test_add_func("/loads/bad-scripts", test_bad_scripts);
    g_test_add_func("/cdc/plain-slot", test_plain_slot);
    g_test_add_data_func("/cdc/permanent-slot", "pgoutput", test_permanent_slot);
    if (g_test_slow()) {
        g_test_add_func("/cdc/invalidated-slot", test_invalidated_slot);
        g_test_add_data_func("/cdc/test-decoding", "test_decoding", test_permanent_slot);
        g_test_add_func("/cdc/own-offset", test_own_offset);
    }
    return g_test_run();
}
