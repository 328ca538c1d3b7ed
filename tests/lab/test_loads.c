/* What is read for the loads beside the ledger: their options, and what servers and programs say.
 */
#include "lab/run/plan.h"
#include "tests/support/testing.h"
#include "workload/cdc/message.h"
#include "workload/program.h"

#define HEAD            \
    "w\0\0\0\1\0\0\0\2" \
    "................"
#define INSERT HEAD "I\0\0\x40\0N\0\2t\0\0\0\4a-n1t\0\0\0\00217"
#define READ(plugin, bytes) message_read(plugin, bytes, sizeof(bytes) - 1)

static void test_messages(void) {
    StreamMessage rows[] = {READ(PLUGIN_PGOUTPUT, INSERT),
                            READ(PLUGIN_TEST_DECODING, HEAD
                                 "table pglab.writes: INSERT: client[text]:'a-n1' seq[bigint]:17")};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_assert_cmpint(rows[i].kind, ==, MESSAGE_ROW);
        g_assert_cmpstr(rows[i].client, ==, "a-n1");
        g_assert_cmpint(rows[i].seq, ==, 17);
    }
    g_assert_cmpint(
        READ(PLUGIN_TEST_DECODING, HEAD "table public.t: INSERT: client[text]:'a' seq[bigint]:1")
            .kind,
        ==, MESSAGE_OTHER);
    StreamMessage commit = READ(PLUGIN_PGOUTPUT, HEAD "C");
    g_assert_cmpint(commit.kind, ==, MESSAGE_COMMIT);
    g_assert_cmphex(commit.lsn, ==, 0x100000002);
    g_assert_true(READ(PLUGIN_PGOUTPUT, "k\0\0\0\0\0\0\0\1........\1").wants_reply);
}

static void test_damaged_messages(void) {
    g_autoptr(GRand) rand = g_rand_new_with_seed(14);
    for (size_t length = 1; length < sizeof INSERT - 1; length++) {
        g_autofree char *bytes = g_memdup2(INSERT, length);
        g_assert_cmpint(message_read(PLUGIN_PGOUTPUT, bytes, length).kind, ==, MESSAGE_OTHER);
        bytes[g_rand_int_range(rand, 0, (int)length)] = (char)g_rand_int(rand);
        g_assert_cmpint(message_read(PLUGIN_TEST_DECODING, bytes, length).kind, !=, MESSAGE_ROW);
    }
}

static void test_hearing(void) {
    static const struct {
        Speech speech;
        gboolean on_stderr;
        const char *line;
        Heard heard;
    } cases[] = {
        {SPEAKS_PGBENCH,
         TRUE,
         "progress: 2.0 s, 11.0 tps, lat 1.2 ms stddev 0.1, 0 failed, lag 0.2 ms",
         {11, 0, NULL}},
        {SPEAKS_PGBENCH,
         TRUE,
         "progress: 3.0 s, 0.0 tps, lat 0.000 ms stddev 0.000, 4 failed",
         {0, 4, "deadlock"}},
        {SPEAKS_PGBENCH,
         TRUE,
         "pgbench: error: client 0 script 0 aborted in command 1 query 0: ERROR:  no",
         {0, 1, "ERROR:  no"}},
        {SPEAKS_PGBENCH,
         TRUE,
         "pgbench: error: Run was aborted; the above results are incomplete.",
         {0}},
        {SPEAKS_PGBENCH, FALSE, "tps = 9.8 (without initial connection time)", {0}},
        {SPEAKS_LINES, FALSE, "ok", {1, 0, NULL}},
        {SPEAKS_LINES, TRUE, "OperationalError: gone", {0, 1, "gone"}},
        {SPEAKS_LINES, TRUE, "\tat Main.main(Main.java:3)", {0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Heard heard = program_hear(cases[i].speech, cases[i].line, cases[i].on_stderr);
        g_assert_cmpint(heard.successes, ==, cases[i].heard.successes);
        g_assert_cmpint(heard.errors, ==, cases[i].heard.errors);
        if (heard.errors)
            g_assert_true(g_str_has_suffix(heard.error, cases[i].heard.error));
    }
}

static void test_environment(void) {
    g_auto(GStrv) env = program_environment(
        "user=app dbname='a b' host=h1,h2 port=5 target_session_attrs=read-write");
    g_assert_cmpstr(g_environ_getenv(env, "DATABASE_URL"), ==,
                    "postgresql://app@h1:5,h2:5/a%20b?target_session_attrs=read-write");
    g_assert_cmpstr(g_environ_getenv(env, "JDBC_URL"), ==,
                    "jdbc:postgresql://h1:5,h2:5/a%20b?user=app&targetServerType=primary");
    g_assert_cmpstr(g_environ_getenv(env, "PGHOST"), ==, "h1,h2");
}

static Plan *plan_with(const char *dir, const char *workload, GError **error) {
    g_autofree char *text = g_strdup_printf("steps: [wait: 1s]\nworkload: %s\n", workload);
    return plan_create(
        &(RunSpec){.scenario = testing_file(dir, "s.yaml", text), .stack = "postgres"}, error);
}

static void test_options(void) {
    const char *dir = testing_dir();
    testing_file(dir, "bench.sql", "\xef\xbb\xbfSELECT FROM pgbench_accounts;\r\n");
    g_autoptr(Plan) script = plan_with(dir, "{name: bench.sql, size: 1.5MB, pause: 1s}", NULL);
    g_assert_cmpstr(script->load.script, ==, "SELECT FROM pgbench_accounts;\r\n");
    g_assert_cmpint(script->load.scale, ==, 1);
    g_assert_cmpint(script->load.size, ==, 3 << 19);
    g_assert_cmpstr(json_text_at(json_array_get(script->workloads, 0), "pause"), ==, "1s");
    g_autoptr(Plan) cdc = plan_with(dir, "cdc", NULL);
    g_assert_true(load_plan_finds_logical(&cdc->deployment));
}

static void test_refusals(void) {
    static const char *const cases[][2] = {
        {"./client", "s.yaml:2: './client' is a command"},
        {"{name: python3 client.py}", "only --workload"},
        {"none.sql", "none.sql"},
        {"shell.sql", "shell.sql:2: a script may run no command"},
        {"own.sql", "own.sql:1: the schema pglab"},
        {"{name: fine.sql, setup: s.yaml}", "no .sql file"},
        {"{name: fine.sql, clients: 0}", "s.yaml:2"},
        {"{name: cdc, slot: \"a'b\"}", "small letters"},
        {"{name: cdc, resume: ofset}", "offset"},
        {"{name: cdc, node: control}", "n1 to n3"},
        {"{name: cdc, rate: 1}", "unknown cdc workload option"},
        {"{size: 100}", "such as 16MB"},
        {"{wal: 1GB}", "to 256MB"},
        {"cdx", "also cdc"},
    };
    const char *dir = testing_dir();
    testing_file(dir, "fine.sql", "SELECT 1;\n");
    testing_file(dir, "shell.sql", "SELECT 1;\nSELECT 2; \\SetShell x true\n");
    testing_file(dir, "own.sql", "DELETE FROM \"pglab\".writes;\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Plan) plan = plan_with(dir, cases[i][0], &error);
        g_assert_null(plan);
        assert_contains(error->message, cases[i][1]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/loads/messages", test_messages);
    g_test_add_func("/loads/damaged-messages", test_damaged_messages);
    g_test_add_func("/loads/hearing", test_hearing);
    g_test_add_func("/loads/environment", test_environment);
    g_test_add_func("/loads/options", test_options);
    g_test_add_func("/loads/refusals", test_refusals);
    return g_test_run();
}
