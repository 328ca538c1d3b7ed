#include "tests/support/suite_server.h"

#include "common/loop.h"
#include "common/tempdir.h"
#include "suite/scratch.h"
#include "suite/server.h"

#define SPOILED "current_setting('extra_float_digits') <> '1'"

static Postgres *postgres;
static Scratch *scratch;

const Target *suite_server(void) {
    return scratch_target(scratch);
}

const char *keep(char *text) {
    g_test_queue_free(text);
    return text;
}

const char *ask_in(const char *database, const char *sql) {
    g_autoptr(Target) target = target_with(suite_server(), "dbname", database);
    g_autoptr(GError) error = NULL;
    g_autoptr(Pq) pq = target_open(target, &error);
    const PGresult *rows = pq ? pq_query(pq, sql, NULL, SERVER_TIMEOUT, &error) : NULL;
    g_assert_no_error(error);
    return keep(g_strdup(PQntuples(rows) ? PQgetvalue(rows, 0, 0) : ""));
}

const char *ask(const char *sql) {
    return ask_in("postgres", sql);
}

const char *url_with(const char *more) {
    return keep(g_strconcat("-url=", target_conninfo(suite_server()), more, NULL));
}

const char *out_flag(void) {
    return keep(g_strdup_printf("-out=%s/report.yaml", testing_dir()));
}

const char *state_of(const char *database) {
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

const char *test_line(const json_t *report, const char *id) {
    const json_t *test = find_test(report, id);
    return keep(json_line(test ? test : json_at(report, "skipped")));
}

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

const char *corpus_flag(const char *tests, const char *specs) {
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
    add_script(root, "crash-if-spoiled",
               "DO $$ BEGIN IF " SPOILED " THEN " KILL_BACKEND " END IF; END $$;", "");
    add_script(root, "triggers",
               "CREATE FUNCTION f() RETURNS int AS '/nonexistent/r' LANGUAGE C; "
               "DO $$ BEGIN ASSERT current_setting('extra_float_digits') = '1'; END $$;",
               "");
    add_script(root, "drops",
               "SET client_min_messages = error; DROP DATABASE IF EXISTS test_database_exists;",
               "");
    add_script(root, "resets", "DO $$ BEGIN PERFORM pg_stat_reset_shared('bgwriter'); END $$;", "");
    add_script(root, "own-name", "\\pset format unaligned\nSELECT current_database() AS x;",
               "x\nregression\n(1 row)\n");
    add_spec(root, "role", "CREATE ROLE regress_spec;");
    add_spec(root, "plain", "RESET work_mem;");
    add_spec(root, "named", "GRANT TEMP ON DATABASE isolation_regression TO PUBLIC;");
    add_spec(root, "litters", "CREATE TABLE litter ();");
    add_spec(root, "litters-too", "CREATE TABLE litter ();");
    add_spec(root, "wrong", "TABLE absent;");
    add_spec(root, "unspoiled", "DO $$ BEGIN ASSERT NOT " SPOILED "; END $$;");
    return keep(g_strconcat("-corpus=", root, NULL));
}

const char *probes_flag(const char *yaml) {
    return keep(g_strconcat("-probes=", testing_file(testing_dir(), "mine/all.yaml", yaml), NULL));
}

static gboolean has_sleeper(gpointer unused G_GNUC_UNUSED, GError **why_not G_GNUC_UNUSED) {
    return *ask("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'") != '\0';
}

GSubprocess *start_until_asleep(const char *const *argv) {
    GSubprocess *process =
        process_spawn(&(ProcessSpec){.argv = argv},
                      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);
    g_assert_true(loop_until("the test", has_sleeper, NULL, MILLIS(20), SECONDS(120), NULL));
    return process;
}

void interrupt_sleeper(GSubprocess *process) {
    g_subprocess_send_signal(process, SIGINT);
    g_assert_true(g_subprocess_wait(process, NULL, NULL));
    g_assert_cmpint(g_subprocess_get_exit_status(process), ==, STATUS_INCONCLUSIVE);
    g_assert_false(has_sleeper(NULL, NULL));
}

int suite_server_run_tests(void) {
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
