/* Every verb of pglab oracle, on a real PostgreSQL that is its own oracle, and that has differences
 * planted in it by a relay. */
#include "common/loop.h"
#include "suite/scratch.h"
#include "suite/server.h"
#include "tests/support/liar.h"
#include "tests/support/pooler.h"
#include "tests/support/testing.h"

#define LIES(...) ((const Lie[]){__VA_ARGS__, {0}})

static Scratch *scratch;
static Postgres *postgres;

static const Target *server(void) {
    g_autoptr(GError) error = NULL;
    if (!scratch && (postgres = postgres_find(NULL, 0, &error)))
        scratch = scratch_start(&(ScratchSpec){.postgres = postgres, .tls = TRUE}, &error);
    g_assert_no_error(error);
    return scratch_target(scratch);
}

static const char *honest(void) {
    return target_conninfo(server());
}

static const char *lying(const Lie *lies) {
    return liar_start(server(), lies);
}

static char *value_of(const char *sql) {
    g_autoptr(Pq) pq = target_open(server(), NULL);
    return server_value(pq, sql, NULL);
}

static void assert_nothing_left(void) {
    g_autofree char *left = value_of("SELECT datname FROM pg_database WHERE datname ~ 'pglab'");
    g_assert_null(left);
}

static char **arguments_for(const char *url, const char *const *rest) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "oracle", "--json", "--url", url, "--oracle", honest(), NULL);
    g_strv_builder_addv(builder, (const char **)rest);
    return g_strv_builder_end(builder);
}

static void release(gpointer report) {
    json_decref(report);
}

/* The report lasts until the end of the case. */
static const json_t *run(const char *url, int status, const char *const *rest) {
    g_auto(GStrv) arguments = arguments_for(url, rest);
    json_t *report = testing_pglab_json((const char *const *)arguments, status);
    g_test_queue_destroy(release, report);
    g_autofree char *text = json_line(report);
    g_assert_null(strstr(text, target_get(server(), "password")));
    assert_nothing_left();
    return report;
}

static int number(const json_t *report, const char *path) {
    return (int)json_integer_value(json_at(report, path));
}

static void assert_has(const json_t *report, const char *path, const char *part) {
    g_autofree char *text = json_line(json_at(report, path));
    assert_contains(text, part);
}

static void assert_failing(const json_t *report, const char *path, const char *wanted) {
    g_auto(GStrv) names = json_to_strv(json_at(report, path));
    g_autofree char *text = g_strjoinv("; ", names);
    g_assert_cmpstr(text, ==, wanted);
}

static void test_diff(void) {
    const char *script =
        testing_file(testing_dir(), "a b.sql",
                     "CREATE TABLE t (a text); COPY t FROM STDIN;\r\napple\r\n\\.\r\n"
                     "SELECT * FROM t;\r\n"
                     "SELECT 1 / 0;\r\n"
                     "SELECT 1633771873;\r\n"
                     "DO $$BEGIN RAISE NOTICE 'apple'; END$$;\r\n"
                     "SELECT random();\r\n"
                     "SELECT ctid, tableoid, now(), pg_backend_pid() FROM t;\r\n");
    /* That number is "aaaa" in binary alone. */
    const json_t *report =
        run(lying(LIES({LIE_ANSWER, "apple", "apply"}, {LIE_ANSWER, "22012", "22013"},
                       {LIE_ANSWER, "\4aaaa", "\4aaab"})),
            1, STRV("diff", script));
    g_assert_cmpint(json_array_size(json_at(report, "levels.L3.failing")), ==, 7);
    g_assert_cmpint(number(report, "levels.L3.passed"), ==, 7);
    g_assert_cmpint(number(report, "unstable"), ==, 2);
    assert_has(report, "levels.L3.failing", "a b.sql:6 in binary");
    assert_has(report, "domains", "+  sqlstate \\\"22013\\\"");
    assert_has(report, "exclusions", "{\"number\":9,\"what\":\"time\",\"items\":2}");
}

static void test_own_oracle(void) {
    g_free(value_of("CREATE ROLE \"Zoë\" LOGIN CREATEDB PASSWORD 'pässword'"));
    g_autofree char *url = g_strconcat(honest(), " user=Zoë password=pässword", NULL);
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("oracle", "diff", "--json", "--format=text", "--url", url, "SELECT current_user",
             "SELECT * FROM pg_authid", "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"),
        0);
    g_assert_cmpint(number(report, "levels.L3.passed"), ==, 3);
}

static void test_bad_targets(void) {
    const json_t *report =
        run(lying(LIES({LIE_HANG, "'hang'", NULL}, {LIE_HANG_UP, "'crash'", NULL},
                       {LIE_MALFORMED, "'garble'", NULL}, {LIE_OVERSIZED, "'huge'", NULL})),
            1,
            STRV("diff", "--format=text", "--timeout=4s", "SELECT 'hang'", "SELECT 'crash'",
                 "SELECT 'garble'", "SELECT 'huge'", "SELECT 'after'"));
    g_assert_cmpint(number(report, "levels.L3.passed"), ==, 1);
    for (const char *const *reason = STRV("no answer in time", "the connection was closed",
                                          "malformed message", "oversized message");
         *reason; reason++)
        assert_has(report, "domains", *reason);
    assert_failing(run(lying(LIES({LIE_HANG_UP, "database", NULL})), 1, STRV("diff", "SELECT 1")),
                   "levels.L1.failing", "connect/the first connection");
}

static void test_flood(void) {
    assert_has(run(lying(LIES({LIE_FLOOD, "'flood'", NULL})), 1,
                   STRV("diff", "--format=text", "--timeout=5m", "SELECT 'flood'")),
               "domains", "oversized answer");
}

static void assert_exit(const char *url, int status, const char *said, const char *const *rest) {
    g_auto(GStrv) arguments = arguments_for(url, rest);
    g_auto(ProcessResult) result = testing_pglab((const char *const *)arguments);
    assert_contains(result.err, said);
    g_assert_cmpint(result.status, ==, status);
}

static void test_bad_calls(void) {
    g_autofree char *wrong = g_strconcat(honest(), " password=wrong", NULL);
    assert_exit(honest(), 2, "diff", STRV("dif"));
    assert_exit(honest(), 2, "missing.sql", STRV("diff", "missing.sql"));
    assert_exit(honest(), 2, "tlp", STRV("gen", "--judge=tpl"));
    assert_exit(honest(), 2, "psycopg", STRV("client", "psycop"));
    assert_exit(honest(), 2, "is PostgreSQL", STRV("diff", "--compat-version=9", "SELECT 1"));
    assert_exit(wrong, 2, "authentication failed", STRV("diff", "SELECT 1"));
    assert_exit(wrong, 125, "authentication failed", STRV("diff", "--bisect", "SELECT 1"));
    assert_exit(honest(), 128, "missing.sql", STRV("diff", "--bisect", "missing.sql"));
    assert_exit(honest(), 125, "", STRV("diff", "--bisect", "--format=text", "SELECT random()"));
}

/* A server that makes no databases has its own emptied, but only if it was empty and is disposable.
 */
static void test_in_place(void) {
    g_free(value_of("CREATE DATABASE only_one"));
    g_autoptr(Target) only = target_with(server(), "dbname", "only_one");
    const char *url = liar_start(only, LIES({LIE_REQUEST, "CREATE DATABASE", "REFUSE DATABASE"}));
    g_autofree char *real = g_strdup(target_conninfo(only));
    const char *const *call = STRV(
        "diff", "--oracle", real, "--format=text", "--disposable", "CREATE TABLE t ()",
        "CREATE TRANSFORM FOR int LANGUAGE sql (FROM SQL WITH FUNCTION prsd_lextype(internal))");
    assert_exit(url, 2, "pass --disposable", STRV("diff", "SELECT FROM pg_am", "SELECT 1"));
    run(url, 0, STRV("diff", "SELECT 1.0 / 3"));
    g_assert_cmpint(number(run(url, 0, call), "levels.L3.passed"), ==, 2);
    g_autoptr(Pq) pq = target_open(only, NULL);
    g_assert_null(server_value(pq, "SELECT 1 FROM pg_transform", NULL));
    g_assert_nonnull(pq_query(pq, "CREATE TABLE t (precious int)", NULL, SECONDS(60), NULL));
    assert_exit(url, 2, "not fresh", call);
    g_assert_nonnull(pq_query(pq, "SELECT precious FROM t", NULL, SECONDS(60), NULL));
}

static gboolean is_sleeping(gpointer data G_GNUC_UNUSED, GError **why_not G_GNUC_UNUSED) {
    g_autofree char *found =
        value_of("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    return found != NULL;
}

/* Only what the script itself made goes, whatever the other things are called. */
static void test_interrupt(void) {
    g_autoptr(GSubprocess) process = process_spawn(
        &(ProcessSpec){.argv = STRV(testing_binary(), "oracle", "diff", "--format=text",
                                    "--timeout=10m", "--url", honest(), "--oracle", honest(),
                                    "CREATE ROLE scripted", "CREATE TABLE public.both_make ()",
                                    "SELECT pg_sleep(500)")},
        G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);
    g_assert_true(loop_until("the statement", is_sleeping, NULL, MILLIS(50), SECONDS(120), NULL));
    g_free(value_of("CREATE ROLE regress_billing; CREATE TABLE both_make ()"));
    g_subprocess_send_signal(process, SIGINT);
    g_subprocess_wait(process, NULL, NULL);
    g_assert_cmpint(g_subprocess_get_exit_status(process), ==, 3);
    assert_nothing_left();
    g_autofree char *left = value_of("SELECT concat_ws(' ', to_regrole('scripted'), "
                                     "to_regrole('regress_billing'), to_regclass('both_make'))");
    g_assert_cmpstr(left, ==, "regress_billing both_make");
    g_free(value_of("DROP ROLE regress_billing; DROP TABLE both_make"));
}

/* psql's \d hands OIDs back, and they differ in every database that the trace is played in. */
static void test_record_and_replay(void) {
    g_autofree char *trace = g_build_filename(testing_dir(), "psql.trace", NULL);
    g_autofree char *psql = g_build_filename(server() ? postgres->bindir : "", "psql", NULL);
    assert_exit(honest(), 0, "Recorded 1 connection",
                STRV("record", "--out", trace, "--", psql, "-X", "-c", "BEGIN", "-c",
                     "CREATE TABLE fruit (a text DEFAULT 'app' || 'le', b int CHECK (b > 7654))",
                     "-c", "\\d fruit", "-c", "CREATE ROLE r PASSWORD 'hunter2'", "-c",
                     "ROLLBACK"));
    g_autofree char *text = file_read_text(trace, 1 << 20, NULL);
    g_assert_true(!strstr(text, "hunter2") && !strstr(text, target_get(server(), "password")));
    assert_exit(honest(), 2, "File exists", STRV("record", "--out", trace));
    const json_t *report =
        run(lying(LIES({LIE_ANSWER, "b > 7654", "b < 7654"})), 1, STRV("replay", trace));
    g_assert_cmpint(json_array_size(json_at(report, "levels.L1.failing")), ==, 1);
    g_assert_cmpint(number(report, "levels.L1.not_scored"), ==, 0);
}

static void test_shipped_traces(void) {
    const json_t *report =
        run(lying(LIES({LIE_ANSWER, "user request", "user bequest"})), 1, STRV("replay"));
    g_assert_cmpint(json_array_size(json_at(report, "levels.L1.failing")), ==, 1);
    g_assert_cmpint(number(report, "levels.L1.not_scored"), ==, 0);
    assert_has(report, "domains", "pg_sleep");
}

static void test_catalog(void) {
    assert_failing(run(lying(LIES({LIE_ANSWER, "worn", "torn"})), 1,
                       STRV("catalog", "--schema=gate", "pg_enum", "pg_class", "pg_stat_database")),
                   "levels.L2.failing", "catalog-gate/pg_enum");
}

static void test_dump(void) {
    const char *script =
        testing_file(testing_dir(), "s.sql", "CREATE TABLE t AS SELECT 'app' || 'le'");
    /* Only a restore sends the word whole. */
    assert_failing(run(lying(LIES({LIE_REQUEST, "apple", "apply"})), 1, STRV("dump", script)),
                   "levels.L2.failing",
                   "dump/from the oracle with psql; dump/from the oracle with pg_restore");
}

static void test_gate(void) {
    const char *lists = testing_dir();
    testing_file(lists, "psql/expected-fail.txt", "# known\r\npsql, run 1 # a comment is lost\r\n");
    const json_t *report = run(lying(LIES({LIE_ANSWER, "on the card", "on the cart"})), 1,
                               STRV("gate", "--lists", lists, "psql"));
    assert_failing(report, "levels.L2.failing", "gate/psql, run 1; gate/psql, run 2");
    g_assert_cmpint(number(report, "summary.optional_total"), ==, 1);

    const char *absent = testing_dir();
    testing_file(absent, "client.yaml", "gate: {check: ['false'], install: get it, run: ['true']}");
    assert_has(run(honest(), 3, STRV("gate", absent)), "not_run", "not installed");
}

static void test_client(void) {
    g_autofree char *folder = g_build_filename(testing_dir(), "tiny", NULL);
    testing_file(folder, "client.yaml", "suite: {run: [sh, suite.sh]}");
    testing_file(
        folder, "suite.sh",
        "check() { [ \"$(psql -XAtc \"SELECT '$2'\")\" = \"$3\" ] || f='<failure/>'\n"
        "  echo \"<testcase name='$1'>$f</testcase>\"; f=; }\n"
        "{ echo '<testsuite>'; check good a a; check planted apple apple; check known apple apple\n"
        "  check fixed a a; check hopeless a b; check listed a b; echo '</testsuite>'\n"
        "} >\"$PGLAB_JUNIT\"\n");
    testing_file(folder, "expected-fail.txt", "known\nfixed\n");
    testing_file(folder, "oracle-fail.txt", "list*\n");
    const json_t *report =
        run(lying(LIES({LIE_ANSWER, "apple", "apply"})), 1, STRV("client", folder));
    assert_failing(report, "levels.L5 tiny.failing", "tiny/planted; tiny/known; tiny/fixed");
    g_assert_cmpint(number(report, "levels.L5 tiny.not_scored"), ==, 2);
    assert_has(report, "domains", "take it out of expected-fail.txt");
}

static void test_hermitage(void) {
    const json_t *report = run(lying(LIES({LIE_REQUEST, "repeatable read", "read committed "})), 1,
                               STRV("hermitage", "p4-*", "g1a-*"));
    assert_failing(report, "levels.L4.failing", "hermitage/p4-lost-update, repeatable read");
    g_assert_cmpint(number(report, "levels.L4.passed"), ==, 5);
    assert_has(report, "domains", "could not serialize access");
}

static void test_gen(void) {
    const char *folder = testing_dir();
    const json_t *report = run(lying(LIES({LIE_REQUEST, ") IS NULL", ") IS TRUE"},
                                          {LIE_REQUEST, "THEN 1 ELSE", "THEN 2 ELSE"})),
                               1, STRV("gen", "--seed=7", "--queries=300", "--out", folder));
    for (const char *const *judge = STRV("/differential-7-", "/tlp-7-", "/norec-7-", "/pqs-7-");
         *judge; judge++)
        assert_has(report, "levels.L3.failing", *judge);
    g_assert_cmpint(number(report, "levels.L3.not_scored"), ==, 0);
    g_auto(GStrv) cases = file_list(folder);
    g_assert_cmpuint(g_strv_length(cases), ==, 10);
    g_assert_cmpint(
        number(run(honest(), 0, STRV("gen", "--seed=7", "--queries=300")), "levels.L3.passed"), ==,
        300);
}

static void test_reduce(void) {
    const char *script = testing_file(
        testing_dir(), "case.sql",
        "CREATE TABLE t (a int, b text); CREATE TABLE u (c int);\n"
        "INSERT INTO t VALUES (1, 'x'), (2, 'Y'); SELECT count(*) FROM u;\n"
        "SELECT a + 1, length(b) FROM t LEFT JOIN u ON c = a WHERE a > 0 AND upper(b) = 'X';\n"
        "DROP TABLE t;\n");
    const json_t *report =
        run(lying(LIES({LIE_REQUEST, "upper(", "lower("})), 1, STRV("reduce", script));
    const char *reduced = json_text_at(report, "reduced.script");
    assert_contains(reduced, "upper(");
    g_assert_cmpuint(strlen(reduced), <, 70);
}

static void test_report_and_ratchet(void) {
    g_autofree char *ratchet = g_build_filename(testing_dir(), "ratchet.ini", NULL);
    const char *const *call = STRV("report", "sqllogictest", "--ratchet", ratchet);
    const char *url = lying(LIES({LIE_REQUEST, "sum(b)", "max(b)"}));
    const json_t *report = run(url, 0, call);
    g_assert_cmpint(number(report, "levels.L3.passed") + 1, ==, number(report, "levels.L3.total"));
    assert_has(report, "levels.L3.failing", "sqllogictest/sample.test:");
    run(honest(), 0, call);
    g_autofree char *best = file_read_text(ratchet, 1000, NULL);
    g_assert_cmpstr(json_text_at(run(url, 1, call), "ratchet"), ==, "fell");
    g_autofree char *kept = file_read_text(ratchet, 1000, NULL);
    g_assert_cmpstr(kept, ==, best);
}

/* In transaction mode the next client gets the last one's session. */
static void test_pgbouncer(void) {
    const Target *pooled = pooler_start(server(), "*");
    const char *trace = testing_file(
        testing_dir(), "two.trace",
        "[1, \">\", \"Startup\", 196608, {}]\n[1, \"<\", \"ReadyForQuery\", \"I\"]\n"
        "[1, \">\", \"Query\", \"SET work_mem = '9MB'\"]\n[1, \"<\", \"ReadyForQuery\", \"I\"]\n"
        "[2, \">\", \"Startup\", 196608, {}]\n[2, \"<\", \"ReadyForQuery\", \"I\"]\n"
        "[2, \">\", \"Query\", \"SHOW work_mem\"]\n[2, \"<\", \"ReadyForQuery\", \"I\"]\n");
    assert_has(run(target_conninfo(pooled), 1, STRV("replay", trace)), "domains",
               "+row \\\"9MB\\\"");
    g_assert_cmpstr(pooler_leftovers(pooled), ==, "");
}

/* A pooler that knows one database makes the turns share its connections with other clients. */
static void test_pgbouncer_in_place(void) {
    g_free(value_of("CREATE DATABASE pooled"));
    g_autoptr(Target) direct = target_with(server(), "dbname", "pooled");
    const Target *pooled = pooler_start(direct, "pooled");
    run(target_conninfo(pooled), 0,
        STRV("diff", "--oracle", target_conninfo(direct), "--disposable", "--format=text",
             "SET work_mem = '9MB'", "PREPARE p AS SELECT", "SELECT pg_advisory_lock(1)"));
    run(target_conninfo(pooled), 0,
        STRV("diff", "--oracle", target_conninfo(direct), "SET work_mem = '9MB'"));
    g_assert_cmpstr(pooler_leftovers(pooled), ==, "");
}

/* These fetch PostgreSQL's source, unless it is in the cache. */
static void test_upstream(void) {
    assert_failing(run(lying(LIES({LIE_ANSWER, "INSERT 0 1", "INSERT 0 2"})), 1,
                       STRV("pipeline", "pipeline_abort", "singlerow")),
                   "levels.L1.failing", "pipeline/pipeline_abort.trace");
    assert_failing(
        run(lying(LIES({LIE_ANSWER, "H464", "H465"})), 1, STRV("contrib", "fuzzystrmatch", "lo")),
        "levels.L3.failing", "contrib/fuzzystrmatch/fuzzystrmatch");
    g_free(value_of("CREATE ROLE someone"));
    assert_has(run(honest(), 3, STRV("contrib", "lo", "dblink")), "skipped", "left out: it makes");
    assert_has(run(lying(LIES({LIE_ANSWER, "by zero", "by hero"})), 1, STRV("regress", "*case")),
               "levels.L3.failing", "case");
    assert_has(run(lying(LIES({LIE_REQUEST, "SERIALIZABLE;", "SERIALIZABLE,"})), 1,
                   STRV("isolation", "*simple-write-skew")),
               "levels.L4.failing", "simple-write-skew");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/oracle/diff", test_diff);
    g_test_add_func("/oracle/own-oracle", test_own_oracle);
    g_test_add_func("/oracle/bad-targets", test_bad_targets);
    g_test_add_func("/oracle/bad-calls", test_bad_calls);
    g_test_add_func("/oracle/in-place", test_in_place);
    g_test_add_func("/oracle/interrupt", test_interrupt);
    g_test_add_func("/oracle/record-and-replay", test_record_and_replay);
    g_test_add_func("/oracle/shipped-traces", test_shipped_traces);
    g_test_add_func("/oracle/catalog", test_catalog);
    g_test_add_func("/oracle/dump", test_dump);
    g_test_add_func("/oracle/gate", test_gate);
    g_test_add_func("/oracle/client", test_client);
    g_test_add_func("/oracle/hermitage", test_hermitage);
    g_test_add_func("/oracle/gen", test_gen);
    g_test_add_func("/oracle/reduce", test_reduce);
    g_test_add_func("/oracle/report-and-ratchet", test_report_and_ratchet);
    g_test_add_func("/oracle/pgbouncer", test_pgbouncer);
    g_test_add_func("/oracle/pgbouncer-in-place", test_pgbouncer_in_place);
    if (g_test_slow()) {
        g_test_add_func("/oracle/slow/flood", test_flood);
        g_test_add_func("/oracle/slow/upstream", test_upstream);
    }
    int status = g_test_run();
    g_clear_pointer(&scratch, scratch_free);
    g_clear_pointer(&postgres, postgres_free);
    return status;
}
