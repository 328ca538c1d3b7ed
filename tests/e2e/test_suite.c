/* pglab suite against real servers. The default cases use a corpus of a few lines, run by the real
 * pg_regress; the slow one fetches upstream's. */
#include <sys/stat.h>

#include "common/loop.h"
#include "tests/support/pooler.h"
#include "tests/support/suite_server.h"

static void test_stock_passes(void) {
    const char *before = state_of("postgres");
    const char *dir = testing_dir();
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("suite", url_with(""), "-out", keep(g_build_filename(dir, "r.yaml", NULL)),
             "-json=true", "-core-only=false", "-shards=2",
             corpus_flag("test: sum triggers\n",
                         "test: plain\ntest: named\ntest: litters\ntest: litters-too\n")),
        STATUS_OK);
    g_assert_cmpint(json_integer_value(json_at(report, "summary.core_passed")), >, 170);
    assert_test(report, "regress-sum", "\"passed\":true");
    assert_test(report, "isolation-named", "\"passed\":true");
    assert_key(report, "exclusions", "\"triggers\",\"handling\":\"compared with stock\"");
    assert_key(report, "run", "\"isolation_shards\":2");
    assert_test(report, "catalog-stat-statements", "\"55000\",\"cause\":\"not configured\"");
    g_assert_cmpstr(state_of("postgres"), ==, before);
    g_auto(GStrv) names = file_list(dir);
    g_assert_cmpuint(g_strv_length(names), ==, 4);
    for (char **name = names; *name; name++)
        g_assert_null(
            strstr(keep(file_read_text(keep(g_build_filename(dir, *name, NULL)), 1 << 24, NULL)),
                   target_get(suite_server(), "password")));
}

static void test_spoiled_setting(void) {
    ask("ALTER DATABASE postgres SET extra_float_digits = -9");
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("suite", url_with(""), out_flag(), "--json", "--no-probes", "--shards=1",
             corpus_flag("test: sum triggers\n",
                         "test: litters\ntest: litters-too\ntest: wrong\ntest: unspoiled\n")),
        STATUS_FAILED);
    ask("ALTER DATABASE postgres RESET ALL");
    assert_test(report, "regress-sum", "got \\\"0.666667\\\"");
    assert_test(report, "regress-triggers", "+ERROR:  assertion failed");
    assert_test(report, "isolation-litters-too", "\"passed\":true");
    assert_test(report, "isolation-unspoiled", "\"passed\":false");
    assert_test(report, "isolation-wrong", "a stock server fails it too");
    assert_key(report, "notes", "extra_float_digits = -9");
}

/* With no right to make databases, the tests run in a disposable server's given one, whose name is
 * no shell's business. */
static void test_without_createdb(void) {
    const char *name = "a b'$(exit)\"";
    ask("CREATE ROLE app LOGIN CREATEROLE PASSWORD 'app-secret'");
    ask("CREATE DATABASE \"a b'$(exit)\"\"\" OWNER app");
    const char *before = state_of(name);
    const char *url = url_with("user=app password=app-secret dbname='a b\\'$(exit)\"'");
    g_autoptr(json_t) refused =
        testing_pglab_json(STRV("suite", url, out_flag(), "--json", "--no-probes",
                                corpus_flag("test: sum\n", "test: litters\n")),
                           STATUS_INCONCLUSIVE);
    assert_key(refused, "not_run", "the regression tests: no new database");
    assert_key(refused, "not_run", "the isolation specs: no new database");
    g_autoptr(json_t) report = testing_pglab_json(
        STRV(
            "suite", url, out_flag(), "--disposable", "--json",
            corpus_flag("test: sum\n", "test: named\ntest: litters\n"),
            probes_flag(
                "- {id: denied, probe: CHECKPOINT}\n"
                "- {id: absent, probe: SELECT absent()}\n"
                "- id: names\n  core: true\n  probe: 'GRANT TEMP ON DATABASE {dbname} TO {user}'\n"
                "  validate: {returns_value: {sql: \"SELECT '{dbname}'\", equals: '{dbname}'}}\n")),
        STATUS_OK);
    assert_key(report, "summary", "\"core_total\":5,");
    assert_test(report, "denied", "\"42501\",\"cause\":\"permission denied\"");
    assert_test(report, "absent", "\"42883\",\"cause\":\"not supported\"");
    g_assert_cmpstr(state_of(name), ==, before);
    ask("DROP DATABASE \"a b'$(exit)\"\"\"");
    ask("DROP ROLE app");
}

static void test_planted_probe_failures(void) {
    ask("ALTER SYSTEM SET work_mem = '5MB'");
    const char *before = state_of("postgres");
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("suite", url_with(""), out_flag(), "--json", NO_UPSTREAM,
             probes_flag(
                 "- {id: silent, core: true, probe: SELECT, validate: {returns_value: {sql: SELECT "
                 "1, equals: 2}}}\n"
                 "- {id: loud, probe: SELECT, validate: {returns_value: {sql: SELECT f(), equals: "
                 "1}}}\n"
                 "- {id: no-row, validate: {returns_value: {sql: SELECT 1 LIMIT 0, equals: ''}}}\n"
                 "- {id: no-error, probe: SELECT, expect_error: '23505'}\n"
                 "- {id: other-error, probe: SELECT 1/0, expect_error: '23505'}\n"
                 "- {id: early-error, probe: [SELECT 1/0, SELECT], expect_error: '22012'}\n"
                 "- {id: node, validate: {explain_uses: {sql: SELECT, node_type: Sort}}}\n"
                 "- {id: index, validate: {explain_uses: {sql: SELECT, node_type: Result, "
                 "index_name: i}}}\n"
                 "- {id: excluded, validate: {explain_contains: {sql: EXPLAIN SELECT, excludes: "
                 "cost}}}\n"
                 "- {id: old, probe: SELECT, supported_versions: [9]}\n"
                 "- {id: lacking, probe: SELECT, extension: absent}\n"
                 "- {id: untidy, probe: [CREATE TABLE public.t (), CREATE ROLE r, ALTER SYSTEM "
                 "RESET work_mem]}\n")),
        STATUS_FAILED);
    assert_test(report, "silent", "\"silent_failure\":true");
    assert_test(report, "loud", "\"silent_failure\":false");
    assert_test(report, "no-row", "gave no row");
    assert_test(report, "no-error", "got success");
    assert_test(report, "other-error", "got 22012");
    assert_test(report, "early-error", "probe failed: division by zero");
    assert_test(report, "node", "lacks \\\"Sort");
    assert_test(report, "index", "lacks \\\"i\\\"");
    assert_test(report, "excluded", "has \\\"cost");
    assert_test(report, "untidy", "\"passed\":true");
    assert_key(report, "summary", "\"skipped\":2,\"silent_failures\":1");
    g_assert_cmpstr(state_of("postgres"), ==, before);
    ask("ALTER SYSTEM RESET work_mem");
}

/* Whichever of the two comes second finds the other's table. */
static void test_probes_that_clash(void) {
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("suite", url_with(""), out_flag(), "--json", NO_UPSTREAM,
             probes_flag("- {id: one, core: true, probe: CREATE TABLE t ()}\n"
                         "- {id: two, core: true, probe: CREATE TABLE t ()}\n"
                         "- {id: wrong, probe: [CREATE TABLE public.u (), SELECT 1/0]}\n")),
        STATUS_OK);
    assert_key(report, "notes", "failed among the others and passed alone");
    assert_test(report, "wrong", "division by zero");
}

static void test_hang_and_crash(void) {
    const char *before = state_of("postgres");
    ask("ALTER DATABASE postgres SET extra_float_digits = 2");
    g_autoptr(json_t) crashed = testing_pglab_json(
        STRV(
            "suite", url_with(""), out_flag(), "--json", "-no-isolation-regress",
            corpus_flag("test: crash-if-spoiled nap\ntest: crash\ntest: sum triggers\n", ""),
            probes_flag("- {id: bystander, setup: CREATE TABLE t (), probe: SELECT pg_sleep(0.5)}\n"
                        "- id: culprit\n  probe: |\n    " CRASH "\n")),
        STATUS_FAILED);
    ask("ALTER DATABASE postgres RESET ALL");
    assert_test(crashed, "regress-crash-if-spoiled", "broke off");
    assert_test(crashed, "regress-crash", "a stock server fails it too");
    assert_key(crashed, "exclusions", "compared with stock");
    assert_test(crashed, "culprit", "\"passed\":false");
    assert_key(crashed, "summary",
               "\"core_total\":5,\"core_passed\":3,\"optional_total\":2,\"optional_passed\":1");

    g_autoptr(json_t) hung = testing_pglab_json(
        STRV("suite", url_with(""), out_flag(), "--json", "-no-isolation-regress", "-timeout=4s",
             corpus_flag("test: hang\ntest: sum\n", ""),
             probes_flag("- {id: sleeper, serial: true, probe: SELECT pg_sleep(600)}\n- {id: next, "
                         "serial: true, "
                         "probe: SELECT}\n")),
        STATUS_FAILED);
    assert_test(hung, "regress-hang", "no end after 4 s, at: SELECT pg_sleep");
    assert_test(hung, "sleeper", "no answer in 4 s");
    assert_key(hung, "summary",
               "\"core_total\":3,\"core_passed\":2,\"optional_total\":2,\"optional_passed\":1");
    g_assert_cmpstr(state_of("postgres"), ==, before);
}

static void assert_refused(const char *const *args, const char *why) {
    g_auto(ProcessResult) result = testing_pglab(args);
    assert_contains(result.err, why);
    g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    g_assert_null(strstr(result.err, "hush"));
}

static void test_refusals(void) {
    ask("CREATE TABLE precious AS SELECT 1");
    const char *before = state_of("postgres");
    assert_refused(STRV("suite", url_with(""), out_flag()), "is not fresh: it has public.precious");
    assert_refused(STRV("suite", url_with(""), out_flag(), "-category=nothing"), "select no test");
    assert_refused(STRV("suite", url_with(""), out_flag(), "-pg-version=9"), "14 to 19");
    assert_refused(STRV("suite", url_with(""), out_flag(), "-allow-dirty", "-corpus=absent"),
                   "absent");
    assert_refused(STRV("suite", out_flag(), "-url="), "--url is empty");
    assert_refused(STRV("suite", "postgres://u:hush@127.0.0.1:1/d"), "with --url");
    assert_refused(STRV("suite", "-ulr=postgres://u:hush@127.0.0.1:1/d"), "-ulr");
    g_assert_cmpstr(state_of("postgres"), ==, before);
    ask("DROP TABLE precious");

    g_autoptr(json_t) unreached = testing_pglab_json(
        STRV("suite", url_with("password=wrong-one"), out_flag(), "--json"), STATUS_INCONCLUSIVE);
    assert_key(unreached, "not_run", "password authentication failed");
}

static void interrupt(const char *tests, const char *left_out) {
    const char *before = state_of("postgres");
    g_autoptr(GSubprocess) process =
        start_until_asleep(STRV(testing_binary(), "suite", url_with(""), out_flag(), left_out,
                                "-no-isolation-regress", tests));
    g_autoptr(GBytes) arguments =
        file_read(keep(g_strdup_printf("/proc/%s/cmdline", g_subprocess_get_identifier(process))),
                  1 << 16, NULL);
    const char *password = target_get(suite_server(), "password");
    g_assert_null(memmem(g_bytes_get_data(arguments, NULL), g_bytes_get_size(arguments), password,
                         strlen(password)));
    interrupt_sleeper(process);
    g_assert_cmpstr(state_of("postgres"), ==, before);
}

static void test_interrupt(void) {
    interrupt(corpus_flag("test: hang\n", ""), "-no-probes");
    interrupt(probes_flag("- id: long\n  extension: hstore\n  probe: SELECT pg_sleep(600)\n"
                          "  setup: SELECT lo_create(77)\n  teardown: SELECT lo_unlink(77)\n"),
              "-no-pg-regress");
}

static void test_pooler(void) {
    const Target *pooled = pooler_start(suite_server(), "postgres");
    const char *before = state_of("postgres");
    g_autoptr(json_t) report =
        testing_pglab_json(STRV("suite", "-url", target_conninfo(pooled), out_flag(), "--json",
                                "-category=connectivity", corpus_flag("test: password\n", "")),
                           STATUS_FAILED);
    assert_test(report, "session-state-is-kept", "\"passed\":false");
    assert_key(report, "notes", "Session state is not kept");
    assert_key(report, "not_run", "they need session state");
    assert_key(report, "skipped", "regress-password");
    g_assert_cmpstr(pooler_leftovers(pooled), ==, "");
    g_assert_cmpstr(state_of("postgres"), ==, before);
}

/* With no URL: a scratch server, and the cycle of preloading a library. */
static void test_no_url(void) {
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("suite", out_flag(), "--json", "--only=catalog-stat-statements"), STATUS_OK);
    assert_test(report, "catalog-stat-statements", "\"passed\":true");
}

static gboolean is_empty(gpointer dir, GError **why_not G_GNUC_UNUSED) {
    g_auto(GStrv) names = file_list(dir);
    return !*names;
}

static gboolean has_server(gpointer dir, GError **why_not G_GNUC_UNUSED) {
    g_auto(GStrv) names = file_list(dir);
    return *names && g_file_test(keep(g_build_filename(dir, *names, "data/postmaster.opts", NULL)),
                                 G_FILE_TEST_EXISTS);
}

/* The folder goes only once the last of the server's processes has. */
static void test_scratch_dies_with_pglab(void) {
    const char *dir = testing_dir();
    g_assert_cmpint(chmod(dir, 0755), ==, 0);
    g_autoptr(GSubprocess) process = process_spawn(
        &(ProcessSpec){.argv =
                           STRV(testing_binary(), "suite", out_flag(), NO_UPSTREAM, "-timeout=10m",
                                probes_flag("- {id: long, probe: SELECT pg_sleep(600)}\n")),
                       .env = STRV(keep(g_strconcat("TMPDIR=", dir, NULL)))},
        G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);
    g_assert_true(
        loop_until("the server", has_server, (gpointer)dir, MILLIS(100), SECONDS(120), NULL));
    g_subprocess_force_exit(process);
    g_assert_true(
        loop_until("its removal", is_empty, (gpointer)dir, MILLIS(100), SECONDS(60), NULL));
}

static void test_upstream(void) {
    const char *before = state_of("postgres");
    g_autoptr(json_t) report =
        testing_pglab_json(STRV("suite", url_with(""), out_flag(), "--json"), STATUS_OK);
    g_assert_cmpint(json_integer_value(json_at(report, "summary.core_passed")), >, 450);
    g_assert_cmpstr(state_of("postgres"), ==, before);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/suite/stock-passes", test_stock_passes);
    g_test_add_func("/suite/spoiled-setting", test_spoiled_setting);
    g_test_add_func("/suite/without-createdb", test_without_createdb);
    g_test_add_func("/suite/planted-probe-failures", test_planted_probe_failures);
    g_test_add_func("/suite/probes-that-clash", test_probes_that_clash);
    g_test_add_func("/suite/hang-and-crash", test_hang_and_crash);
    g_test_add_func("/suite/refusals", test_refusals);
    g_test_add_func("/suite/interrupt", test_interrupt);
    g_test_add_func("/suite/pooler", test_pooler);
    g_test_add_func("/suite/no-url", test_no_url);
    g_test_add_func("/suite/scratch-dies-with-pglab", test_scratch_dies_with_pglab);
    if (g_test_slow())
        g_test_add_func("/suite/upstream", test_upstream);
    return suite_server_run_tests();
}
