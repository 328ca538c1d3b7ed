/* Scripts, traces and what is kept out of them; the generator and the reducer. */
#include "common/sql.h"
#include "oracle/generator.h"
#include "oracle/input.h"
#include "oracle/junit_reader.h"
#include "oracle/pacing.h"
#include "oracle/redact.h"
#include "oracle/reducer.h"
#include "oracle/sqllogictest.h"
#include "tests/support/testing.h"

static const Statement *nth(const Script *script, guint index) {
    return script->statements->pdata[index];
}

static void test_script(void) {
    static const char text[] =
        "-- a; comment\n\nSELECT ';', \"a;\", E'\\';', $x$;$$$x$ /* ; /* ; */ ; */ + $1;;\n"
        "COPY t FROM stdin;\n1\t;'\n\\.\n"
        "CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; SELECT 2; END;\n"
        "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2);\nBEGIN; SELECT 'é\n' -- end";
    g_autoptr(Script) script = script_parse("f", text, NULL);
    g_assert_cmpuint(script->statements->len, ==, 6);
    g_assert_cmpint(nth(script, 0)->line, ==, 3);
    g_assert_cmpstr(nth(script, 1)->input, ==, "1\t;'\n");
    g_assert_cmpint(nth(script, 2)->line, ==, 7);
    g_assert_cmpstr(nth(script, 5)->sql, ==, "SELECT 'é\n'");

    g_autofree char *printed = script_print(script);
    g_autoptr(GString) windows = g_string_new(printed);
    g_string_replace(g_string_prepend(windows, "\xef\xbb\xbf"), "\n", "\r\n", 0);
    g_autoptr(Script) again =
        input_script(testing_file(testing_dir(), "mój plik.sql", windows->str), NULL);
    g_autofree char *reprinted = script_print(again);
    g_assert_cmpstr(reprinted, ==, printed);
}

static void test_sqllogictest(void) {
    g_autoptr(Script) script = sqllogictest_parse(
        "f",
        "hash-threshold 8\r\n\r\nstatement ok\r\nA\r\n\r\nskipif postgresql\r\nquery I\r\nB\r\n\r\n"
        "onlyif mysql # why\r\nhalt\r\n\r\nskipif mssql\r\nquery I rowsort x\r\nC\r\n "
        "D\r\n----\r\n1\r\n"
        "\r\nhalt\r\n\r\nstatement ok\r\nE\r\n");
    g_autofree char *printed = script_print(script);
    g_assert_cmpstr(printed, ==, "A;\nC\n D;\n");
    g_assert_true(!nth(script, 0)->unordered && nth(script, 1)->unordered);
    g_assert_cmpint(nth(script, 1)->line, ==, 14);
}

/* Each record as: its SQL or "?", then "@" and its connection, "!" if it is to fail, "~" if
 * unordered. */
static void assert_records(const char *path, const char *text, const char *wanted) {
    g_autoptr(Script) script = sqllogictest_parse(path, text);
    g_autoptr(GString) got = g_string_new(NULL);
    for (guint i = 0; i < script->statements->len; i++) {
        const Statement *record = nth(script, i);
        g_string_append_printf(got, "%s%s%s", i ? " " : "", record->reconnects ? "^" : "",
                               record->unusable ? "?" : record->sql);
        if (record->connection)
            g_string_append_printf(got, "@%u", record->connection);
        g_string_append(got, record->expected == EXPECT_ERROR ? "!" : "");
        g_string_append(got, record->unordered ? "~" : "");
    }
    g_assert_cmpstr(got->str, ==, wanted);
}

static void test_dialects(void) {
    static const char *const cases[][2] = {
        {"qeury I\nA\n----\n1\n\nstatement ok\nB", "? B"},
        /* sqllogictest-rs */
        {"statement error\nA\n----\ndb error\n\nCaused by: zero\n\n\nquery I\nB\n----\n1\n",
         "A! B"},
        {"control sortmode rowsort\n\nsubtest s\n\nquery I\nA\n\nquery I nosort\nB\n", "A~ B"},
        {"connection two\nstatement ok\nA\n\nstatement error constraint\nB\n", "A@1 B!"},
        {"system ok\nrm x\n----\na\n\nb\n\n\nsleep 1s\n\nquery I retry 3 backoff 1s\nA\n", "? A"},
        {"control substitution on\nlet id\nA\n\nquery I\n$id\n\nquery I\n${X}\n\nquery I\n$$a$$",
         "? ? ? $$a$$"},
        /* DuckDB */
        {"require json\n\nstatement ok one\nA\n\nstatement error one\nB\n----\nno\n\nquery I "
         "con2\nC",
         "A@1 B@1! C@2"},
        {"loop i 0 2\n\nforeach t a b\n\nskipif i=1&&t=a\nstatement "
         "ok\n${t}{i}\n\nendloop\n\nendloop\n",
         "a0 b0 b1"},
        {"foreach t <integral>\n\nquery I\n${t}\n\nendloop\n\nrestart\n\nquery I\nA",
         "smallint integer bigint ^A"},
        {"mode skip\n\nquery I\nA\n\nmode unskip\n\nstatement maybe\nB\n----\n", "B!"},
        {"loop i 0 999999999999\n\nendloop\n\nquery I\nA", "? A"},
        /* CockroachDB */
        {"query T colnames,rowsort\nA\n----\n----\na\n\nquery T\nb\n----\n----\n\nrepeat "
         "2\nstatement count 1\nB",
         "A~ B B"},
        {"let $x\nA\n\nquery I\n$x\n\nuser testuser\n\nquery I\nB\n\nuser root\n\nonlyif config "
         "local\nquery I\nC",
         "? ? ? C"},
        {"statement async s ok\nA\n\nawaitstatement s\n\nonlyif cockroachdb\nquery I\nB", "?"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_records("f", cases[i][0], cases[i][1]);

    g_autofree char *dir = g_build_filename(testing_dir(), "a [b]", NULL);
    testing_file(dir, "parts/2.part", "query I\nB\n");
    testing_file(dir, "parts/1.part", "query I\nA\n");
    const char *path = testing_file(dir, "main.slt", "include main.slt\n");
    assert_records(path, "include ./parts/*.part\ninclude absent\ninclude main.slt\nquery I\nC",
                   "A B ? ? C");
}

/* Whatever the order of its lines, a file is read, and each of its items has a name of its own. */
static void test_shuffled_records(void) {
    const char *const *lines = STRV("", "", "----", "A", "${i}", "query I", "statement error",
                                    "loop i 0 3", "foreach", "endloop", "repeat 2", "let",
                                    "skipif i<", "onlyif", "connection", "system", "control");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = g_rand_int_range(random, 0, 30); i > 0; i--)
            g_string_append_printf(
                text, "%s\n",
                lines[g_rand_int_range(random, 0, (int)g_strv_length((char **)lines))]);
        g_autoptr(Script) script = sqllogictest_parse("f", text->str);
        g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint i = 0; i < script->statements->len; i++)
            g_assert_true(g_hash_table_add(ids, nth(script, i)->id));
    }
}

static void test_dump_as_script(void) {
    g_autoptr(Script) script =
        script_parse("f", "--\n\n\\restrict a1\n\nSET a = 0;\n\\unrestrict a1\n\n", NULL);
    g_assert_cmpuint(script->statements->len, ==, 1);
    g_assert_cmpstr(nth(script, 0)->sql, ==, "SET a = 0");
    g_assert_cmpint(nth(script, 0)->line, ==, 5);
    g_autofree char *kept =
        sql_without_dump_guards("\\restrict a\nSELECT '\n\\restrict b';\n\\unrestrict a");
    g_assert_cmpstr(kept, ==, "\nSELECT '\n\\restrict b';\n");
}

static void test_pacing(void) {
#define ASKS(n) "[" #n ", \">\", \"Query\", \"\"]\n"
#define READY(n, status) "[" #n ", \"<\", \"ReadyForQuery\", \"" status "\"]\n"
#define OPENS(n) "[" #n ", \">\", \"Startup\", 196608, {}]\n" READY(n, "I")
    static const struct {
        const char *text;
        guint release; /* of step 4 */
    } cases[] = {
        /* Overtaken, so it goes where its answer came. */
        {ASKS(1) ASKS(2) READY(2, "T") ASKS(2) READY(2, "I") READY(1, "T"), 9},
        /* Seen to wait, so it goes before the commit. */
        {ASKS(1) "[1, \"pause\", 50]\n" ASKS(2) READY(2, "T") ASKS(2) READY(2, "I") READY(1, "T"),
         8},
        {ASKS(1) "[1, \"pause\", 50]\n[1, \"cancel\"]\n" READY(1, "I"), 4},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(OPENS(1) OPENS(2), cases[i].text, NULL);
        g_autoptr(Trace) trace = trace_parse("f", text, NULL);
        g_autofree Pace *paces = pacing_plan(trace);
        g_assert_cmpuint(paces[4].release, ==, cases[i].release);
    }
}

static void test_refusals(void) {
#define START "[1, \">\", \"Startup\", 196608, {}]\r\n\n# a comment\n"
    static const char *const traces[][2] = {
        {"", "no connection"},
        {"[1, \">\", \"Query\", \"SELECT 1\"]", "f:1: connection 1 must begin with a Startup"},
        {START START, "f:4: connection 1 has started already"},
        {START "[1, \">\", \"Qeury\", \"x\"]", "Query"},
        {START "[1, \">\", \"Query\"]", "f:4: these are not the fields of a Query"},
        {START "[1, \">\", \"Query\", {\"hex\": \"0041\"}]", "not the fields"},
        {START "[1, \">\", \"Execute\", \"\", 4294967296]", "not the fields"},
        {START "[1, \"pause\", 9999999]", "a pause is"},
        {START "[0, \"cancel\"]", "the number of a connection"},
        {START "[1, \">\", \"Sy", "f:4: not a line of a trace"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(trace_parse("f", traces[i][0], &error));
        assert_contains(error->message, traces[i][1]);
    }
    g_autofree char *deep = g_strnfill(1 << 20, '[');
    g_assert_null(trace_parse("f", deep, NULL));
    g_autoptr(GError) backslash = NULL;
    g_assert_null(script_parse("f", "SELECT 1;\n\\d t\nSELECT 2", &backslash));
    assert_contains(backslash->message, "f:2: a backslash command");
    g_assert_null(script_parse("f", "-- nothing\n;", NULL));
}

static char *redacted(json_t *taken, GHashTable *secret) {
    g_autoptr(json_t) message = taken;
    g_autoptr(json_t) clean = redact_sent(message, "known-one", secret);
    return json_line(clean);
}

static void test_passwords(void) {
    static const char *const statements[] = {
        "ALTER ROLE r PASSWORD 'hunter2'",
        "create user r with encrypted password /* c */ E'hunter2'",
        "ALTER ROLE r PASSWORD $p$hunter2$p$",
        "ALTER ROLE r PASSWORD U&'hunter2'",
        "ALTER ROLE r PASSWORD 'a'\n'hunter2'",
        "CREATE USER MAPPING FOR r SERVER s OPTIONS (user 'u', \"password\" 'hunter2')",
        "CREATE SUBSCRIPTION s CONNECTION 'host=h password=hunter2 dbname=d'",
        "SELECT dblink_connect('password = ''a hunter2''')",
        "SELECT dblink_connect('postgres://u:hunter2@h/d')",
        "DO $$BEGIN EXECUTE 'ALTER ROLE r PASSWORD ''hunter2'''; END$$",
        "UPDATE account SET password_hash = 'hunter2'",
        "INSERT INTO account (name, password) VALUES ('a', 'hunter2')",
        "SELECT crypt('hunter2', gen_salt('bf'))",
        "SELECT 'SCRAM-SHA-256$4096:hunter2$a:b'",
        "SELECT 'known-one'",
        "SELECT 1; /* was PASSWORD 'hunter2' */ SELECT 'known-one' -- known-one",
    };
    g_autoptr(GHashTable) secret = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        g_autofree char *line = redacted(json_pack("[ss]", "Query", statements[i]), secret);
        if (strstr(line, "hunter2") || strstr(line, "known-one") || !strstr(line, "redacted"))
            g_error("%s", line);
    }
    g_autofree char *plain = redacted(
        json_pack("[ss]", "Query", "SELECT password = known-one;; SELECT 'it''s' -- c"), secret);
    g_assert_cmpstr(plain, ==, "[\"Query\",\"SELECT password = known-one;; SELECT 'it''s' -- c\"]");
    g_free(redacted(json_pack("[sss[]]", "Parse", "s", "SELECT 1 WHERE password = $1"), secret));
    g_autofree char *bound =
        redacted(json_pack("[sss[][ss][]]", "Bind", "", "s", "hunter2", "123456"), secret);
    g_assert_true(!strstr(bound, "hunter2") && !strstr(bound, "123456"));
    g_autofree char *startup = redacted(json_pack("[si{ssss}]", "Startup", 1, "password", "hunter2",
                                                  "options", "-c a.password=hunter2"),
                                        secret);
    g_assert_null(strstr(startup, "hunter2"));

    g_autoptr(json_t) words = json_pack("[ss]", "Query", "SELECT 'latest', 'test'");
    g_autoptr(json_t) clean = redact_sent(words, "test", secret);
    g_assert_cmpstr(message_text(clean, 1), ==, "SELECT 'latest', 'redacted'");

    g_autoptr(json_t) row = json_pack("[s[sss]]", "DataRow", "hunter2", "20000", "hunter2");
    g_autoptr(json_t) columns = json_pack("[[siii][siii]]", "a", 0, 0, 25, "b", 0, 0, 26);
    g_autoptr(json_t) kept = redact_received(row, (Topic){"", columns, NULL});
    g_autofree char *line = json_line(kept);
    g_assert_cmpstr(line, ==, "[\"DataRow\",[null,\"20000\"]]");
}

static void test_shipped_traces(void) {
    g_auto(GStrv) names = shipped_list(ORACLE_DATA "traces", "");
    g_assert_nonnull(*names);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat("traces/", *name, NULL);
        g_autofree char *text = input_shipped(path);
        g_autoptr(GError) error = NULL;
        g_autoptr(Trace) trace = trace_parse(*name, text, &error);
        g_assert_no_error(error);
        g_autofree char *line = trace_line(&g_array_index(trace->steps, TraceStep, 0));
        assert_contains(text, line);
    }
}

static void test_junit(void) {
    g_autoptr(Answers) answers = answers_new();
    g_assert_true(
        junit_reader_read("<?xml version='1.0'?><testsuite><testcase classname='c' name='a&amp;'/>"
                          "<testcase name='b'><failure message='no'>trace</failure></testcase>"
                          "<testcase name='s'><skipped/></testcase><error/></testsuite>",
                          answers, NULL));
    g_assert_cmpstr(answers_get(answers, "c.a&")->text, ==, ANSWER_PASSED);
    g_assert_cmpstr(answers_get(answers, "b")->text, ==, "failure: no\n");
    g_assert_cmpstr(answers_get(answers, "s")->text, ==, "skipped: \n");
    g_assert_false(junit_reader_read("<testsuite><testcase name='torn'/>", answers, NULL));
}

static char *generate(guint32 seed) {
    g_autoptr(Generator) generator = generator_new(seed, 0);
    GString *text = g_string_new(NULL);
    for (int i = 0; i < 400; i++) {
        g_autoptr(Check) check = generator_next(generator, i % JUDGE_COUNT);
        g_string_append_printf(text, "%s;\n", check->first);
    }
    return g_string_free(text, FALSE);
}

static void test_generator(void) {
    g_autofree char *one = generate(1);
    g_autofree char *again = generate(1);
    g_autofree char *other = generate(2);
    g_assert_cmpstr(one, ==, again);
    g_assert_cmpstr(one, !=, other);
    g_autoptr(Script) script = script_parse("f", one, NULL);
    g_assert_cmpuint(script->statements->len, ==, 400);
}

static gboolean has_both(const Script *script, gpointer trials) {
    g_autofree char *text = script_print(script);
    ++*(int *)trials;
    return strstr(text, "CREATE TABLE needed") &&
           strstr(nth(script, script->statements->len - 1)->sql, "culprit(7)");
}

static void test_reducer(void) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 200; i++)
        g_string_append(text, i == 77 ? "CREATE TABLE needed (a int, b text);" : "SELECT 'noise';");
    g_string_append(text, "SELECT a, f(b, (c + g(culprit(7), 2))[1]) FROM t WHERE x IN (SELECT 1)");
    g_autoptr(Script) script = script_parse("f", text->str, NULL);
    int trials = 0;
    reducer_shrink(script, has_both, &trials);
    g_autofree char *reduced = script_print(script);
    g_assert_cmpstr(reduced, ==, "CREATE TABLE needed;\nculprit(7);\n");
    g_assert_cmpint(trials, <, 150);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/oracle/inputs/script", test_script);
    g_test_add_func("/oracle/inputs/sqllogictest", test_sqllogictest);
    g_test_add_func("/oracle/inputs/dialects", test_dialects);
    g_test_add_func("/oracle/inputs/shuffled-records", test_shuffled_records);
    g_test_add_func("/oracle/inputs/dump-as-script", test_dump_as_script);
    g_test_add_func("/oracle/inputs/pacing", test_pacing);
    g_test_add_func("/oracle/inputs/refusals", test_refusals);
    g_test_add_func("/oracle/inputs/passwords", test_passwords);
    g_test_add_func("/oracle/inputs/shipped-traces", test_shipped_traces);
    g_test_add_func("/oracle/inputs/junit", test_junit);
    g_test_add_func("/oracle/inputs/generator", test_generator);
    g_test_add_func("/oracle/inputs/reducer", test_reducer);
    return g_test_run();
}
