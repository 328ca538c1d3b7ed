/* pglab suite and pglab oracle on targets that lack things, and that a test leaves broken. Each is
 * a real PostgreSQL: behind a relay that spoils some statements, or reached by a role that locks
 * itself out. */
#include "tests/support/liar.h"
#include "tests/support/suite_server.h"

#define LIES(...) ((const Lie[]){__VA_ARGS__, {0}})
#define SUITE(status, ...) \
    testing_pglab_json(STRV("suite", out_flag(), "--json", __VA_ARGS__), status)
#define ORACLE(status, ...)                                                                 \
    testing_pglab_json(                                                                     \
        STRV("oracle", "--json", "--oracle", target_conninfo(suite_server()), __VA_ARGS__), \
        status)
#define LOCK_OUT "ALTER ROLE app NOLOGIN"
#define HANG_UP "SELECT pg_terminate_backend(pg_backend_pid())"
/* It spares a stock server and the oracle, which have another role or have TLS. */
#define FATAL_TO_APP                                                                       \
    "DO $$BEGIN IF session_user = 'app' AND current_setting('ssl') = 'off' THEN " LOCK_OUT \
    "; COMMIT; PERFORM pg_terminate_backend(pg_backend_pid()); END IF; END$$"

static const char *honest(void) {
    return target_conninfo(suite_server());
}

static const char *as_app(void) {
    ask("DROP ROLE IF EXISTS app; CREATE ROLE app LOGIN SUPERUSER PASSWORD 'app-secret'");
    return keep(g_strconcat(honest(), " user=app password=app-secret", NULL));
}

/* As a restart would, it lets the role in again, with its first settings. */
static const char *restart_flag(const char *more) {
    g_autoptr(GString) url = g_string_new(honest());
    g_string_replace(url, "'", "", 0);
    return keep(g_strdup_printf("--restart-command=psql -X '%s' -c 'ALTER ROLE app LOGIN'"
                                " -c 'ALTER ROLE app RESET ALL' %s",
                                url->str, more));
}

static const char *corpus_with_lock_out(void) {
    const char *flag = corpus_flag("test: lock-out\ntest: sum\n", "test: plain\ntest: litters\n");
    const char *root = strchr(flag, '=') + 1;
    for (const char *const *path = STRV("sql/lock-out.sql", "expected/lock-out.out"); *path; path++)
        testing_file(root, keep(g_strconcat("src/test/regress/", *path, NULL)), FATAL_TO_APP ";\n");
    return flag;
}

static void test_bare_server(void) {
    const char *url =
        liar_start(suite_server(), LIES({LIE_REQUEST, "CREATE SCHEMA", "REFUSE SCHEMA"},
                                        {LIE_REQUEST, "CREATE DATABASE", "REFUSE DATABASE"},
                                        {LIE_REQUEST, "pg_identify_object", "no_identify_object"},
                                        {LIE_REQUEST, "CREATE EXTENSION", "REFUSE EXTENSION"},
                                        {LIE_HANG_UP, "pg_extension", NULL},
                                        {LIE_HANG_UP, "pg_terminate_backend", NULL}));
    const char *probes = probes_flag(
        "- {id: table, core: true, probe: [CREATE TABLE t (), CREATE VIEW v AS TABLE t]}\n"
        "- {id: again, core: true, serial: true, probe: CREATE TABLE t ()}\n"
        "- {id: wrong, core: true, probe: SELECT absent()}\n"
        "- {id: needy, extension: hstore, probe: SELECT}\n");
    const char *before = state_of("postgres");
    g_autoptr(json_t) report = SUITE(STATUS_FAILED, "--url", url, NO_UPSTREAM, probes);
    assert_key(report, "summary", "\"core_total\":3,\"core_passed\":2,");
    assert_key(report, "skipped", "the extension hstore cannot be had");
    assert_key(report, "not_run", "[]");
    g_assert_cmpstr(state_of("postgres"), ==, before);

    g_autoptr(json_t) compared = ORACLE(STATUS_FAILED, "--url", url, "--disposable", "diff",
                                        "CREATE TABLE t ()", "CREATE SCHEMA s");
    assert_key(compared, "levels.L3", "\"passed\":2,");
    g_assert_cmpstr(state_of("postgres"), ==, before);

    ask("CREATE TABLE t AS SELECT 7");
    g_autoptr(json_t) beside =
        SUITE(STATUS_INCONCLUSIVE, "--url", url, NO_UPSTREAM, probes, "--allow-dirty");
    assert_key(beside, "summary", "\"skipped\":4,");
    g_assert_cmpstr(ask("TABLE t"), ==, "7");
    ask("DROP TABLE t");
}

static void test_nothing_vanishes(void) {
    g_autoptr(json_t) alone = SUITE(STATUS_INCONCLUSIVE, url_with(""), "--only=regress-sum",
                                    "--only=regress-typo", corpus_flag("test: sum\n", ""));
    assert_key(alone, "not_run", "regress-typo: the options select no test");

    const char *corpus = corpus_flag("test: sum\n", "");
    const char *root = strchr(corpus, '=') + 1;
    testing_file(root, "src/test/regress/sql/test_setup.sql", "");
    testing_file(root, "src/test/regress/expected/test_setup.out", "");
    g_autoptr(json_t) hopeless =
        SUITE(STATUS_INCONCLUSIVE, url_with(""), "--only=regress-sum", corpus);
    assert_test(hopeless, "regress-sum", "a stock server fails it too");

    g_autoptr(json_t) report =
        SUITE(STATUS_FAILED, "--url", as_app(), "--disposable", "--restart-command=false",
              corpus_with_lock_out(), probes_flag("- {id: last, probe: SELECT}\n"));
    assert_key(report, "summary", "\"core_total\":2,\"core_passed\":1,");
    for (const char *const *id =
             STRV("regress-sum", "isolation-plain", "isolation-litters", "last");
         *id; id++)
        assert_key(report, "skipped", *id);
    ask("DROP DATABASE regression");
    ask("DROP ROLE regress_left");
}

static void test_restarts(void) {
    const char *url = as_app();
    const char *probes = probes_flag("- {id: spoils, core: true, serial: true, probe: [ALTER ROLE "
                                     "app SET work_mem = 7000, SELECT 1/0]}\n"
                                     "- {id: spoiled, core: true, serial: true, validate: "
                                     "{returns_value: {sql: SHOW work_mem, equals: 4MB}}}\n"
                                     "- {id: locks-out, probe: [" LOCK_OUT ", " HANG_UP "]}\n"
                                     "- {id: after, serial: true, probe: SELECT}\n");
    g_autoptr(json_t) kept = SUITE(STATUS_FAILED, "--url", url, "--disposable", restart_flag(""),
                                   corpus_with_lock_out(), probes);
    assert_key(kept, "summary",
               "\"core_total\":7,\"core_passed\":5,\"optional_total\":2,\"optional_passed\":1");
    assert_key(kept, "notes", "after another test: spoiled.");
    assert_key(kept, "not_run", "[]");

    g_autoptr(json_t) wiped =
        SUITE(STATUS_FAILED, "--url", as_app(), "--disposable", "--only=regress-*",
              corpus_with_lock_out(),
              restart_flag("-c 'DROP DATABASE IF EXISTS regression WITH (FORCE)'"));
    assert_test(wiped, "regress-sum", "\"passed\":true");
    assert_test(wiped, "regress-lock-out", "broke off: FATAL:  terminating connection");
    assert_key(wiped, "causes",
               "\"cause\":\"terminating connection due to administrator command\"");
    assert_key(wiped, "not_run", "[]");
}

static void test_session_that_cannot_be_ended(void) {
    as_app();
    const char *url = liar_start(
        suite_server(), LIES({LIE_REQUEST, "pg_terminate_backend", "no_terminate_backend"}));
    g_auto(ProcessResult) result = testing_pglab(
        STRV("suite", out_flag(), "--json", "--url", url, "--disposable", "--only=regress-*",
             "--timeout=4s", corpus_flag("test: hang\ntest: sum\n", ""),
             restart_flag("-c \"SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                          " WHERE wait_event = 'PgSleep'\"")));
    assert_contains(result.err, "restarting the server to end the hung session of hang");
    g_autoptr(json_t) report = json_loads(result.out, 0, NULL);
    assert_test(report, "regress-hang", "no end after 4 s");
    assert_test(report, "regress-sum", "\"passed\":true");
    g_assert_cmpstr(ask("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"), ==,
                    "0");
}

static void test_failed_setup(void) {
    const char *corpus = corpus_flag("", "test: plain\n");
    const char *spec = "setup { SELECT 1 / 1 }\nsession s\nstep a { RESET work_mem; }\n";
    testing_file(strchr(corpus, '=') + 1, "src/test/isolation/specs/plain.spec", spec);
    const char *url = liar_start(suite_server(), LIES({LIE_REQUEST, "1 / 1", "1 / 0"}));
    g_autoptr(json_t) report =
        SUITE(STATUS_FAILED, "--url", url, "--disposable", "--only=isolation-plain", corpus);
    assert_key(report, "causes", "\"cause\":\"division by zero\"");
}

static void test_oracle_restarts(void) {
    g_autoptr(json_t) report =
        ORACLE(STATUS_FAILED, "--url", as_app(), restart_flag(""), "--timeout=10s", "--format=text",
               "diff", "CREATE TABLE t AS SELECT 7", FATAL_TO_APP, "TABLE t");
    assert_key(report, "levels.L3", "\"passed\":2,");
    assert_key(report, "levels.L3.failing", "[\"diff/command line:2\"]");

    g_autoptr(json_t) lost =
        testing_pglab_json(STRV("oracle", "--json", "--url", as_app(), "--timeout=10s", "diff",
                                FATAL_TO_APP, "SELECT 1"),
                           STATUS_FAILED);
    assert_key(lost, "skipped", "command line:2 in binary");
    ask(keep(g_strconcat("DROP DATABASE ",
                         ask("SELECT datname FROM pg_database WHERE datname ~ 'pglab'"), NULL)));
}

static void test_restart_between_cases(void) {
    g_autoptr(Target) app = target_parse(as_app(), NULL);
    const char *url = liar_start(app, LIES({LIE_REQUEST, "UPDATE jar SET coins = 101 WHERE id = 1",
                                            "COMMIT;         " LOCK_OUT ";"}));
    g_autoptr(json_t) report = ORACLE(STATUS_FAILED, "--url", url, restart_flag(""), "--timeout=3s",
                                      "hermitage", "g0-*", "g1a-*");
    assert_key(report, "levels.L4", "\"passed\":3,\"rows_passed\":3,\"total\":6,");
}

static void test_hung_trace(void) {
    const char *dir = testing_dir();
    g_autoptr(GString) trace = g_string_new(NULL);
    for (int i = 1; i <= 3; i++)
        g_string_append_printf(
            trace,
            "[%1$d, \">\", \"Startup\", 196608, {}]\n[%1$d, \"<\", \"ReadyForQuery\", \"I\"]\n"
            "[%1$d, \">\", \"Query\", \"SELECT 'hang'\"]\n[%1$d, \"<\", \"ReadyForQuery\", "
            "\"I\"]\n",
            i);
    const char *url = liar_start(suite_server(), LIES({LIE_HANG, "'hang'", NULL}));
    g_autoptr(json_t) report =
        ORACLE(STATUS_FAILED, "--url", url, "--restart-command=true", "--timeout=3s", "--schema",
               testing_file(dir, "s.sql", "CREATE TABLE t ();"), "replay",
               testing_file(dir, "a.trace", trace->str));
    assert_key(report, "levels.L1", "\"passed\":3,\"rows_passed\":3,\"total\":6,");
}

static void test_records(void) {
    const char *dir = testing_dir();
    testing_file(dir, "setup.slt",
                 "statement ok\nCREATE TABLE p (i INT, INDEX by_i (i))\n\nquery I\nTABLE p\n\n"
                 "statement error\nINSERT INTO p VALUES ('x')\n\nstatement error\nSELECT 1/0\n");
    testing_file(dir, "names",
                 "query T\nSELECT 1 AS apple\n\nquery T\nSELECT 2 AS apple\n\n"
                 "query T\nSELECT 'app' || 'le'\n\nsystem ok\nls\n");
    testing_file(dir, "two.test",
                 "statement ok con1\nCREATE TEMP TABLE t ()\n\nquery I con1\nTABLE t\n\n"
                 "statement ok con2\nCREATE TEMP TABLE t ()\n");
    testing_file(dir, "empty.test", "");
    testing_file(dir, "Makefile", "all:\n");
    const char *url = liar_start(suite_server(), LIES({LIE_ANSWER, "apple", "apply"}));
    g_autoptr(json_t) report = ORACLE(STATUS_FAILED, "--url", url, "sqllogictest", dir);
    assert_key(report, "levels.L3", "\"passed\":4,\"rows_passed\":6,\"total\":7,\"not_scored\":5,");
    assert_key(report, "causes", "[{\"cause\":\"a column's name differs\",\"count\":2,");
    assert_key(report, "causes", "{\"cause\":\"other rows\",\"count\":1,");
}

static void test_script_without_its_table(void) {
    g_autoptr(json_t) report =
        ORACLE(STATUS_OK, "--url", honest(), "--format=text", "diff", "CREATE TABLE pets (i innt)",
               "TABLE public.pets", "TABLE absent");
    assert_key(report, "skipped", "command line:2");
    assert_key(report, "notes", "the same error from both servers: 2.");
}

/* The script's own transaction is left alone. */
static void test_stray_transaction(void) {
    const char *url = liar_start(suite_server(), LIES({LIE_REQUEST, "t      (a)", "t; BEGIN  "}));
    g_autoptr(json_t) report = ORACLE(STATUS_FAILED, "--url", url, "--format=text", "diff",
                                      "CREATE TABLE t (a int)", "ANALYZE t      (a)", "SELECT 1/0",
                                      "TABLE t", "BEGIN", "DROP TABLE t", "ROLLBACK", "TABLE t");
    assert_key(report, "levels.L3.failing", "[\"diff/command line:2\"]");
}

static void test_refused_schema(void) {
    const char *schema = testing_file(testing_dir(), "s.sql", "CREATE TABLE t (a int4);");
    const char *url = liar_start(suite_server(), LIES({LIE_REQUEST, "a int4", "a int5"}));
    g_autoptr(json_t) report =
        ORACLE(STATUS_FAILED, "--url", url, "--schema", schema, "diff", "SELECT 1");
    assert_key(report, "levels.L3", "\"passed\":2,\"rows_passed\":2,\"total\":3,");
    assert_key(report, "causes", "\"cause\":\"42704 type ... does not exist\"");
}

static void test_abandoned_lock(void) {
    const char *url = liar_start(suite_server(), LIES({LIE_REQUEST, "WHILE 1 = 0", "WHILE 1 = 1"}));
    g_autoptr(json_t) report = ORACLE(
        STATUS_FAILED, "--url", url, "--format=text", "--timeout=4s", "diff", "CREATE TABLE t ()",
        "DO $$BEGIN LOCK t; WHILE 1 = 0 LOOP BEGIN PERFORM pg_sleep(600); "
        "EXCEPTION WHEN query_canceled THEN NULL; END; END LOOP; END$$",
        "TABLE t");
    assert_key(report, "levels.L3.failing", "[\"diff/command line:2\"]");
}

static void test_stack_trace(void) {
    const char *folder = testing_dir();
    testing_file(folder, "client.yaml", "gate: {run: [sh, gate.sh]}");
    testing_file(folder, "gate.sh",
                 "psql -XAtc \"SELECT 'app' || 'le'\" | grep apple && exit\n"
                 "echo 'a.SourException: no apple 7' >&2; seq -f '  at line %g' 30 >&2; exit 1\n");
    const char *url = liar_start(suite_server(), LIES({LIE_ANSWER, "apple", "apply"}));
    g_autoptr(json_t) report = ORACLE(STATUS_FAILED, "--url", url, "gate", folder);
    assert_key(report, "causes", "\"cause\":\"no apple ...\",\"count\":2");
}

static void test_competing_locks(void) {
    const char *dir = testing_dir();
    const char *script =
        testing_file(dir, "one.sql", "BEGIN;\nUPDATE t SET n = n + 1 RETURNING n;\nEND;\n");
    const char *schema =
        testing_file(dir, "schema.sql", "\\restrict k\nCREATE TABLE t AS SELECT 0 AS n;\n");
    const char *trace = keep(g_build_filename(dir, "pgbench.trace", NULL));
    ask("CREATE TABLE t AS SELECT 0 AS n");
    g_auto(ProcessResult) recorded =
        testing_pglab(STRV("oracle", "record", "--url", honest(), "--out", trace, "--", "pgbench",
                           "-n", "-c", "3", "-t", "10", "-M", "prepared", "-f", script));
    g_assert_cmpint(recorded.status, ==, 0);
    ask("DROP TABLE t");
    g_autoptr(json_t) report =
        ORACLE(STATUS_OK, "--url", honest(), "--schema", schema, "replay", trace);
    g_assert_cmpint(json_integer_value(json_at(report, "levels.L1.passed")), >=, 90);

    /* Without the table, the same errors from both are no passes. */
    g_autoptr(json_t) bare = ORACLE(STATUS_OK, "--url", honest(), "replay", trace);
    assert_key(bare, "skipped", "the oracle refuses it");
}

static void test_ratchet_with_a_driver_missing(void) {
    const char *dir = testing_dir(), *absent = testing_dir(), *differs = testing_dir();
    testing_file(absent, "client.yaml", "gate: {check: ['false'], run: ['true']}");
    testing_file(differs, "client.yaml", "gate: {run: [printenv, PGPORT]}");
    const char *ratchet = keep(g_build_filename(dir, "ratchet.ini", NULL));
    const char *url = liar_start(suite_server(), LIES({LIE_ANSWER, "apple", "apply"}));
    json_decref(
        ORACLE(STATUS_INCONCLUSIVE, "--url", url, "--ratchet", ratchet, "gate", absent, differs));
    assert_contains(keep(file_read_text(ratchet, 1000, NULL)), "passed=0\ntotal=2");
}

/* One query that keeps to itself needs no database; any other must not reach the given one. */
static void test_one_query(void) {
    ask("CREATE SEQUENCE s; CREATE FUNCTION f() RETURNS bigint STABLE RETURN nextval('s')");
    json_decref(ORACLE(STATUS_OK, "--url", honest(), "--format=text", "diff", "SELECT f()"));
    json_decref(
        ORACLE(STATUS_OK, "--url", honest(), "--format=text", "diff", "SELECT nextval('s')"));
    g_assert_cmpstr(ask("SELECT nextval('s')"), ==, "1");
    ask("DROP FUNCTION f; DROP SEQUENCE s");
    const char *url = liar_start(suite_server(), LIES({LIE_ANSWER, "apple", "apply"}));
    json_decref(ORACLE(STATUS_FAILED, "--url", url, "--format=text", "diff", "SELECT 'apple'"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/real-time/imperfect/bare-server", test_bare_server);
    g_test_add_func("/real-time/imperfect/records", test_records);
    g_test_add_func("/real-time/imperfect/script", test_script_without_its_table);
    g_test_add_func("/real-time/imperfect/stray-transaction", test_stray_transaction);
    g_test_add_func("/real-time/imperfect/refused-schema", test_refused_schema);
    g_test_add_func("/real-time/imperfect/abandoned-lock", test_abandoned_lock);
    g_test_add_func("/real-time/imperfect/stack-trace", test_stack_trace);
    g_test_add_func("/real-time/imperfect/competing-locks", test_competing_locks);
    g_test_add_func("/real-time/imperfect/ratchet", test_ratchet_with_a_driver_missing);
    g_test_add_func("/real-time/imperfect/one-query", test_one_query);
    g_test_add_func("/real-time/imperfect/nothing-vanishes", test_nothing_vanishes);
    g_test_add_func("/real-time/imperfect/restarts", test_restarts);
    g_test_add_func("/real-time/imperfect/lingering-session", test_session_that_cannot_be_ended);
    g_test_add_func("/real-time/imperfect/failed-setup", test_failed_setup);
    g_test_add_func("/real-time/imperfect/restart-between-cases", test_restart_between_cases);
    g_test_add_func("/real-time/imperfect/hung-trace", test_hung_trace);
    g_test_add_func("/real-time/imperfect/oracle-restarts", test_oracle_restarts);
    return suite_server_run_tests();
}
