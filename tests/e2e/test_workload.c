/* `pglab workload` on a real PostgreSQL. */
#include <signal.h>

#include "common/loop.h"
#include "suite/scratch.h"
#include "tests/support/liar.h"
#include "tests/support/pooler.h"
#include "tests/support/testing.h"
#include "tests/support/witnesses.h"

static const Target *server;

static char *ask(const char *sql) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pq) pq = target_open(server, &error);
    g_assert_no_error(error);
    const PGresult *result = pq_query(pq, sql, NULL, SECONDS(10), &error);
    g_assert_no_error(error);
    return PQntuples(result) ? g_strdup(PQgetvalue(result, 0, 0)) : NULL;
}

static char *workload_schema(void) {
    return ask("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'pglab%'");
}

static json_t *check_as(const json_t *run, const char *model, int status) {
    const char *history = json_text_at(run, "history");
    json_t *report = testing_pglab_json(STRV("check", history, "--model", model, "--json"), status);
    g_autoptr(json_t) txns = witnesses_load(history);
    witnesses_verify(txns, report);
    return report;
}

static json_t *run(const char *name, const char *isolation, const char *duration) {
    json_t *report =
        testing_pglab_json(STRV("workload", name, "--url", target_conninfo(server), "--isolation",
                                isolation, "--duration", duration, "--workload-set", "keys=4",
                                "--results", testing_dir(), "--json"),
                           STATUS_OK);
    g_assert_null(workload_schema());
    return report;
}

static void test_serializable(gconstpointer name) {
    g_autoptr(json_t) report = run(name, "SERIALIZABLE", "1s");
    g_assert_cmpstr(json_text_at(report, "workload"), ==, name);
    g_assert_cmpstr(json_text_at(report, "model"), ==, "serializable");
    json_decref(check_as(report, "serializable", STATUS_OK));
}

/* Anomalies come by chance, so a slow machine gets more time to show one. */
static void expect_anomaly(const char *name, const char *isolation, const char *model,
                           const char *type) {
    for (int attempt = 0; attempt < 20; attempt++) {
        g_autoptr(json_t) report = run(name, isolation, "1500ms");
        g_assert_cmpstr(json_text_at(report, "model"), ==, model);
        if (!report_lists(report, "allowed_types", type))
            continue;
        g_autoptr(json_t) stricter = check_as(report, "serializable", STATUS_FAILED);
        g_assert_true(report_lists(stricter, "anomaly_types", type));
        return;
    }
    g_error("%s at %s never showed %s", name, isolation, type);
}

static void test_repeatable_read(void) {
    expect_anomaly("list-append", "repeatable read", "snapshot-isolation", "G2-item");
}

static void test_read_committed(void) {
    expect_anomaly("list-append", "read-committed", "read-committed", "G-single");
    expect_anomaly("rw-register", "read-committed", "read-committed", "lost-update");
    expect_anomaly("bank", "read-committed", "read-committed", "wrong-total");
}

static gboolean has_rows(gpointer schema, GError **why_not) {
    g_free(*(char **)schema);
    *(char **)schema = workload_schema();
    if (!*(char **)schema)
        return error_set(why_not, ERROR_FAILED, "no schema");
    g_autofree char *sql = g_strdup_printf("SELECT k FROM %s.items OFFSET 20", *(char **)schema);
    g_autofree char *key = ask(sql);
    return key || error_set(why_not, ERROR_FAILED, "too few rows");
}

/* Gives the schema, once the workload is under way in it. */
static char *start(const char *duration, GSubprocess **child) {
    g_autoptr(GError) error = NULL;
    *child =
        process_spawn(&(ProcessSpec){.argv = STRV(testing_binary(), "workload", "list-append",
                                                  "--url", target_conninfo(server), "--duration",
                                                  duration, "--results", testing_dir())},
                      G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, &error);
    g_assert_no_error(error);
    char *schema = NULL;
    loop_until("the workload", has_rows, &schema, MILLIS(20), SECONDS(60), &error);
    g_assert_no_error(error);
    return schema;
}

static char *finish(GSubprocess *child) {
    char *output = NULL;
    g_assert_true(g_subprocess_communicate_utf8(child, NULL, NULL, &output, NULL, NULL));
    g_assert_true(g_subprocess_get_if_exited(child));
    g_assert_null(workload_schema());
    return output;
}

static void test_lost_row(void) {
    g_autoptr(GSubprocess) child = NULL;
    g_autofree char *schema = start("5s", &child);
    g_autofree char *sql = g_strdup_printf(
        "DELETE FROM %s.items WHERE k = (SELECT min(k) FROM %s.items)", schema, schema);
    g_assert_null(ask(sql));
    g_autofree char *output = finish(child);
    g_assert_cmpint(g_subprocess_get_exit_status(child), ==, STATUS_FAILED);
    assert_contains(output, "lost-write: an acknowledged write");
}

static void test_interrupt(void) {
    g_autoptr(GSubprocess) child = NULL;
    g_free(start("10m", &child));
    g_subprocess_send_signal(child, SIGINT);
    g_autofree char *output = finish(child);
    g_assert_cmpint(g_subprocess_get_exit_status(child), >, STATUS_FAILED);
    g_assert_null(strstr(output, "holds"));
}

static void test_refusals(void) {
    static const char *const CASES[][4] = {
        {"list-apend", "--seed", "1", "list-append"},
        {"ledger", "--seed", "1", "only in a lab"},
        {"bank", "--isolation", "serialisable", "serializable"},
        {"bank", "--workload-set", "keys=1", "from 2 to 100"},
        {"bank", "--workload-set", "client=1", "clients"},
        {"bank", "--workload-set", "rate", "KEY=VALUE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(ProcessResult) result =
            testing_pglab(STRV("workload", CASES[i][0], CASES[i][1], CASES[i][2], "--url",
                               target_conninfo(server), "--results", testing_dir()));
        g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
        assert_contains(result.err, CASES[i][3]);
    }
}

static void test_read_only_server(void) {
    g_autoptr(Target) target =
        target_with(server, "options", "-c default_transaction_read_only=on");
    g_auto(ProcessResult) result = testing_pglab(
        STRV("workload", "bank", "--url", target_conninfo(target), "--results", testing_dir()));
    g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    assert_contains(result.err, "cannot make a schema");
}

static void run_briefly(const char *url) {
    json_decref(testing_pglab_json(STRV("workload", "list-append", "--url", url, "--duration=500ms",
                                        "--results", testing_dir(), "--json"),
                                   STATUS_OK));
}

static void test_pooler(void) {
    const Target *pooled = pooler_start(server, "postgres");
    run_briefly(target_conninfo(pooled));
    g_assert_cmpstr(pooler_leftovers(pooled), ==, "");

    g_autoptr(Pq) careless = target_open(pooled, NULL);
    g_assert_nonnull(pq_query(careless, "SET lock_timeout = 1000", NULL, SECONDS(60), NULL));
    g_assert_cmpstr(pooler_leftovers(pooled), ==, "lock_timeout");
}

static void test_server_without_timeouts(void) {
    run_briefly(
        liar_start(server, (const Lie[]){{LIE_REQUEST, "lock_timeout", "lack_timeout"}, {0}}));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Postgres) postgres = postgres_find(NULL, 0, &error);
    g_assert_no_error(error);
    g_autoptr(Scratch) scratch = scratch_start(&(ScratchSpec){.postgres = postgres}, &error);
    g_assert_no_error(error);
    server = scratch_target(scratch);
    g_test_add_data_func("/workload/serializable/list-append", "list-append", test_serializable);
    g_test_add_data_func("/workload/serializable/rw-register", "rw-register", test_serializable);
    g_test_add_data_func("/workload/serializable/bank", "bank", test_serializable);
    g_test_add_func("/workload/repeatable-read", test_repeatable_read);
    g_test_add_func("/workload/read-committed", test_read_committed);
    g_test_add_func("/workload/lost-row", test_lost_row);
    g_test_add_func("/workload/interrupt", test_interrupt);
    g_test_add_func("/workload/refusals", test_refusals);
    g_test_add_func("/workload/read-only-server", test_read_only_server);
    g_test_add_func("/workload/pooler", test_pooler);
    g_test_add_func("/workload/server-without-timeouts", test_server_without_timeouts);
    return g_test_run();
}
