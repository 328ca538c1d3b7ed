/* What counts as the same answer, and what never does. */
#include "oracle/difference.h"
#include "oracle/transcript.h"
#include "tests/support/testing.h"

/* Messages are JSON with ' for ", each after ">" for the client's or "<" for the server's. */
static Answer *transcribe(const char *const *lines) {
    g_autoptr(Transcript) transcript = transcript_new();
    for (; *lines; lines++) {
        g_autofree char *text = g_strdelimit(g_strdup(*lines + 1), "'", '"');
        g_autoptr(json_t) fields = json_loads(text, 0, NULL);
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        g_autoptr(GError) error = NULL;
        Message message;
        message_encode(**lines == '>' ? FROM_CLIENT : FROM_SERVER, fields, bytes, &error);
        g_assert_no_error(error);
        message_frame(bytes->data, bytes->len, FALSE, &message, NULL);
        if (**lines == '>')
            transcript_sent(transcript, fields);
        else
            g_assert_true(transcript_received(transcript, &message, NULL));
    }
    return transcript_take(transcript, NULL);
}

static gboolean agree(const char *const *one, const char *const *other) {
    g_autoptr(Answer) a = transcribe(one);
    g_autoptr(Answer) b = transcribe(other);
    return answer_equal(a, b);
}

/* Rows of the columns a and b, written as "1x 2y". */
static Answer *result(const char *sql, const char *rows) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines, g_strdup_printf(">['Query', '%s']", sql));
    g_ptr_array_add(lines,
                    g_strdup("<['RowDescription', [['a',0,0,23,4,-1,0], ['b',0,0,25,-1,-1,0]]]"));
    for (size_t at = 0; at < strlen(rows); at += 3)
        g_ptr_array_add(lines,
                        g_strdup_printf("<['DataRow', ['%c', '%c']]", rows[at], rows[at + 1]));
    return transcribe((const char *const *)text_strv(lines));
}

static void test_row_order(void) {
    static const struct {
        const char *sql, *rows;
        gboolean same;
    } cases[] = {
        {"SELECT a, b FROM t", "2x 1y 1x", TRUE},
        {"SELECT a, b FROM t", "1x 1x 2x", FALSE},
        {"SELECT a, b FROM t", "1x 1y 2x 2x", FALSE},
        {"SELECT * FROM (SELECT a, b FROM t ORDER BY a) s", "2x 1y 1x", TRUE},
        {"SELECT a, max(b) OVER (ORDER BY a) FROM t", "2x 1y 1x", TRUE},
        {"SELECT a, b FROM t ORDER BY a", "1y 1x 2x", TRUE},
        {"SELECT a, b FROM t ORDER BY t.A DESC NULLS LAST LIMIT 5", "1y 1x 2x", TRUE},
        {"SELECT a, b FROM t ORDER BY 1", "1y 1x 2x", TRUE},
        {"SELECT a, b FROM t ORDER BY a", "2x 1x 1y", FALSE},
        {"SELECT a, b FROM t ORDER BY a, 2", "1y 1x 2x", FALSE},
        {"SELECT a, b FROM t ORDER BY a, hidden", "1y 1x 2x", FALSE},
        {"SELECT a, b FROM t ORDER BY a + 1", "1y 1x 2x", FALSE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Answer) wanted = result(cases[i].sql, "1x 1y 2x");
        g_autoptr(Answer) got = result(cases[i].sql, cases[i].rows);
        if (answer_equal(wanted, got) != cases[i].same)
            g_error("%s with %s:\n%s", cases[i].sql, cases[i].rows, got->text);
    }
}

static void test_order_of_earlier_statement(void) {
#define PREPARED(first, second)                                                          \
    STRV(">['Parse', 's', 'SELECT a FROM t ORDER BY a', []]", ">['Describe', 'S', 's']", \
         ">['Sync']", ">['Bind', '', 's', [], [], []]", ">['Execute', '', 0]",           \
         "<['RowDescription', [['a',0,0,23,4,-1,0]]]", "<['ReadyForQuery', 'I']",        \
         "<['DataRow', ['" first "']]", "<['DataRow', ['" second "']]")
#define FETCHED(first, second)                                                              \
    STRV(">['Query', 'DECLARE c CURSOR FOR SELECT a FROM t ORDER BY a; FETCH ALL FROM c']", \
         "<['CommandComplete', 'DECLARE CURSOR']", "<['DataRow', ['" first "']]",           \
         "<['DataRow', ['" second "']]")
    g_assert_false(agree(PREPARED("1", "2"), PREPARED("2", "1")));
    g_assert_false(agree(FETCHED("1", "2"), FETCHED("2", "1")));
}

static void test_every_field_counts(void) {
    static const char *const pairs[][2] = {
        {"<['DataRow', [null]]", "<['DataRow', ['NULL']]"},
        {"<['DataRow', [null]]", "<['DataRow', ['']]"},
        {"<['DataRow', ['a', 'b']]", "<['DataRow', ['a\\' | \\'b']]"},
        {"<['DataRow', [{'hex': '6100'}]]", "<['DataRow', [{'hex': '6101'}]]"},
        {"<['DataRow', [{'hex': 'ff'}]]", "<['DataRow', ['\\\\xff']]"},
        {"<['CommandComplete', 'INSERT 0 1']", "<['CommandComplete', 'INSERT 0 2']"},
        {"<['ReadyForQuery', 'I']", "<['ReadyForQuery', 'T']"},
        {"<['RowDescription', [['a',0,0,23,4,-1,0]]]",
         "<['RowDescription', [['a',20000,0,23,4,-1,0]]]"},
        {"<['RowDescription', [['a',0,0,23,4,-1,0]]]",
         "<['RowDescription', [['a',0,0,20,4,-1,0]]]"},
        {"<['RowDescription', [['a',0,0,23,4,-1,0]]]", "<['RowDescription', [['a',0,0,23,4,9,0]]]"},
        {"<['ParameterDescription', [23]]", "<['ParameterDescription', [20]]"},
        {"<['ErrorResponse', {'C': '42601', 'P': '1'}]",
         "<['ErrorResponse', {'C': '42601', 'P': '2'}]"},
        {"<['ErrorResponse', {'M': 'm', 'H': 'h'}]", "<['ErrorResponse', {'M': 'm'}]"},
        {"<['NoticeResponse', {'S': 'NOTICE', 'n': 'a'}]",
         "<['NoticeResponse', {'S': 'NOTICE', 'n': 'b'}]"},
        {"<['ParameterStatus', 'server_version', '15.1']",
         "<['ParameterStatus', 'server_version', '18.1']"},
        {"<['BackendKeyData', 1, 'four']", "<['BackendKeyData', 1, 'longer']"},
        {"<['NotificationResponse', 1, 'c', 'a']", "<['NotificationResponse', 1, 'c', 'b']"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (agree(STRV(pairs[i][0]), STRV(pairs[i][1])))
            g_error("%s passes for %s", pairs[i][1], pairs[i][0]);
}

static void test_what_is_not_compared(void) {
    static const char *const pairs[][2] = {
        {"<['RowDescription', [['a',20000,1,20001,4,-1,0]]]",
         "<['RowDescription', [['a',30000,1,30001,4,-1,0]]]"},
        {"<['ErrorResponse', {'C': '1', 'M': 'm', 'F': 'a.c', 'L': '1', 'R': 'f'}]",
         "<['ErrorResponse', {'M': 'm', 'C': '1'}]"},
        {"<['ParameterStatus', 'server_version', '15.1 (Debian)']",
         "<['ParameterStatus', 'server_version', '15.2']"},
        {"<['BackendKeyData', 1, 'abcd']", "<['BackendKeyData', 2, 'efgh']"},
        {"<['DataRow', ['pg_temp_3']]", "<['DataRow', ['pg_temp_12']]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (!agree(STRV(pairs[i][0]), STRV(pairs[i][1])))
            g_error("%s is taken to differ from %s", pairs[i][1], pairs[i][0]);
    g_assert_true(agree(STRV("<['CopyData', 'a\\nb']", "<['CopyData', '\\n']"),
                        STRV("<['CopyData', 'a\\n']", "<['CopyData', 'b\\n']")));
    g_assert_true(
        agree(STRV("<['NoticeResponse', {'S': 'LOG'}]", "<['NoData']"), STRV("<['NoData']")));
}

/* Each exclusion has a look-alike that must stay compared. */
static void test_exclusions(void) {
    static const struct {
        const char *sql;
        Column column;
        Exclusion exclusion;
    } cases[] = {
        {"SELECT oid FROM pg_class", {"oid", 1259, 26, 1}, EXCLUDE_OIDS},
        {"SELECT 20000::oid", {"oid", 0, 26, 0}, EXCLUDE_NOTHING},
        {"SELECT oid FROM t", {"oid", 20001, 23, 1}, EXCLUDE_NOTHING},
        {"SELECT * FROM pg_stat_database", {"blks_hit", 12100, 20, 7}, EXCLUDE_COUNTERS},
        {"SELECT * FROM pg_stat_database", {"datname", 12100, 19, 2}, EXCLUDE_NOTHING},
        {"SELECT xmin FROM t", {"xmin", 20001, 28, -2}, EXCLUDE_ROW_IDENTITY},
        {"SELECT xmin FROM boxes", {"xmin", 20001, 23, 1}, EXCLUDE_NOTHING},
        {"SELECT pg_catalog.pg_table_size(1)", {"pg_table_size", 0, 20, 0}, EXCLUDE_SIZES},
        {"SELECT pg_size_pretty(1)", {"pg_size_pretty", 0, 25, 0}, EXCLUDE_NOTHING},
        {"SELECT NOW()", {"now", 0, 1184, 0}, EXCLUDE_TIME},
        {"SELECT 1 AS now", {"now", 0, 23, 0}, EXCLUDE_NOTHING},
        {"SELECT version()", {"version", 0, 25, 0}, EXCLUDE_PLATFORM},
        {"SELECT version FROM app", {"version", 20001, 25, 1}, EXCLUDE_NOTHING},
        {"SELECT adbin FROM pg_attrdef", {"adbin", 2604, 194, 4}, EXCLUDE_INTERNALS},
        {"SHOW server_version", {"server_version", 0, 25, 0}, EXCLUDE_VERSION_SUFFIX},
        {"SELECT pg_backend_pid()", {"pg_backend_pid", 0, 23, 0}, EXCLUDE_PROCESS_ID},
        {"SELECT pid FROM product", {"pid", 20001, 23, 1}, EXCLUDE_NOTHING},
        {"SHOW hba_file", {"hba_file", 0, 25, 0}, EXCLUDE_PATHS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) value = g_string_new("20000");
        Exclusions used = exclusion_mask(exclusion_rule(cases[i].sql, &cases[i].column),
                                         cases[i].sql, FALSE, value);
        if (used != (cases[i].exclusion ? 1U << cases[i].exclusion : 0) ||
            !used != g_str_equal(value->str, "20000"))
            g_error("%s: %s", cases[i].sql, value->str);
    }
    g_assert_cmpint(exclusion_of_statement("LOAD 'x'"), ==, EXCLUDE_C_FUNCTIONS);
    g_assert_cmpint(exclusion_of_statement("create function f() language C"), ==,
                    EXCLUDE_C_FUNCTIONS);
    g_assert_cmpint(exclusion_of_statement("SELECT language c, 'pg_ls_dir(' FROM t"), ==,
                    EXCLUDE_NOTHING);
    g_assert_cmpint(exclusion_of_statement("SELECT pg_backup_start('x')"), ==,
                    EXCLUDE_PHYSICAL_REPLICATION);
    g_autoptr(Answer) plan = result("EXPLAIN SELECT 1", "1x");
    g_autoptr(Answer) other = result("EXPLAIN SELECT 1", "2y 3z");
    g_assert_true(answer_equal(plan, other) && plan->used == 1U << EXCLUDE_PLANS);
}

static void test_malformed(void) {
    static const struct {
        char type;
        const char *body;
        size_t length;
    } bad[] = {{'T', "\0\1a", 3},  {'D', "\0\1\0\0\0\11x", 7}, {'D', "\0\0x", 3}, {'Z', "", 0},
               {'C', "no end", 6}, {'E', "Mtext", 5},          {'?', "", 0},      {'1', "x", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(Transcript) transcript = transcript_new();
        g_autoptr(GError) error = NULL;
        g_assert_false(transcript_received(
            transcript, &(Message){bad[i].type, (const guint8 *)bad[i].body, bad[i].length},
            &error));
        g_autoptr(Answer) answer = transcript_take(transcript, error);
        g_assert_true(answer->broken);
        assert_contains(answer->text, "malformed message");
    }
    Message message;
    g_assert_cmpint(message_frame((const guint8 *)"D\x7f\0\0\0", 5, FALSE, &message, NULL), ==, -1);
    g_assert_cmpint(message_frame((const guint8 *)"D\0\0\0\3", 5, FALSE, &message, NULL), ==, -1);
    g_assert_cmpint(message_frame((const guint8 *)"D\0\0\0\6x", 6, FALSE, &message, NULL), ==, 0);
}

static void test_random_bodies(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int decoded = 0;
    for (int i = 0; i < 50000; i++) {
        guint8 body[12];
        for (size_t at = 0; at < sizeof body; at++)
            body[at] = "\0\0\0\0\1\2a\xff"[g_rand_int_range(random, 0, 8)];
        Sender sender = i % 2;
        Message message = {"BCDEFPQGKNSTVZdt"[i / 2 % 16], body,
                           g_rand_int_range(random, 0, sizeof body)};
        g_autoptr(json_t) fields = message_decode(sender, &message, NULL);
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        if (!fields || message.type == 'E' || message.type == 'N')
            continue;
        decoded++;
        g_assert_true(message_encode(sender, fields, bytes, NULL));
        g_assert_cmpmem(bytes->data + 5, bytes->len - 5, body, message.length);
    }
    g_assert_cmpint(decoded, >, 1000);
}

static void assert_cause(const char *due, const char *sent, const char *cause) {
    g_autoptr(Answer) wanted = transcribe(STRV(due));
    g_autoptr(Answer) got = transcribe(STRV(sent));
    g_autofree char *kind = difference_kind(wanted, got);
    g_assert_cmpstr(kind, ==, cause);
}

static void test_causes(void) {
    const char *ready = "<['ReadyForQuery', 'I']";
    const char *error = "<['ErrorResponse', {'C': '22012', 'M': 'division by zero'}]";
    assert_cause(ready, "<['ReadyForQuery', 'T']", "ReadyForQuery differs or is missing");
    assert_cause(ready, "<['ParameterStatus', 'a', 'b']",
                 "ParameterStatus instead of \"ReadyForQuery\"");
    assert_cause(error, "<['ErrorResponse', {'C': '22003', 'M': 'overflow'}]",
                 "SQLSTATE 22003 where 22012 is due");
    assert_cause(error, "<['ErrorResponse', {'C': '0A000', 'M': 'no numbers yet'}]",
                 "0A000 no numbers yet");

    g_autoptr(Answer) passed = answer_new(g_strdup(ANSWER_PASSED));
    g_autoptr(Answer) refused = transcribe(STRV(error));
    g_autofree char *reason = difference_describe(passed, refused);
    g_assert_cmpstr(reason, ==, "the target fails with 22012 division by zero");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/oracle/comparison/row-order", test_row_order);
    g_test_add_func("/oracle/comparison/earlier-statement", test_order_of_earlier_statement);
    g_test_add_func("/oracle/comparison/every-field", test_every_field_counts);
    g_test_add_func("/oracle/comparison/not-compared", test_what_is_not_compared);
    g_test_add_func("/oracle/comparison/exclusions", test_exclusions);
    g_test_add_func("/oracle/comparison/causes", test_causes);
    g_test_add_func("/oracle/comparison/malformed", test_malformed);
    g_test_add_func("/oracle/comparison/random-bodies", test_random_bodies);
    return g_test_run();
}
