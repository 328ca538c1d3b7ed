/* pglab suite on a server that others use: what is theirs stays as it is. */
#include "tests/support/pooler.h"
#include "tests/support/suite_server.h"

#define STATISTICS_RESET "SELECT stats_reset FROM pg_stat_bgwriter"
#define SUITE(status, ...) \
    testing_pglab_json(STRV("suite", out_flag(), "--json", __VA_ARGS__), status)

static void make_orders(void) {
    ask("CREATE TABLE orders AS SELECT 7 AS id; CREATE INDEX by_id ON orders (id)");
}

static void drop_intact_orders(void) {
    g_assert_cmpstr(ask("SELECT sum(id) || ' ' || 'by_id'::regclass FROM orders"), ==, "7 by_id");
    ask("DROP TABLE orders");
}

static void test_probes_beside_a_table(void) {
    make_orders();
    ask("CREATE PUBLICATION feed; CREATE ROLE app; SELECT lo_create(77)");
    const char *before = state_of("postgres");
    g_autoptr(json_t) report = SUITE(
        STATUS_OK, url_with(""), NO_UPSTREAM, "--allow-dirty", "--timeout=1s",
        probes_flag(
            "- {id: typo, setup: CREATE TABLE orders (i innt), probe: SELECT, teardown: DROP TABLE "
            "orders}\n"
            "- {id: late, setup: SELECT pg_sleep(600), probe: SELECT, teardown: DROP TABLE "
            "orders}\n"
            "- {id: first, core: true, setup: DROP TABLE IF EXISTS orders, probe: CREATE TABLE "
            "orders (), serial: true}\n"
            "- {id: index, probe: DROP INDEX IF EXISTS by_id}\n"
            "- {id: reads, core: true, validate: {returns_value: {sql: TABLE orders, equals: 7}}}\n"
            "- {id: own-role, core: true, probe: 'CREATE ROLE r_{runid}'}\n"
            "- {id: full-name, probe: DELETE FROM public.orders}\n"
            "- {id: path, probe: [RESET search_path, TRUNCATE orders]}\n"
            "- {id: role, probe: CREATE ROLE app, teardown: DROP ROLE app}\n"
            "- {id: feed, probe: CREATE PUBLICATION feed, teardown: DROP PUBLICATION feed}\n"
            "- {id: blob, probe: SELECT lo_create(77), teardown: SELECT lo_unlink(77)}\n"));
    g_assert_cmpstr(state_of("postgres"), ==, before);
    assert_key(report, "summary", "\"core_total\":3,\"core_passed\":3,\"optional_total\":3,");
    assert_test(report, "full-name", "left out: it may change public.orders");
    assert_test(report, "path", "left out: it changes the search path");
    assert_test(report, "role", "left out: it makes, changes or drops a role");
    assert_key(report, "notes", "Left out 5 tests");
    ask("DROP PUBLICATION feed; DROP ROLE app; SELECT lo_unlink(77)");
    drop_intact_orders();
}

static void test_shipped_probes_beside_a_table(void) {
    make_orders();
    const char *before = state_of("postgres");
    g_autoptr(json_t) report = SUITE(STATUS_OK, url_with(""), NO_UPSTREAM, "--allow-dirty");
    g_assert_cmpint(json_integer_value(json_at(report, "summary.core_passed")), >, 160);
    assert_test(report, "alter-system", "left out: it changes the server's settings");
    g_assert_cmpstr(state_of("postgres"), ==, before);
    drop_intact_orders();
}

/* The table comes after the run has looked, so only the teardown's own search path saves it. */
static void test_interrupted_setup(void) {
    g_autoptr(GSubprocess) process = start_until_asleep(
        STRV(testing_binary(), "suite", url_with(""), out_flag(), NO_UPSTREAM,
             probes_flag("- setup: [CREATE ROLE mine, CREATE TABLE public.mine (), SELECT "
                         "pg_sleep(600), CREATE ROLE theirs]\n"
                         "  id: slow\n  probe: CREATE TABLE orders ()\n"
                         "  teardown: [BEGIN, SELECT 1/0, ROLLBACK, DROP TABLE orders]\n")));
    make_orders();
    ask("CREATE ROLE theirs; CREATE SCHEMA mine");
    interrupt_sleeper(process);
    g_assert_cmpstr(ask("SELECT concat(to_regrole('mine'), to_regclass('public.mine'))"), ==, "");
    ask("DROP ROLE theirs; DROP SCHEMA mine");
    drop_intact_orders();
}

static void test_made_meanwhile(void) {
    const char *before = state_of("postgres");
    g_autoptr(GSubprocess) process =
        start_until_asleep(STRV(testing_binary(), "suite", url_with(""), out_flag(),
                                "--only=regress-hang", corpus_flag("test: hang\n", "")));
    g_assert_cmpstr(ask("SELECT to_regrole('regress_left')"), ==, "regress_left");
    ask("CREATE DATABASE regression_billing");
    ask("CREATE ROLE regress_billing; CREATE TABLE n ()");
    interrupt_sleeper(process);
    ask("DROP DATABASE regression_billing");
    ask("DROP ROLE regress_billing; DROP TABLE n");
    g_assert_cmpstr(state_of("postgres"), ==, before);
}

static void test_upstream_beside_a_database(void) {
    ask("CREATE DATABASE test_database_exists");
    const char *before = state_of("postgres");
    const char *reset = ask(STATISTICS_RESET);
    const char *corpus =
        corpus_flag("test: drops resets own-name sum\n", "test: plain\ntest: role\n");
    g_autoptr(json_t) careful = SUITE(STATUS_INCONCLUSIVE, url_with(""), "--no-probes", corpus);
    g_assert_cmpstr(state_of("postgres"), ==, before);
    g_assert_cmpstr(ask(STATISTICS_RESET), ==, reset);
    assert_key(careful, "summary", "\"core_total\":2,\"core_passed\":2,");
    assert_test(careful, "regress-drops", "left out: it makes, changes or drops a database");
    assert_test(careful, "regress-resets", "left out: it resets statistics");
    assert_test(careful, "regress-sum",
                "left out: it may need what a test that was left out makes");
    assert_key(careful, "not_run",
               "5 tests: the server may hold other data (it has test_database_exists)");

    g_autoptr(json_t) all = SUITE(STATUS_OK, url_with(""), "--no-probes", corpus, "--disposable");
    assert_key(all, "summary", "\"core_total\":7,\"core_passed\":7,");
    g_assert_cmpstr(ask(STATISTICS_RESET), !=, reset);
    g_assert_cmpstr(ask("SELECT count(*) FROM pg_database"), ==, "3");
}

/* Even on a disposable server: the test would fail for it, and its clean-up must not take it. */
static void test_name_is_taken(void) {
    ask("CREATE ROLE regress_spec");
    g_autoptr(json_t) report = SUITE(STATUS_INCONCLUSIVE, url_with(""), "--only=isolation-*",
                                     "--disposable", corpus_flag("", "test: plain\ntest: role\n"));
    assert_test(report, "isolation-role", "it takes the name regress_spec");
    ask("DROP ROLE regress_spec");
}

static void test_given_regression(void) {
    ask("CREATE DATABASE regression");
    const char *before = state_of("regression");
    const char *corpus = corpus_flag("test: sum own-name\n", "");
    g_autoptr(json_t) report =
        SUITE(STATUS_OK, url_with("dbname=regression"), "--only=regress-*", corpus);
    assert_key(report, "summary", "\"core_total\":3,\"core_passed\":3,");
    g_assert_cmpstr(state_of("regression"), ==, before);

    make_orders();
    g_autoptr(json_t) beside =
        SUITE(STATUS_INCONCLUSIVE, url_with("dbname=regression"), "--only=regress-own-name",
              "--only=regress-test_setup", corpus);
    assert_key(beside, "not_run", "the database postgres is not fresh: it has public.orders");
    drop_intact_orders();
    ask("DROP DATABASE regression");
}

/* Each statement goes to another connection than the SET of the search path did. */
static void test_probes_behind_a_pooler(void) {
    const Target *pooled = pooler_start(suite_server(), "postgres");
    const char *url = keep(g_strconcat("--url=", target_conninfo(pooled), NULL));
    const char *probes = probes_flag(
        "- {id: tables, core: true, probe: [CREATE TABLE a (), CREATE TABLE b (), TABLE a, TABLE "
        "b]}\n"
        "- id: litters\n  core: true\n  teardown: DROP TABLE orders\n  probe: [SET "
        "statement_timeout = 9000, PREPARE p AS SELECT,"
        " LISTEN c, SELECT pg_advisory_lock(1), CREATE TEMP TABLE t (), SET ROLE pg_monitor]\n");
    const char *before = state_of("postgres");
    g_autoptr(json_t) alone = SUITE(STATUS_OK, url, NO_UPSTREAM, probes);
    g_assert_cmpstr(state_of("postgres"), ==, before);
    g_assert_cmpstr(pooler_leftovers(pooled), ==, "");

    make_orders();
    g_autoptr(json_t) beside =
        SUITE(STATUS_INCONCLUSIVE, url, NO_UPSTREAM, probes, "--allow-dirty");
    assert_test(beside, "litters", "left out: its search path would be lost");
    g_assert_cmpstr(pooler_leftovers(pooled), ==, "");
    drop_intact_orders();
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/harm/probes-beside-a-table", test_probes_beside_a_table);
    g_test_add_func("/harm/shipped-probes-beside-a-table", test_shipped_probes_beside_a_table);
    g_test_add_func("/harm/interrupted-setup", test_interrupted_setup);
    g_test_add_func("/harm/made-meanwhile", test_made_meanwhile);
    g_test_add_func("/harm/upstream-beside-a-database", test_upstream_beside_a_database);
    g_test_add_func("/harm/name-is-taken", test_name_is_taken);
    g_test_add_func("/harm/given-regression", test_given_regression);
    g_test_add_func("/harm/probes-behind-a-pooler", test_probes_behind_a_pooler);
    return suite_server_run_tests();
}
