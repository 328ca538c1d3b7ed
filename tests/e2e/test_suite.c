/* pglab suite against real servers. The default cases use a corpus of a few lines, run by the real
 * pg_regress; the slow one fetches upstream's. */
#include <sys/stat.h>

#include "common/loop.h"
#include "common/tempdir.h"
#include "suite/scratch.h"
#include "suite/server.h"
#include "tests/support/testing.h"

#define NO_UPSTREAM "-no-pg-regress", "-no-isolation-regress"
/* The backend kills itself, so the postmaster ends every session and recovers. */
#define CRASH                                                                                   \
    "DO $$ BEGIN EXECUTE format('COPY (SELECT) TO PROGRAM ''kill -9 %s''', pg_backend_pid()); " \
    "END $$;"

static Postgres *postgres;
static Scratch *scratch;

static const char *keep(char *text) {
    g_test_queue_free(text);
    return text;
}

static const char *ask_in(const char *database, const char *sql) {
    g_autoptr(Target) target = target_with(scratch_target(scratch), "dbname", database);
    g_autoptr(GError) error = NULL;
    g_autoptr(Pq) pq = target_open(target, &error);
    const PGresult *rows = pq ? pq_query(pq, sql, NULL, SERVER_TIMEOUT, &error) : NULL;
    g_assert_no_error(error);
    return keep(g_strdup(PQntuples(rows) ? PQgetvalue(rows, 0, 0) : ""));
}

static const char *ask(const char *sql) {
    return ask_in("postgres", sql);
}

static const char *url_with(const char *more) {
    return keep(g_strconcat("-url=", target_conninfo(scratch_target(scratch)), more, NULL));
}

static const char *out_flag(void) {
    return keep(g_strdup_printf("-out=%s/report.yaml", testing_dir()));
}

static const char *state_of(const char *database) {
    return ask_in(
        database,
        "SELECT concat_ws(' ', (SELECT count(*) FROM pg_class WHERE relpersistence <> 't'),"
        " (SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_largeobject_metadata),"
        " (SELECT nspacl FROM pg_namespace WHERE nspname = 'public'),"
        " (SELECT count(*) FROM pg_namespace WHERE nspname !~ '^pg_'),"
        " (SELECT count(*) FROM pg_roles), (SELECT count(*) FROM pg_database),"
        " (SELECT count(*) FROM pg_tablespace), (SELECT count(*) FROM pg_replication_slots),"
        " (SELECT array_agg(name || setting ORDER BY name) FROM pg_file_settings))");
}

static const json_t *find_test(const json_t *node, const char *id) {
    if (json_at(node, "passed"))
        return g_str_equal(json_text_at(node, "id"), id) ? node : NULL;
    for (const char *const *key = STRV("domains", "topics", "tests"); *key; key++) {
        for (size_t i = 0; i < json_array_size(json_at(node, *key)); i++) {
            const json_t *found = find_test(json_array_get(json_at(node, *key), i), id);
            if (found)
                return found;
        }
    }
    return NULL;
}

static const char *test_line(const json_t *report, const char *id) {
    const json_t *test = find_test(report, id);
    return keep(json_line(test ? test : json_at(report, "skipped")));
}

#define assert_test(report, id, part) assert_contains(test_line(report, id), part)
#define assert_key(report, key, part) assert_contains(keep(json_line(json_at(report, key))), part)

static void add_script(const char *root, const char *name, const char *sql, const char *output) {
    testing_file(root, keep(g_strdup_printf("src/test/regress/sql/%s.sql", name)),
                 keep(g_strconcat(sql, "\n", NULL)));
    testing_file(root, keep(g_strdup_printf("src/test/regress/expected/%s.out", name)),
                 keep(g_strconcat(sql, "\n", output, NULL)));
}

static void add_spec(const char *root, const char *name, const char *sql) {
    testing_file(root, keep(g_strdup_printf("src/test/isolation/specs/%s.spec", name)),
                 keep(g_strdup_printf("session s\nstep a { %s }\n", sql)));
    testing_file(root, keep(g_strdup_printf("src/test/isolation/expected/%s.out", name)),
                 keep(g_strdup_printf("Parsed test spec with 1 sessions\n\n"
                                      "starting permutation: a\nstep a: %s\n",
                                      sql)));
}

static const char *corpus_flag(const char *tests, const char *specs) {
    const char *root = testing_dir();
    testing_file(root, "configure.ac",
                 keep(g_strdup_printf("AC_INIT([PostgreSQL], [%s])", postgres->version)));
    testing_file(root, "src/test/regress/parallel_schedule",
                 keep(g_strconcat("test: test_setup\n", tests, NULL)));
    testing_file(root, "src/test/isolation/isolation_schedule", specs);
    testing_file(root, "src/test/regress/data/n.data", "20\n22\n");
    add_script(root, "test_setup",
               "\\getenv abs_srcdir PG_ABS_SRCDIR\n\\set filename :abs_srcdir '/data/n.data'\n"
               "CREATE TABLE n (i int); CREATE ROLE regress_left; CREATE TYPE e AS ENUM ();\n"
               "GRANT ALL ON SCHEMA public TO PUBLIC; CREATE AGGREGATE c(*) (sfunc = int8inc, "
               "stype = int8, initcond = 0);\n"
               "COPY n FROM :'filename';",
               "");
    add_script(root, "sum",
               "\\pset format unaligned\nSELECT sum(i) / 21.0::float8 / 3 AS x FROM n;",
               "x\n0.6666666666666666\n(1 row)\n");
    add_script(root, "nap", "DO $$ BEGIN PERFORM pg_sleep(1); END $$;", "");
    add_script(root, "hang", "SELECT pg_sleep(600);", "");
    add_script(root, "crash", CRASH, "");
    add_script(root, "triggers",
               "CREATE FUNCTION f() RETURNS int AS '/nonexistent/r' LANGUAGE C; "
               "DO $$ BEGIN ASSERT current_setting('extra_float_digits') = '1'; END $$;",
               "");
    add_spec(root, "plain", "RESET work_mem;");
    add_spec(root, "named", "GRANT TEMP ON DATABASE isolation_regression TO PUBLIC;");
    add_spec(root, "litters", "CREATE TABLE litter ();");
    add_spec(root, "litters-too", "CREATE TABLE litter ();");
    add_spec(root, "wrong", "TABLE absent;");
    return keep(g_strconcat("-corpus=", root, NULL));
}

static const char *probes_flag(const char *yaml) {
    return keep(g_strconcat("-probes=", testing_file(testing_dir(), "mine/all.yaml", yaml), NULL));
}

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
                   target_get(scratch_target(scratch), "password")));
}

static void test_spoiled_setting(void) {
    ask("ALTER DATABASE postgres SET extra_float_digits = -9");
    g_autoptr(json_t) report = testing_pglab_json(
        STRV(
            "suite", url_with(""), out_flag(), "--json", "--no-probes", "--shards=1",
            corpus_flag("test: sum triggers\n", "test: litters\ntest: litters-too\ntest: wrong\n")),
        STATUS_FAILED);
    ask("ALTER DATABASE postgres RESET ALL");
    assert_test(report, "regress-sum", "got \\\"0.666667\\\"");
    assert_test(report, "regress-triggers", "+ERROR:  assertion failed");
    assert_test(report, "isolation-litters-too", "\"passed\":true");
    assert_test(report, "isolation-wrong", "\"passed\":false");
    assert_key(report, "notes", "extra_float_digits = -9");
}

/* With no right to make databases, the tests run in the given one, whose name is no shell's
 * business. */
static void test_without_createdb(void) {
    const char *name = "a b'$(exit)\"";
    ask("CREATE ROLE app LOGIN CREATEROLE PASSWORD 'app-secret'");
    ask("CREATE DATABASE \"a b'$(exit)\"\"\" OWNER app");
    const char *before = state_of(name);
    g_autoptr(json_t) report = testing_pglab_json(
        STRV(
            "suite", url_with("user=app password=app-secret dbname='a b\\'$(exit)\"'"), out_flag(),
            "--json", corpus_flag("test: sum\n", "test: named\ntest: litters\n"),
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
}

static void test_planted_probe_failures(void) {
    ask("ALTER SYSTEM SET work_mem = '5MB'");
    const char *before = state_of("postgres");
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("suite", url_with(""), out_flag(), "--json", NO_UPSTREAM,
             probes_flag(
                 "- {id: silent, core: true, probe: SELECT, validate: {returns_value: {sql: SELECT "
                 "1, equals: 2}}}\n"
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

static void test_hang_and_crash(void) {
    const char *before = state_of("postgres");
    g_autoptr(json_t) crashed = testing_pglab_json(
        STRV(
            "suite", url_with(""), out_flag(), "--json", "-no-isolation-regress",
            corpus_flag("test: crash nap\ntest: sum\n", ""),
            probes_flag("- {id: bystander, setup: CREATE TABLE t (), probe: SELECT pg_sleep(0.5)}\n"
                        "- id: culprit\n  probe: |\n    " CRASH "\n")),
        STATUS_FAILED);
    assert_test(crashed, "regress-crash", "broke off");
    assert_test(crashed, "culprit", "\"passed\":false");
    assert_key(crashed, "summary",
               "\"core_total\":4,\"core_passed\":3,\"optional_total\":2,\"optional_passed\":1");

    g_autoptr(json_t) hung = testing_pglab_json(
        STRV("suite", url_with(""), out_flag(), "--json", "-no-isolation-regress", "-timeout=4s",
             corpus_flag("test: hang\ntest: sum\n", ""),
             probes_flag("- {id: sleeper, probe: SELECT pg_sleep(600)}\n- {id: next, serial: true, "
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
    assert_refused(STRV("suite", url_with(""), out_flag(), "-pg-version=9"), "14 to 18");
    assert_refused(STRV("suite", url_with(""), out_flag(), "-allow-dirty", "-corpus=absent"),
                   "absent");
    assert_refused(STRV("suite", out_flag(), "-url="), "--url is empty");
    assert_refused(STRV("suite", "postgres://u:hush@127.0.0.1:1/d"), "with --url");
    assert_refused(STRV("suite", "-ulr=postgres://u:hush@127.0.0.1:1/d"), "-ulr");
    g_autoptr(json_t) dirty = testing_pglab_json(
        STRV("suite", url_with(""), out_flag(), "--json", "-allow-dirty", "-category=Execution"),
        STATUS_OK);
    g_assert_cmpstr(state_of("postgres"), ==, before);
    ask("DROP TABLE precious");

    ask("CREATE DATABASE regression");
    g_autoptr(json_t) blocked =
        testing_pglab_json(STRV("suite", url_with(""), out_flag(), "--json", "--no-probes",
                                corpus_flag("", "test: plain\n")),
                           STATUS_INCONCLUSIVE);
    assert_key(blocked, "not_run", "has a database named regression");
    ask("DROP DATABASE regression");
    g_autoptr(json_t) unreached = testing_pglab_json(
        STRV("suite", url_with("password=wrong-one"), out_flag(), "--json"), STATUS_INCONCLUSIVE);
    assert_key(unreached, "not_run", "password authentication failed");
}

static gboolean is_sleeping(gpointer unused G_GNUC_UNUSED, GError **why_not G_GNUC_UNUSED) {
    return *ask("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'") != '\0';
}

static gboolean has_ended(gpointer process, GError **why_not G_GNUC_UNUSED) {
    return !g_subprocess_get_identifier(process);
}

static void interrupt(const char *tests, const char *left_out) {
    const char *before = state_of("postgres");
    g_autoptr(GSubprocess) process = process_spawn(
        &(ProcessSpec){.argv = STRV(testing_binary(), "suite", url_with(""), out_flag(), left_out,
                                    "-no-isolation-regress", tests)},
        G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);
    g_assert_true(loop_until("the test", is_sleeping, NULL, MILLIS(100), SECONDS(120), NULL));
    g_autoptr(GBytes) arguments =
        file_read(keep(g_strdup_printf("/proc/%s/cmdline", g_subprocess_get_identifier(process))),
                  1 << 16, NULL);
    const char *password = target_get(scratch_target(scratch), "password");
    g_assert_null(memmem(g_bytes_get_data(arguments, NULL), g_bytes_get_size(arguments), password,
                         strlen(password)));
    g_subprocess_send_signal(process, SIGINT);
    g_assert_true(loop_until("its end", has_ended, process, MILLIS(20), SECONDS(120), NULL));
    g_assert_cmpint(g_subprocess_get_exit_status(process), ==, STATUS_INCONCLUSIVE);
    g_assert_cmpstr(state_of("postgres"), ==, before);
    g_assert_false(is_sleeping(NULL, NULL));
}

static void test_interrupt(void) {
    interrupt(corpus_flag("test: hang\n", ""), "-no-probes");
    interrupt(probes_flag("- id: long\n  extension: hstore\n  probe: SELECT pg_sleep(600)\n"
                          "  setup: SELECT lo_create(77)\n  teardown: SELECT lo_unlink(77)\n"),
              "-no-pg-regress");
}

static void test_pooler(void) {
    g_autofree char *pgbouncer = process_find("pgbouncer");
    g_assert_nonnull(pgbouncer);
    const char *dir = testing_dir();
    g_assert_cmpint(chmod(dir, 0777), ==, 0);
    const char *settings = testing_file(
        dir, "pool.ini",
        keep(g_strdup_printf(
            "[databases]\npostgres = host=127.0.0.1 port=%s user=postgres password=%s\n"
            "[pgbouncer]\nunix_socket_dir = %s\nlisten_port = 6432\nauth_type = any\n"
            "pool_mode = transaction\n",
            target_get(scratch_target(scratch), "port"),
            target_get(scratch_target(scratch), "password"), dir)));
    g_assert_cmpint(chmod(settings, 0644), ==, 0);
    g_autoptr(GSubprocess) pool = process_spawn(
        &(ProcessSpec){.argv = STRV(pgbouncer, settings), .in_child = postgres_drop_root},
        G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);
    g_autoptr(Target) pooled =
        target_parse(keep(g_strdup_printf("host='%s' port=6432 user=postgres", dir)), NULL);
    g_assert_true(target_wait(pooled, SECONDS(60), NULL));
    const char *before = state_of("postgres");
    g_autoptr(json_t) report =
        testing_pglab_json(STRV("suite", "-url", target_conninfo(pooled), out_flag(), "--json",
                                "-category=connectivity"),
                           STATUS_FAILED);
    assert_test(report, "session-state-is-kept", "\"passed\":false");
    assert_key(report, "notes", "Session state is not kept");
    assert_key(report, "not_run", "they need session state");
    g_subprocess_force_exit(pool);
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
    g_test_add_func("/suite/hang-and-crash", test_hang_and_crash);
    g_test_add_func("/suite/refusals", test_refusals);
    g_test_add_func("/suite/interrupt", test_interrupt);
    g_test_add_func("/suite/pooler", test_pooler);
    g_test_add_func("/suite/no-url", test_no_url);
    g_test_add_func("/suite/scratch-dies-with-pglab", test_scratch_dies_with_pglab);
    if (g_test_slow())
        g_test_add_func("/suite/upstream", test_upstream);

    g_unsetenv("PGURL");
    g_unsetenv("PG_PRIMARY_URL");
    g_autoptr(GError) error = NULL;
    g_autoptr(TempDir) cache = tempdir_new(NULL);
    if (!g_test_slow())
        g_setenv("PGLAB_CACHE", cache->path, TRUE);
    postgres = postgres_find(NULL, 0, &error);
    scratch = postgres ? scratch_start(&(ScratchSpec){.postgres = postgres}, &error) : NULL;
    g_assert_no_error(error);
    int status = g_test_run();
    scratch_free(scratch);
    postgres_free(postgres);
    return status;
}
