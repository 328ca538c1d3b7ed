/* The JSON scanner, against jansson; and the source that feeds it. */
#include <zlib.h>

#include "history/scan.h"
#include "history/source.h"
#include "tests/support/testing.h"

static gboolean scans(const char *text, size_t length) {
    /* An exact copy, so that the sanitizer sees any byte read past the end. */
    g_autofree char *copy = g_memdup2(text, MAX(length, 1));
    Scan scan = scan_start(copy, length);
    scan_skip(&scan);
    return scan_finish(&scan);
}

static void test_damage(void) {
    static const char SAMPLE[] =
        "{\"t\": \"2026-01-02T03:04:05Z\",\"ms\":-1.5e+2,\"n\":[0,10,{},[]],"
        "\"err\":\"a \\\"b\\\"\\n\\u00e9\",\"x\":null,\"y\":[true,false]}";
    static const char BYTES[] = "{}[]\":,\\ \t\n\x01"
                                "019-+.enu";
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    int valid = 0;
    for (int i = 0; i < 30000; i++) {
        g_autoptr(GString) text = g_string_new(SAMPLE);
        for (int edits = i % 3 + 1; edits > 0; edits--) {
            int at = g_rand_int_range(rand, 0, (int)text->len);
            if (g_rand_boolean(rand))
                g_string_erase(text, at, 1);
            if (g_rand_boolean(rand))
                g_string_insert_c(text, at, BYTES[g_rand_int_range(rand, 0, sizeof BYTES - 1)]);
        }
        json_error_t why;
        g_autoptr(json_t) json = json_loads(text->str, JSON_DECODE_ANY | JSON_ALLOW_NUL, &why);
        valid += json != NULL;
        if ((json || json_error_code(&why) != json_error_numeric_overflow) &&
            scans(text->str, text->len) != (json != NULL))
            g_error("jansson disagrees about %s", text->str);
    }
    g_assert_cmpint(valid, >, 1000);
    for (size_t length = 0; length < sizeof SAMPLE - 1; length++)
        g_assert_false(scans(SAMPLE, length));
}

static void test_values(void) {
    static const char TEXT[] = "[-9223372036854775808, 9223372036854775807, 0.1, 12e-1, true,"
                               "\"\\ud83d\\ude00\\t\\ud83d\\u0000\", 9223372036854775808]";
    Scan scan = scan_start(TEXT, sizeof TEXT - 1);
    scan_array(&scan);
    g_assert_true(scan_item(&scan) && scan_integer(&scan) == G_MININT64);
    g_assert_true(scan_item(&scan) && scan_integer(&scan) == G_MAXINT64);
    g_assert_true(scan_item(&scan) && scan_number(&scan) == 0.1);
    g_assert_true(scan_item(&scan) && scan_number(&scan) == 1.2);
    g_assert_true(scan_item(&scan) && scan_boolean(&scan) && scan_item(&scan));
    g_autoptr(GString) text = g_string_new(NULL);
    scan_unescape(scan_string(&scan), text);
    g_assert_cmpstr(text->str, ==, "\U0001F600\t\uFFFD\uFFFD");
    g_assert_true(scan_item(&scan) && !scan_integer(&scan));
    assert_contains(scan.problem, "64 bits");
}

static void test_depth(void) {
    for (gsize depth = SCAN_MAX_DEPTH; depth <= SCAN_MAX_DEPTH + 1; depth++) {
        g_autofree char *text = g_strnfill(2 * depth, ']');
        memset(text, '[', depth);
        g_assert_cmpint(scans(text, 2 * depth), ==, depth == SCAN_MAX_DEPTH);
    }
}

static void expect_refusal(const char *path, const char *part) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Source) source = source_open(path, &error);
    for (SourceLine line; source && source_next_line(source, &line, &error);)
        continue;
    g_assert_nonnull(error);
    assert_contains(error->message, part);
}

static void test_lines(void) {
    enum { LINES = 100000 };
    g_autofree char *path = g_build_filename(testing_dir(), "saved by Zoë.gz", NULL);
    gzFile file = gzopen(path, "wb1");
    gzputs(file, "\xef\xbb\xbf");
    for (int i = 1; i <= LINES; i++)
        gzprintf(file, i < LINES ? "line %d\r\n" : "line %d", i);
    gzclose(file);
    g_autoptr(GError) error = NULL;
    g_autoptr(Source) source = source_open(path, &error);
    int count = 0;
    for (SourceLine line; source_next_line(source, &line, &error);) {
        g_autofree char *expected = g_strdup_printf("line %d", ++count);
        g_assert_cmpmem(line.text, line.length, expected, strlen(expected));
        g_assert_cmpint(line.number, ==, count);
        g_assert_cmpint(line.torn, ==, count == LINES);
    }
    g_assert_no_error(error);
    g_assert_cmpint(count, ==, LINES);
    g_assert_cmpint(truncate(path, 50000), ==, 0);
    expect_refusal(path, "unexpected end of file");
}

static void test_refusals(void) {
    const char *dir = testing_dir();
    g_autofree char *text = g_strnfill(SOURCE_MAX_LINE + 2, 'x');
    text[0] = '\n';
    expect_refusal(testing_file(dir, "long", text), "long:2: " SOURCE_TOO_LONG);
    expect_refusal(testing_file(dir, "wide", "\xff\xfe{"), "UTF-16");
    expect_refusal(dir, "directory");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scan/damage", test_damage);
    g_test_add_func("/scan/values", test_values);
    g_test_add_func("/scan/depth", test_depth);
    g_test_add_func("/source/lines", test_lines);
    g_test_add_func("/source/refusals", test_refusals);
    return g_test_run();
}
