/* Users' Patroni files, as the real Patroni reads and runs them. */
#include "tests/support/testing.h"

#define SECRET "hunter2"

static const json_t *difference(const json_t *report, const char *key) {
    const json_t *all = json_at(report, "differences");
    for (size_t i = 0; i < json_array_size(all); i++)
        if (g_str_equal(json_text_at(json_array_get(all, i), "key"), key))
            return json_array_get(all, i);
    return NULL;
}

static void assert_differs(const json_t *report, const char *key, const char *side,
                           const char *words) {
    if (!difference(report, key))
        g_error("%s is no difference", key);
    assert_contains(json_text_at(difference(report, key), side), words);
}

static json_t *dry_run(const char *text, const char *release) {
    return testing_pglab_json(STRV("run", "isolate-primary", "--dry-run", "--json", "--patroni",
                                   release, "--cluster",
                                   testing_file(testing_dir(), "patroni.yml", text)),
                              STATUS_OK);
}

static void test_meaning(void) {
    const char *file =
        "\xEF\xBB\xBFscope: shop\r\n"
        "synchronus_mode: true\r\n"
        "postgres_major: 9\n"
        "bootstrap:\n"
        "  dcs:\n"
        "    {retry_timeout: 30, pg_shard: a, failsafe_mode: 2, standby_cluster: {}, "
        "check_timeline: 1,\n"
        "     member_slots_ttl: 1h, postgresql: {parameters: {wal_keep_segments: 10, "
        "max_connections: 5, work_mme: 1MB}}}\n"
        "postgresql:\n"
        "  callbacks:\n"
        "  use_slots: false\n"
        "  watchdog: {mode: required}\n"
        "  custom_conf: /" SECRET "\n"
        "  remove_data_directory_on_rewind_failure: true\n"
        "  parameters: {wal_level: logical, shared_preload_libraries: 'auto_explain, absent'}\n"
        "tags: {nosync: 'false'}\n";
    g_autoptr(json_t) plan = dry_run(file, "4.1.6");
    assert_differs(plan, "synchronus_mode", "yours", "did you mean 'synchronous_mode'");
    g_assert_cmpstr(json_text_at(difference(plan, "pg_shard"), "yours"), ==,
                    "is ignored by Patroni");
    assert_differs(plan, "loop_wait", "lab", "is 1,");
    assert_differs(plan, "retry_timeout", "lab", "is 14,");
    assert_differs(plan, "failsafe_mode", "lab", "is off");
    assert_differs(plan, "postgresql.parameters.wal_keep_segments", "lab", "wal_keep_size 160MB");
    assert_differs(plan, "postgresql.parameters.max_connections", "lab", "is 100");
    assert_differs(plan, "postgresql.parameters.work_mme", "yours", "'work_mem'");
    assert_differs(plan, "postgresql.parameters.wal_level", "yours", "only under bootstrap.dcs");
    assert_differs(plan, "postgresql.parameters.shared_preload_libraries", "yours", "loads absent");
    assert_differs(plan, "postgresql.use_slots", "yours", "only under bootstrap.dcs");
    assert_differs(plan, "postgresql.watchdog", "yours", "only at the top");
    assert_differs(plan, "postgresql.custom_conf", "lab", "left out");
    assert_differs(plan, "tags.nosync", "lab", "is true");
    assert_differs(plan, "PostgreSQL", "yours", "is 9");
    for (const char *const *key =
             STRV("check_timeline", "member_slots_ttl", "standby_cluster", "postgresql.callbacks",
                  "postgresql.remove_data_directory_on_rewind_failure");
         *key; key++)
        g_assert_null(difference(plan, *key));
    const json_t *all = json_at(plan, "differences");
    for (size_t i = 1; i < json_array_size(all); i++)
        g_assert_cmpint(json_is_true(json_at(json_array_get(all, i), "may_change_verdict")), <=,
                        json_is_true(json_at(json_array_get(all, i - 1), "may_change_verdict")));
    if (!g_test_slow())
        return;
    g_autoptr(json_t) old = dry_run(file, "3.0.2");
    g_assert_null(difference(old, "retry_timeout"));
    assert_differs(old, "member_slots_ttl", "yours", "ignored");
}

static void test_all_problems_at_once(void) {
    const char *file = testing_file(testing_dir(), "p.yml",
                                    "instances: 0\n"
                                    "ttl: soon\n"
                                    "standby_cluster: {host: " SECRET "}\n"
                                    "postgresql:\n"
                                    "  parameters: {timezone: Mars/Olympus}\n");
    g_auto(ProcessResult) result = testing_pglab(
        STRV("run", "isolate-primary", "--cluster", file, "--set", "synchronous_mod=on", "--set",
             "failsafe_mode=flase", "--set", "postgresql.parameters.work_mem=plenty", "--set",
             "tags.nofailover=true", "--results", testing_dir()));
    g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    for (const char *const *part = STRV(
             "p.yml:1:", "p.yml:2:", "p.yml:3:", "p.yml:5:", "did you mean 'synchronous_mode'?",
             "'flase'", "'plenty'", "forbid it to lead");
         *part; part++)
        assert_contains(result.err, *part);
    g_assert_null(strstr(result.err, SECRET));
}

static json_t *described(const json_t *report) {
    g_autofree char *path = g_build_filename(json_text_at(report, "run_dir"), "run.json", NULL);
    return json_read_file(path, NULL);
}

static void assert_failover(const json_t *report, const char *from, const char *to) {
    const json_t *failovers = json_at(report, "failovers");
    g_assert_cmpuint(json_array_size(failovers), ==, 1);
    g_assert_cmpstr(json_text_at(json_array_get(failovers, 0), "from.server"), ==, from);
    g_assert_cmpstr(json_text_at(json_array_get(failovers, 0), "to.server"), ==, to);
}

#define NODE(name, zone, more)                                                    \
    "name: " name "\nzone: " zone "\n" more "restapi: {connect_address: '" SECRET \
    ".example:8008'}\n"                                                           \
    "postgresql: {pre_promote: /bin/false, authentication: {superuser: {password: " SECRET "}}}\n"

/* The tagged node is the only one left for a whole horizon. Without the file's checksums, no node
 * could be rewound. */
static void test_file_for_each_node(void) {
    const char *files = testing_dir();
    testing_file(files, "a.yml", NODE("db-a", "far", "tags: {nofailover: true}\n"));
    testing_file(files, "b.yml", NODE("db-b", "east", "bootstrap: {initdb: [data-checksums]}\n"));
    testing_file(files, "c.yml", NODE("db-c", "west", "tags: {nosync: true}\n"));
    testing_file(files, "show-config.yml",
                 "{ttl: 20, loop_wait: 2, retry_timeout: 3, maximum_lag_on_failover: 100000000,\n"
                 " postgresql: {use_pg_rewind: true, parameters: {wal_log_hints: off, "
                 "log_file_mode: 0600}}}");
    const char *scenario =
        testing_file(testing_dir(), "s.yaml",
                     "steps:\n"
                     "- sql: {node: primary, run: SHOW data_checksums, expect: 'on'}\n"
                     "- wait: 1s\n"
                     "- kill: {node: [zone:primary, db-c]}\n"
                     "- wait: horizon\n"
                     "- sql: {node: db-a, run: SELECT pg_is_in_recovery(), expect: true}\n"
                     "- start: {node: db-c}\n"
                     "- wait: {until: takeover, at_most: 90s, optional: false}\n"
                     "- heal: all\n"
                     "expect: {durability: any}\n");
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("run", scenario, "--cluster", files, "--results", testing_dir(), "--json"), STATUS_OK);
    assert_failover(report, "n2", "n3");

    const char *dir = json_text_at(report, "run_dir");
    g_auto(ProcessResult) leak = {0};
    g_assert_true(
        process_run(&(ProcessSpec){.argv = STRV("grep", "-r", SECRET "\\|/bin/false", dir)},
                    SECONDS(60), &leak, NULL));
    g_assert_cmpstr(leak.out, ==, "");

    file_remove_tree(files);
    file_remove_tree(scenario);
    g_autoptr(json_t) first = described(report);
    g_autoptr(json_t) again =
        testing_pglab_json(STRV("run", dir, "--dry-run", "--json"), STATUS_OK);
    for (const char *const *key =
             STRV("scenario", "cluster", "seed", "time", "expect", "differences", "users_cluster");
         *key; key++)
        g_assert_true(json_equal(json_at(first, *key), json_at(again, *key)));
    g_assert_cmpstr(json_text_at(json_array_get(json_at(again, "nodes"), 2), "alias"), ==, "db-c");
}

static void test_store(gconstpointer store) {
    g_autofree char *text = g_strdup_printf(
        "%s: {hosts: [a], host: 'localhost:8500'}\nscope: shop\nbootstrap:\n"
        "  dcs: {ttl: 20, loop_wait: 2, retry_timeout: 3, synchronous_mode: quorum,\n"
        "        synchronous_mode_strict: true, postgresql: {use_pg_rewind: true}}\n",
        (const char *)store);
    const char *file = testing_file(testing_dir(), "patroni.yml", text);
    g_autoptr(json_t) plan = testing_pglab_json(
        STRV("run", "isolate-primary", "--cluster", file, "--dry-run", "--json"), STATUS_OK);
    if (difference(plan, store)) {
        g_test_skip(json_text_at(difference(plan, store), "lab"));
        return;
    }
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("run", "isolate-primary", "--cluster", file, "--results", testing_dir(), "--json"),
        STATUS_OK);
    g_autoptr(json_t) run = described(report);
    g_assert_nonnull(json_object_get(json_at(run, "versions"), store));
    g_assert_null(json_at(run, "versions.etcd"));
    g_assert_cmpuint(json_array_size(json_at(report, "failovers")), >, 0);
}

static void test_report(gconstpointer scenario) {
    g_autoptr(json_t) report =
        testing_pglab_json(STRV("run", scenario, "--results", testing_dir(), "--json"), STATUS_OK);
    g_assert_cmpint(json_array_size(json_at(report, "failovers")) == 0, ==,
                    g_str_has_suffix(scenario, "control"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_func("/patroni-files/meaning", test_meaning);
    g_test_add_func("/patroni-files/all-problems-at-once", test_all_problems_at_once);
    g_test_add_func("/patroni-files/file-for-each-node", test_file_for_each_node);
    g_test_add_data_func("/patroni-files/consul", "consul", test_store);
    g_test_add_data_func("/patroni-files/zookeeper", "zookeeper", test_store);
    if (g_test_slow()) {
        g_test_add_data_func("/patroni-files/3646", "reports/patroni-3646", test_report);
        g_test_add_data_func("/patroni-files/3646-control", "reports/patroni-3646-control",
                             test_report);
    }
    return g_test_run();
}
