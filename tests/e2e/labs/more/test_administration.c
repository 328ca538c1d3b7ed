/* What an administrator does to real clusters: restarts, reloads, a pause, a failover by hand, and
 * SQL. */
#include <glib/gstdio.h>

#include "common/postgres.h"
#include "tests/support/testing.h"

static json_t *run(const char *stack, const char *scenario, int status) {
    const char *path = testing_file(testing_dir(), "s.yaml", scenario);
    return testing_pglab_json(
        STRV("run", path, "--stack", stack, "--results", testing_dir(), "--json"), status);
}

static void assert_failed_over_to(const json_t *report, const char *node) {
    const json_t *failovers = json_at(report, "failovers");
    g_assert_cmpuint(json_array_size(failovers), ==, 1);
    g_assert_cmpstr(json_text_at(json_array_get(failovers, 0), "to.server"), ==, node);
}

/* max_connections takes a restart, so its new value shows that each instance had one. */
static void test_patroni(void) {
    g_autoptr(json_t) report =
        run("patroni",
            "cluster: sync-nq-3\n"
            "set: {ttl: 20, loop_wait: 2, retry_timeout: 5}\n"
            "steps:\n"
            "  - configure: {set: {postgresql.parameters.max_connections: 120}}\n"
            "  - sql: {node: databases, run: SHOW max_connections, expect: 100}\n"
            "  - restart: {node: [standbys, primary]}\n"
            "  - sql: {node: databases, run: SHOW max_connections, expect: 120}\n"
            "  - configure: {node: n2, set: {tags.nosync: true}}\n"
            "  - wait:\n"
            "      until: {node: primary, run: SHOW synchronous_standby_names, expect: n3}\n"
            "      optional: false\n"
            "  - wait: 5s\n"
            "  - automation: {paused: true}\n"
            "  - kill: {node: primary}\n"
            "  - wait: horizon\n"
            "  - sql: {node: [n2, n3], run: SELECT pg_is_in_recovery(), expect: true}\n"
            "  - failover: {to: n3}\n"
            "  - automation: {paused: false}\n"
            "expect: {convergence: any}\n",
            STATUS_OK);
    assert_failed_over_to(report, "n3");
}

static void test_streaming(gconstpointer stack) {
    gboolean repmgr = g_str_equal(stack, "repmgr");
    g_autofree char *scenario = g_strdup_printf(
        "steps:\n"
        "  - configure: {set: {parameters.max_files_per_process: 500}}\n"
        "  - configure: {node: n2, set: {parameters.log_line_prefix: \"o'k\"}}\n"
        "  - sql: {node: n2, run: SHOW log_line_prefix, expect: \"o'k\"}\n"
        "%s"
        "  - restart: {node: [primary, databases], order: reverse}\n"
        "  - sql: {node: databases, run: SHOW max_files_per_process, expect: 500}\n"
        "  - stop: {node: primary}\n"
        "%s"
        "  - failover: {to: n2}\n"
        "  - wait: {until: takeover, optional: false}\n"
        "  - wait:\n"
        "      until: {node: n2, as: superuser, run: SELECT count(*) = 1 FROM "
        "pg_stat_replication}\n"
        "      optional: false\n"
        "      at_most: 60s\n"
        "expect: {convergence: violated, durability: any, single_acker: any, recovery: any}\n",
        repmgr ? "  - automation: {paused: true}\n" : "", repmgr ? "  - wait: horizon\n" : "");
    g_autoptr(json_t) report = run(stack, scenario, STATUS_OK);
    assert_failed_over_to(report, "n2");
}

static void test_restart(gconstpointer stack) {
    g_autoptr(json_t) report =
        run(stack,
            "steps:\n"
            "  - configure: {set: {parameters.max_files_per_process: 500}}\n"
            "  - restart: {node: [standbys, primary]}\n"
            "  - sql: {node: databases, run: SHOW max_files_per_process, expect: 500}\n",
            STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "verdict"), ==, "holds");
}

/* Each node's Patroni is asked for its version by the step itself. */
static void test_upgrade_patroni(void) {
    g_autoptr(json_t) report =
        run("patroni",
            "cluster: sync-nq-3\n"
            "set: {version: 4.0.3, ttl: 20, loop_wait: 2, retry_timeout: 5}\n"
            "steps: [upgrade: {node: [standbys, primary], to: {patroni: 4.1.6}}]\n"
            "expect: {failover: yes}\n",
            STATUS_OK);
    g_assert_cmpuint(json_array_size(json_at(report, "faults")), ==, 3);
}

/* The new release stays through a later restart. */
static void test_upgrade_postgres(gconstpointer stack) {
    g_autoptr(Postgres) installed = postgres_find(NULL, 0, NULL);
    g_autofree char *micromamba = g_find_program_in_path("micromamba");
    if (!micromamba || installed->major != 15) {
        g_test_skip("it needs PostgreSQL 15, and micromamba for another release of that");
        return;
    }
    g_autofree char *scenario =
        g_strdup_printf("cluster: async-3\n"
                        "steps:\n"
                        "  - upgrade: {node: standbys, to: {postgres: 15.9}}\n"
                        "%s"
                        "  - upgrade: {node: primary, to: {postgres: 15.9}}\n"
                        "  - restart: {node: n2}\n"
                        "  - sql: {node: databases, run: SHOW server_version_num, expect: 150009}\n"
                        "expect: {failover: no}\n",
                        g_str_equal(stack, "patroni") ? "  - automation: {paused: true}\n" : "");
    json_decref(run(stack, scenario, STATUS_OK));
}

static void remove_tree(gpointer path) {
    file_remove_tree(path);
    g_free(path);
}

/* Outside /tmp, of which each node has its own anyway. */
static const char *make_open_folder(void) {
    char *folder = g_mkdtemp(g_strdup("/var/tmp/pglab-test-XXXXXX"));
    g_assert_nonnull(folder);
    g_test_queue_destroy(remove_tree, folder);
    g_chmod(folder, 0777);
    return folder;
}

static void test_sql(void) {
    const char *folder = make_open_folder();
    const char *file = testing_file(folder, "mine", "text");
    g_chmod(file, 0644);
    g_autofree char *scenario = g_strdup_printf(
        "cluster: single\n"
        "steps:\n"
        "  - sql: {node: n1, as: superuser, database: postgres, expect: [[postgres, postgres]],\n"
        "          run: 'SELECT current_user, current_database()'}\n"
        "  - sql: {node: n1, run: 'SELECT 1, 2, null', expect: [[1, 2, null]]}\n"
        "  - sql: {node: n1, run: 'SELECT 1', expect: 2}\n"
        "  - sql: {node: n1, as: superuser, run: \"SELECT pg_stat_file('%s', true)\", expect: "
        "null}\n"
        "  - sql: {node: n1, as: superuser, may_fail: true, run: \"COPY (SELECT 1) TO '%s/new'\"}\n"
        "  - wait: {until: {node: n1, run: 'DELETE FROM pglab.writes RETURNING true'}, at_most: "
        "1s}\n",
        file, folder);
    g_autoptr(json_t) report = run("postgres", scenario, STATUS_FAILED);
    g_autofree char *mismatches = json_line(json_at(report, "mismatches"));
    g_assert_cmpstr(mismatches, ==,
                    "[\"on n1 the SQL of line 6 gave \\\"1\\\"; expected \\\"2\\\"\"]");
    g_assert_cmpstr(json_text_at(report, "verdict"), ==, "holds");
    g_autofree char *caveats = json_line(json_at(report, "caveats"));
    assert_contains(caveats, "wait_missed");
    assert_contains(caveats, "operation_refused");
    g_auto(GStrv) names = file_list(folder);
    g_assert_cmpuint(g_strv_length(names), ==, 1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_func("/administration/sql", test_sql);
    g_test_add_func("/administration/patroni", test_patroni);
    if (g_test_slow()) {
        g_test_add_func("/upgrade/patroni", test_upgrade_patroni);
        g_test_add_data_func("/upgrade/postgres/alone", "postgres", test_upgrade_postgres);
        g_test_add_data_func("/upgrade/postgres/under-patroni", "patroni", test_upgrade_postgres);
        g_test_add_data_func("/administration/postgres", "postgres", test_streaming);
        g_test_add_data_func("/administration/repmgr", "repmgr", test_streaming);
        g_test_add_data_func("/administration/pg_auto_failover", "pg_auto_failover", test_restart);
    }
    return g_test_run();
}
