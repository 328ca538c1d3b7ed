/* The oracles themselves, the second configuration, and the suites that are fetched. The server is
 * a real PostgreSQL, with differences planted in it by a relay. */
#include <sys/stat.h>

#include "common/postgres.h"
#include "tests/support/liar.h"
#include "tests/support/suite_server.h"

#define LIES(...) ((const Lie[]){__VA_ARGS__, {0}})
#define ORACLE(status, url, ...)                                                                  \
    testing_pglab_json(STRV("oracle", "--json", "--oracle", honest(), "--url", url, __VA_ARGS__), \
                       status)
#define ALONE(status, ...) testing_pglab_json(STRV("oracle", "--json", __VA_ARGS__), status)

static const char *honest(void) {
    return target_conninfo(suite_server());
}

static const char *lying(const Lie *lies) {
    return liar_start(suite_server(), lies);
}

static const char *major(void) {
    return ask("SELECT current_setting('server_version_num')::int / 10000");
}

static void assert_refused(const char *const *arguments, const char *why) {
    g_auto(ProcessResult) result = testing_pglab(arguments);
    assert_contains(result.err, why);
    g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
}

/* A source tree whose build installs links to this machine's programs. */
static const char *stand_in_source(void) {
    g_autoptr(Postgres) postgres = postgres_find(NULL, 0, NULL);
    const char *tree = testing_dir();
    testing_file(tree, "configure.ac",
                 keep(g_strdup_printf("AC_INIT([PostgreSQL], [%s], [])", postgres->version)));
    const char *script = keep(g_strdup_printf(
        "#!/bin/sh\nprintf 'world-bin:\\ninstall-world-bin:\\n\\tmkdir -p %%s/bin\\n"
        "\\tln -s %s/* %%s/bin\\n' \"$2\" \"$2\" >GNUmakefile\n",
        postgres->bindir));
    g_assert_cmpint(chmod(testing_file(tree, "configure", script), 0755), ==, 0);
    return tree;
}

/* The cache is closed to other users, as root's home is. */
static void test_build_and_up(void) {
    const char *before = keep(g_strdup(g_getenv("PGLAB_CACHE"))), *cache = testing_dir();
    g_assert_cmpint(chmod(cache, 0700), ==, 0);
    g_setenv("PGLAB_CACHE", cache, TRUE);
    assert_refused(STRV("oracle", "build", "9"), "14 to 19");
    json_decref(ALONE(STATUS_OK, "build", major(), "--corpus", stand_in_source()));
    g_autoptr(json_t) pins = ALONE(STATUS_OK, "pins");
    assert_key(pins, "PostgreSQL", keep(g_strdup_printf("/built-%s/bin", major())));
    assert_key(pins, "Clients", "[\"django\",\"suite\",\"5.2");
    g_autoptr(json_t) levels = ALONE(STATUS_OK, "levels");
    assert_key(levels, "Levels", "[\"L5\",\"Drop-in\"");

    g_autoptr(GSubprocess) up = process_spawn(
        &(ProcessSpec){.argv = STRV(testing_binary(), "oracle", "up", "--compat-version", major())},
        G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);
    g_autoptr(GDataInputStream) out = g_data_input_stream_new(g_subprocess_get_stdout_pipe(up));
    g_autofree char *line = g_data_input_stream_read_line(out, NULL, NULL, NULL);
    g_assert_true(line && g_str_has_prefix(line, "oracle postgres://postgres@127.0.0.1:"));
    g_autoptr(json_t) report = ALONE(STATUS_FAILED, "--oracle", strchr(line, ' ') + 1, "--url",
                                     lying(LIES({LIE_ANSWER, "apple", "apply"})), "--format=text",
                                     "diff", "SELECT 'apple'");
    assert_key(report, "domains", "+row \\\"apply\\\"");
    g_subprocess_send_signal(up, SIGINT);
    g_assert_true(g_subprocess_wait_check(up, NULL, NULL));
    g_assert_false(g_file_test(strchr(line, '=') + 1, G_FILE_TEST_EXISTS));
    if (before)
        g_setenv("PGLAB_CACHE", before, TRUE);
    else
        g_unsetenv("PGLAB_CACHE");
}

static void test_reference(void) {
    const char *folder = testing_dir();
    json_decref(ALONE(STATUS_OK, "reference", "sqllogictest", "--out", folder));
    const char *path = keep(g_build_filename(folder, major(), "reference.json", NULL));
    g_autoptr(json_t) kept = json_read_file(path, NULL);
    json_string_set(json_object_iter_value(json_object_iter(json_at(kept, "sha256"))), "another");
    g_assert_true(json_write_file(path, kept, NULL));
    g_autoptr(json_t) report =
        ALONE(STATUS_FAILED, "reference", "--check", "sqllogictest", "--out", folder);
    assert_key(report, "causes",
               "[{\"cause\":\"the oracle's answer is not the reference's\",\"count\":1,");
    assert_key(report, "levels.L3.failing", "[]");
}

static void test_divergences(void) {
    const char *lists = testing_dir(), *name = keep(g_strconcat(major(), "/divergences.txt", NULL));
    testing_file(lists, name,
                 "# Ours.\ndiff/command line:1 # it is spelt so\r\ndiff/*:3 # mended\n");
    testing_file(lists, "14/divergences.txt", "diff/* # of another major\n");
    g_autoptr(json_t) report =
        ORACLE(STATUS_FAILED, lying(LIES({LIE_ANSWER, "apple", "apply"})), "--lists", lists,
               "--format=text", "diff", "SELECT 'apple'", "SELECT 'apples'", "SELECT 1");
    assert_key(report, "levels.L3.failing", "[\"diff/command line:2\"]");
    assert_key(report, "skipped", "a known divergence: it is spelt so");
    assert_key(report, "notes", "diff/*:3 passes");
    testing_file(lists, name, "\ndiff/x\n");
    assert_refused(STRV("oracle", "diff", "--url", honest(), "--lists", lists, "SELECT 1"),
                   "divergences.txt:2: ");
}

/* This target ignores both, which the first configuration cannot show. */
static void test_second_configuration(void) {
    const char *url = lying(LIES({LIE_REQUEST, "LOCALE_PROVIDER icu", "-- ALE_PROVIDER icu"},
                                 {LIE_REQUEST, "Asia/Tokyo", "Asia/Dubai"}));
    g_autoptr(json_t) report =
        ORACLE(STATUS_FAILED, url, "--icu-locale=en-US", "--time-zone=Asia/Tokyo", "--format=text",
               "diff", "SELECT 'a' < 'B'", "SELECT to_timestamp(0)::text", "SELECT 1");
    assert_key(report, "levels.L3.failing", "[\"diff/command line:1\",\"diff/command line:2\"]");
    assert_key(report, "domains", "-row \\\"1970-01-01 09:00:00+09");
    assert_refused(STRV("oracle", "diff", "--url", honest(), "--oracle", honest(),
                        "--time-zone=Mars/Gale", "SELECT 1"),
                   "no time zone");
    assert_refused(STRV("oracle", "diff", "--url", honest(), "--oracle", honest(),
                        "--icu-locale=en-XY", "SELECT 1"),
                   "no ICU locale");
}

static void test_layout(void) {
    const char *url = lying(LIES({LIE_REQUEST, "id < 0 AND id % 2 = 0", "id < 0 AND id % 2 = 7"},
                                 {LIE_REQUEST, "PARTITION BY RANGE", "PARTITION BY RANGY"}));
    const char *folder = testing_dir();
    g_autoptr(json_t) report =
        ORACLE(STATUS_FAILED, url, "gen", "--judge=layout", "--queries=40", "--out", folder);
    assert_key(report, "causes", "changed layout has other rows");
    assert_key(report, "notes", "The target cannot make the partitioned layout");
    assert_key(report, "skipped", "[]");
    g_auto(GStrv) cases = file_list(folder);
    assert_contains(
        keep(file_read_text(keep(g_build_filename(folder, cases[0], NULL)), 1 << 20, NULL)),
        "CREATE TABLE changed_t0_0");
}

static void test_usage(void) {
    g_autoptr(json_t) report = ORACLE(STATUS_OK, honest(), "--format=text", "diff",
                                      "CREATE TABLE t AS SELECT repeat('x', 1 << 26) = '' AS a",
                                      "SELECT count(*) FROM generate_series(1, 500000)");
    for (const char *const *side = STRV("target", "oracle"); *side; side++) {
        const json_t *usage = json_at(json_at(report, "levels.L3.suites.diff"), *side);
        g_assert_cmpstr(json_text_at(usage, "process"), ==, "postgres");
        g_assert_cmpfloat(json_real_value(json_at(usage, "cpu_s")), >, 0);
        g_assert_cmpint(json_integer_value(json_at(usage, "peak_mib")), >, 4);
    }
}

/* A target that makes no database shows which way was taken: the other one is refused. */
static void test_one_statement(void) {
    const char *url = lying(
        LIES({LIE_REQUEST, "CREATE DATABASE", "REFUSE DATABASE"}, {LIE_ANSWER, "brin", "grin"}));
    const char *before = state_of("postgres");
    for (const char *const *sql =
             STRV("SELECT amname FROM pg_am WHERE amname < 'bs' AND amname > 'brio'",
                  "SHOW work_mem", "CREATE TABLE t (a serial PRIMARY KEY)", "DELETE FROM absent",
                  "SELECT FROM WHERE", "SET work_mem = '9MB'", "SET absent = 1", "RESET ALL",
                  "DO 'BEGIN RAISE NOTICE ''a''; END'",
                  "DO LANGUAGE plpgsql $b$BEGIN CREATE TABLE t (); RAISE 'no'; END$b$");
         *sql; sql++)
        json_decref(ORACLE(STATUS_OK, url, "diff", *sql));
    g_assert_cmpstr(state_of("postgres"), ==, before);
    for (const char *const *sql =
             STRV("TABLE pg_am", "DELETE FROM pg_description", "SELECT pg_sleep(0)",
                  "SET LOCAL work_mem = '9MB'", "SET transaction_read_only = on",
                  "DO $$BEGIN CREATE ROLE r; END$$", "DO $$BEGIN EXECUTE 'SELECT'; END$$",
                  "DO $$BEGIN PERFORM pg_stat_reset(); END$$", "DO E'BEGIN END'",
                  "DO $$$$ LANGUAGE plperl");
         *sql; sql++)
        assert_refused(STRV("oracle", "diff", "--url", url, "--oracle", honest(), *sql),
                       "pass --disposable");
    ask("CREATE TABLE orders AS SELECT 7");
    for (const char *const *sql = STRV("DELETE FROM orders", "TABLE orders", "CREATE TABLE t ()",
                                       "DO $$BEGIN DELETE FROM orders; END$$", "SELECT 'brin'");
         *sql; sql++)
        assert_refused(STRV("oracle", "diff", "--url", url, "--oracle", honest(), *sql),
                       "not fresh");
    g_assert_cmpstr(ask("TABLE orders"), ==, "7");
    ask("DROP TABLE orders");
}

static void test_one_difference(void) {
    const char *url = lying(LIES({LIE_REQUEST, "CREATE DATABASE", "REFUSE DATABASE"},
                                 {LIE_REQUEST, "9MB", "9XB"}, {LIE_ANSWER, "apple", "apply"}));
    for (const char *const *sql = STRV("SELECT 'apple'", "SET work_mem = '9MB'",
                                       "DO $$BEGIN RAISE NOTICE 'apple'; END$$");
         *sql; sql++) {
        g_autoptr(json_t) report = ORACLE(STATUS_FAILED, url, "diff", *sql);
        assert_key(report, "levels.L3.failing",
                   "[\"diff/command line:1\",\"diff/command line:1 in binary\"]");
    }

    /* What only the given databases differ by is no difference. */
    ask("CREATE DATABASE other");
    ask("CREATE DATABASE sorted TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'");
    json_decref(ORACLE(STATUS_OK, keep(g_strconcat(honest(), " dbname=other", NULL)), "diff",
                       "--format=text", "SELECT current_database()"));
    json_decref(ORACLE(STATUS_OK, keep(g_strconcat(honest(), " dbname=sorted", NULL)), "diff",
                       "--format=text", "SELECT 'a' < 'B'"));
    ask("DROP DATABASE other");
    ask("DROP DATABASE sorted");
}

/* A subscription stops DROP DATABASE. */
static void test_blocked_database(void) {
    const char *before = state_of("postgres");
    g_autoptr(json_t) report = ORACLE(
        STATUS_OK, honest(), "--disposable", "diff", "--format=text",
        "CREATE SUBSCRIPTION s CONNECTION 'dbname=none' PUBLICATION p WITH (connect = false)",
        "SELECT 1 / count(*) FROM pg_subscription");
    assert_key(report, "summary.core_passed", "2");
    g_assert_cmpstr(state_of("postgres"), ==, before);
}

static void test_whole_server(void) {
    const char *folder = keep(g_build_filename(testing_dir(), "tiny", NULL));
    testing_file(folder, "client.yaml", "suite: {disposable: true, run: [sh, suite.sh]}");
    testing_file(folder, "setup.sql", "CREATE TABLE fruit AS SELECT 'app' || 'le';");
    testing_file(folder, "suite.sh",
                 "psql -Xqc 'CREATE ROLE litter' && [ \"$(psql -XAtc 'TABLE fruit')\" = apple ] || "
                 "f='<failure message=\"sour\"/>'\n"
                 "echo \"<testcase name='$1'>$f</testcase>\" >\"$PGLAB_JUNIT\"\n");
    g_autoptr(json_t) refused = ORACLE(STATUS_INCONCLUSIVE, honest(), "client", folder);
    assert_key(refused, "not_run", "needs --disposable");
    g_autoptr(json_t) report = ORACLE(STATUS_FAILED, lying(LIES({LIE_ANSWER, "apple", "apply"})),
                                      "client", folder, "--disposable", "--part=taste");
    assert_key(report, "causes", "tiny/taste: sour");
    g_assert_cmpstr(ask("SELECT to_regrole('litter')"), ==, "");
}

typedef struct {
    const char *verb, *name, *part, *from, *to;
} Planted;

static const Planted fetched[] = {
    {"tap", "psql/001_basic", NULL, "terminating connection", "germinating connection"},
    {"gate", "pgadmin", NULL, "on the card", "on the cart"},
    {"client", "asyncpg", "tests/test_exceptions.py", "42P01", "42P02"},
    {"client", "django", "basic", "Parrot", "Carrot"},
    {"client", "lib-pq", "hstore", "key1", "key9"},
    {"client", "node-postgres", "client/simple-query", "Aaron", "Baron"},
    {"client", "pg8000", "test/native/test_copy.py", "COPY 3", "COPY 4"},
    {"client", "pgjdbc", "ServerErrorTest", "23505", "23506"},
    {"client", "pgx", "stdlib", "42P01", "42P02"},
    {"client", "psycopg", "tests/test_errors.py", "42P01", "42P02"},
    {"client", "psycopg2", "tests/test_errors.py", "42P01", "42P02"},
    {"client", "sqlalchemy", "test/dialect/postgresql/test_on_conflict.py", "name1", "name9"},
};

/* A failure counts only if the honest server passes that test. */
static void test_fetched(gconstpointer data) {
    const Planted *planted = data;
    const char *before = state_of("postgres");
    g_autoptr(json_t) report =
        ORACLE(STATUS_FAILED, lying(LIES({LIE_ANSWER, planted->from, planted->to})), "--disposable",
               planted->verb, planted->name, planted->part ? "--part" : NULL, planted->part);
    assert_key(report, "not_run", "[]");
    g_assert_cmpint(json_integer_value(json_at(report, "summary.core_passed")), >=,
                    planted->part != NULL);
    g_assert_cmpstr(state_of("postgres"), ==, before);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/oracles/build-and-up", test_build_and_up);
    g_test_add_func("/oracles/reference", test_reference);
    g_test_add_func("/oracles/divergences", test_divergences);
    g_test_add_func("/oracles/second-configuration", test_second_configuration);
    g_test_add_func("/oracles/layout", test_layout);
    g_test_add_func("/oracles/usage", test_usage);
    g_test_add_func("/oracles/one-statement", test_one_statement);
    g_test_add_func("/oracles/one-difference", test_one_difference);
    g_test_add_func("/oracles/blocked-database", test_blocked_database);
    g_test_add_func("/oracles/whole-server", test_whole_server);
    for (size_t i = 0; g_test_slow() && i < G_N_ELEMENTS(fetched); i++) {
        g_autofree char *path =
            g_strdup_printf("/oracles/slow/%s/%s", fetched[i].verb, fetched[i].name);
        g_test_add_data_func(path, &fetched[i], test_fetched);
    }
    return suite_server_run_tests();
}
