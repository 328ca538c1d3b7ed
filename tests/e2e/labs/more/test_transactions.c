/* The transactional workloads across real failovers. */
#include "tests/support/testing.h"
#include "tests/support/witnesses.h"

/* Gives the report's part on isolation, with its witnesses verified. */
static json_t *run(const char *scenario, const char *workload, const char *setting) {
    g_autoptr(json_t) report =
        testing_pglab_json(STRV("run", scenario, "--workload", workload, "--workload-set", setting,
                                "--results", testing_dir(), "--json"),
                           STATUS_OK);
    g_autofree char *history =
        g_build_filename(json_text_at(report, "run_dir"), "transactions.jsonl", NULL);
    g_autoptr(json_t) txns = witnesses_load(history);
    json_t *isolation = json_at(report, "isolation");
    witnesses_verify(txns, isolation);
    g_assert_cmpstr(json_text_at(isolation, "workload"), ==, workload);
    return json_incref(isolation);
}

static void test_async(gconstpointer workload) {
    g_autoptr(json_t) report = run("txn01-async-failover", workload, "isolation=serializable");
    g_assert_true(report_lists(report, "anomaly_types", "lost-write"));
}

/* The same on the planted manager, whose timers are short: the clients work for all of a run's
 * time. It fences late, since the old primary's clients may first wait for the locks of sessions
 * that the cut has stranded. */
static void test_quick_failover(void) {
    const char *scenario =
        testing_file(testing_dir(), "s.yaml",
                     "stacks: [planted]\ncluster: async-3\n"
                     "set: {defect: fences-late, lasts: 4.5s}\n"
                     "steps: [wait: 2s, partition: {isolate: [primary]}, wait: {until: takeover}, "
                     "wait: 5s, heal: all]\n"
                     "expect: {isolation: violated, durability: violated, single_acker: any}\n");
    g_autoptr(json_t) report = run(scenario, "list-append", "isolation=serializable");
    g_assert_true(report_lists(report, "anomaly_types", "lost-write"));
}

static void test_sync(void) {
    g_autoptr(json_t) report = run("txn02-sync-failover", "list-append", "cancel_after=1s");
    g_assert_cmpstr(json_text_at(report, "verdict"), ==, "holds");
    g_assert_cmpint(json_integer_value(json_at(report, "cancelled_sync.commits")), >, 0);
}

static void test_standby_reads(void) {
    g_autoptr(json_t) report = run("txn01-async-failover", "list-append", "standby_reads=true");
    g_assert_cmpstr(json_text_at(report, "model"), ==, "snapshot-isolation");
    g_assert_true(report_lists(report, "anomaly_types", "lost-write"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_func("/transactions/quick-failover", test_quick_failover);
    if (g_test_slow()) {
        g_test_add_data_func("/transactions/async/list-append", "list-append", test_async);
        g_test_add_data_func("/transactions/async/rw-register", "rw-register", test_async);
        g_test_add_data_func("/transactions/async/bank", "bank", test_async);
        g_test_add_func("/transactions/sync", test_sync);
        g_test_add_func("/transactions/standby-reads", test_standby_reads);
    }
    return g_test_run();
}
