/* Targets, reports, the rewriting of upstream's tests, and the corpus. */
#include <gio/gio.h>

#include "common/yaml.h"
#include "suite/causes.h"
#include "suite/diff.h"
#include "suite/upstream/rewrite.h"
#include "suite/upstream/stock.h"
#include "tests/support/testing.h"

static void test_target(void) {
    g_autoptr(Target) target = target_parse("postgres://me:p%27w%40x@127.0.0.1:1/a%20b", NULL);
    g_assert_cmpstr(target_label(target), ==, "me@127.0.0.1:1/a b");
    g_autoptr(Target) other = target_with(target, "dbname", "it's");
    g_autoptr(Target) again = target_parse(target_conninfo(other), NULL);
    g_assert_cmpstr(target_get(again, "dbname"), ==, "it's");
    g_auto(GStrv) env = target_env(again);
    g_assert_true(g_strv_contains((const char *const *)env, "PGPASSWORD=p'w@x"));
    g_autofree char *redacted = target_redact("said p'w@x");
    g_assert_cmpstr(redacted, ==, "said ****");

    for (const char *const *url =
             STRV("postgres://me:hush@x@127.0.0.1/d", "postgres://me:hush/x@127.0.0.1/d",
                  "postgres://me:hush%@127.0.0.1/d", "hush");
         *url; url++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(target_parse(*url, &error));
        g_assert_null(strstr(error->message, "hush"));
    }
}

static void test_passwords(void) {
    target_free(target_parse("postgres://postgres:postgres@127.0.0.1:1/d", NULL));
    target_free(target_parse("postgres://me:s3cret@127.0.0.1:1/d", NULL));
    static const char *const cases[][2] = {
        {"expected \"postgresql\", got \"postgres_fdw\"", NULL},
        {"password authentication failed for user \"postgres\"", NULL},
        {"s3crets", NULL},
        {"s3cret, s3cret", "****, ****"},
        {"postgres://postgres:postgres@h/postgres", "postgres://postgres:****@h/postgres"},
        {"user=postgres password=postgres port=1", "user=postgres password=**** port=1"},
        {"password = 'a\\' b' port=1", "password = '****' port=1"},
        {"ALTER ROLE postgres PASSWORD E'it''s' LOGIN",
         "ALTER ROLE postgres PASSWORD E'****' LOGIN"},
        {"PGPASSWORD=postgres", "PGPASSWORD=****"},
        {"{\"password\": \"postgres\"}", "{\"password\": \"****\"}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *redacted = target_redact(cases[i][0]);
        g_assert_cmpstr(redacted, ==, cases[i][1] ? cases[i][1] : cases[i][0]);
    }
}

static void test_causes(void) {
    for (const char *const *said =
             STRV("gate exited with status 1: ERROR: no role \"a\"",
                  "node exited with status 1: no role \"b\"",
                  "pg_dump exited with status 1: pg_dump: error: no role \"e\"",
                  "psycopg.errors.UndefinedObject: no role \"c\"",
                  "psql:gate.psql:3: FATAL:  no role d_1");
         *said; said++) {
        g_autofree char *cause = cause_of_error(NULL, *said);
        g_assert_cmpstr(cause, ==, "no role ...");
    }
    g_autoptr(Results) results = results_new("t");
    for (const char *const *message = STRV("division by zero", "function f(integer) does not exist",
                                           "function pg_g() does not exist; SQL statement: 1",
                                           "function \"h\" does not exist");
         *message; message++) {
        g_autofree char *kind = cause_of_error(strchr(*message, '"') ? NULL : "42883", *message);
        TestResult test = {"d", "t", *message, TEST_FAILED, .reason = "why", .kind = kind};
        results_ask(results, &test);
        results_add(results, &test);
    }
    results_ask(results, &(TestResult){.domain = "d", .topic = "t", .id = "late"});
    results_settle(results, "it was not reached");
    g_autofree char *text = results_text(results);
    assert_contains(text, "Failures by cause\n     3  42883 function ... does not exist\n"
                          "          t/function f(integer) does not exist: why\n     1  42883 div");
    assert_contains(text, "t/late: it was not reached");
    assert_contains(text, "Core 0 of 4, 1 not scored");
}

static void test_status(void) {
    g_autoptr(Results) results = results_new("t");
    results_add(results, &(TestResult){"d", "t", "skipped", .status = TEST_SKIPPED});
    g_assert_cmpint(results_status(results), ==, STATUS_INCONCLUSIVE);
    results_add(results, &(TestResult){"d", "t", "good", .status = TEST_PASSED});
    results_add(results, &(TestResult){"d", "t", "extra", .status = TEST_FAILED, .optional = TRUE});
    g_assert_cmpint(results_status(results), ==, STATUS_OK);
    results_not_run(results, "the rest", "no corpus");
    g_assert_cmpint(results_status(results), ==, STATUS_INCONCLUSIVE);
    results_add(results, &(TestResult){"d", "t", "bad", .status = TEST_FAILED});
    g_assert_cmpint(results_status(results), ==, STATUS_FAILED);
}

static void test_new_error(void) {
    const char *moved = "+ERROR:  old\n same\n-ERROR:  old\n";
    g_assert_null(diff_new_error(moved));
    for (const char *const *line = STRV("ERROR:  old", "s1: ERROR:  new"); *line; line++) {
        g_autofree char *diff = g_strdup_printf("%s+a row\n+%s\n", moved, *line);
        g_autofree char *found = diff_new_error(diff);
        g_assert_cmpstr(found, ==, *line);
    }
}

static void test_reports(void) {
    const char *hostile = "<script>\"&\033[2J\xFF\xEF\xBF\xBF: #";
    g_autoptr(Results) results = results_new("t");
    g_autofree char *diff = diff_texts(" a | b\n---\nold\n", "  a   |  b\n-----\n<script>\n", NULL);
    g_autofree char *summary = diff_summary(diff);
    g_assert_cmpstr(summary, ==, "expected \"old\", got \"<script>\"");
    results_add(results, &(TestResult){hostile, hostile, hostile, TEST_FAILED, .reason = hostile,
                                       .diff = diff, .description = hostile, .sql_state = "42501"});
    results_row(results, "Table", STRV(hostile));
    const char *dir = testing_dir();
    g_autofree char *path = g_build_filename(dir, "new", "r.yaml", NULL);
    g_assert_true(results_check_path(path, NULL) && results_write(results, path, NULL));
    g_assert_true(results_check_path(path, NULL));

    g_autoptr(Yaml) yaml = yaml_load(path, NULL);
    g_autoptr(json_t) read = yaml_to_json(yaml);
    g_autoptr(json_t) report = results_json(results);
    g_assert_true(json_equal(json_at(read, "domains"), json_at(report, "domains")));
    g_autofree char *line = json_line(read);
    assert_contains(line, "\"sql_state\":\"42501\",\"cause\":\"permission denied\"");
    g_autofree char *html = results_html(results);
    g_autofree char *text = results_text(results);
    g_autofree char *xml = results_junit(results);
    g_assert_true(!strstr(html, "<script") && g_utf8_validate(html, -1, NULL));
    assert_contains(html, "<ins>+&lt;script&gt;");
    g_assert_null(strchr(text, '\033'));
    assert_contains(xml, "tests=\"1\" failures=\"1\"");
    g_assert_true(!strstr(xml, "&#x1b;") && !strstr(xml, "\xEF\xBF\xBF"));
    g_autoptr(GMarkupParseContext) parser =
        g_markup_parse_context_new(&(GMarkupParser){0}, 0, NULL, NULL);
    g_assert_true(g_markup_parse_context_parse(parser, xml, -1, NULL) &&
                  g_markup_parse_context_end_parse(parser, NULL));

    testing_file(dir, "mine.json", "{}");
    g_autofree char *clashing = g_build_filename(dir, "mine.yaml", NULL);
    g_assert_false(results_check_path(clashing, NULL));
}

static void test_rewrite(void) {
    g_autofree char *rewritten = rewrite_script("\\getenv abs_srcdir PG_ABS_SRCDIR\n"
                                                "\\set f :abs_srcdir '/data/a'\n"
                                                "COPY t (a) FROM :'f' CSV;\n"
                                                "copy (SELECT a FROM t) to :'f'\n WITH CSV;\n"
                                                "\\set f elsewhere\n"
                                                "COPY t FROM :'f';\nCOPY t FROM stdin;\n");
    g_assert_cmpstr(rewritten, ==,
                    "\\set abs_srcdir .\n\\set f :abs_srcdir '/data/a'\n"
                    "\\copy t (a) FROM './data/a' CSV;\n"
                    "\\copy (SELECT a FROM t) to './data/a'  WITH CSV;\n"
                    "\\set f elsewhere\nCOPY t FROM :'f';\nCOPY t FROM stdin;\n");

    const char *from = testing_dir();
    const char *to = testing_dir();
    testing_file(from, "input/old.source",
                 "COPY t FROM '@abs_srcdir@/data/a';\nLOAD '@libdir@/r@DLSUFFIX@';\n");
    g_assert_true(rewrite_folder(from, to, NULL));
    g_autofree char *path = g_build_filename(to, "sql", "old.sql", NULL);
    g_autofree char *filled = file_read_text(path, 1000, NULL);
    g_assert_cmpstr(filled, ==, "\\copy t FROM './data/a';\nLOAD '/nonexistent/r.so';\n");
}

static gboolean stock_matches(const char *stock, const char *actual) {
    g_autofree char *wanted = stock_in_words_of(stock, actual);
    return g_str_equal(wanted, actual);
}

static void test_stock_comparison(void) {
    const char *stock = "a\nERROR:  could not access file \"/nonexistent/r.so\"\nERROR:  other\n";
    g_assert_true(stock_matches(stock, "a\nERROR:  no C here\nHINT:  sorry\nERROR:  other\n"));
    g_autofree char *wanted = stock_in_words_of(stock, "a\nERROR:  no C here\nERROR:  changed\n");
    g_assert_cmpstr(wanted, ==, "a\nERROR:  no C here\nERROR:  other\n");
    g_assert_false(stock_matches(stock, "a\nERROR:  other\n"));
    g_assert_false(stock_matches("a\n", "a\nb\n"));
    g_assert_false(stock_matches("a\nb\n", "a\n"));
}

static gboolean serve_file(GThreadedSocketService *service G_GNUC_UNUSED,
                           GSocketConnection *connection, GObject *source G_GNUC_UNUSED,
                           gpointer root) {
    char request[4096] = {0};
    g_socket_receive(g_socket_connection_get_socket(connection), request, sizeof request - 1, NULL,
                     NULL);
    g_auto(GStrv) words = g_strsplit(request, " ", 3);
    g_autofree char *path = g_build_filename(root, words[1], NULL);
    g_autoptr(GBytes) body = file_read(path, 1 << 20, NULL);
    const char *head = body ? "HTTP/1.0 200 OK\r\n\r\n" : "HTTP/1.0 404 Not Found\r\n\r\n";
    GOutputStream *out = g_io_stream_get_output_stream(G_IO_STREAM(connection));
    g_output_stream_write_all(out, head, strlen(head), NULL, NULL, NULL);
    if (body)
        g_output_stream_write_all(out, g_bytes_get_data(body, NULL), g_bytes_get_size(body), NULL,
                                  NULL, NULL);
    return TRUE;
}

static GSocketService *mock_postgresql_org(const char *root) {
    GSocketService *service = g_threaded_socket_service_new(1);
    g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_autoptr(GSocketAddress) bound = NULL;
    g_assert_true(g_socket_listener_add_address(G_SOCKET_LISTENER(service), any,
                                                G_SOCKET_TYPE_STREAM, 0, NULL, &bound, NULL));
    g_signal_connect(service, "run", G_CALLBACK(serve_file), (gpointer)root);
    g_autofree char *url = g_strdup_printf(
        "http://127.0.0.1:%u", g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)));
    g_setenv("PGLAB_SOURCE_URL", url, TRUE);
    return service;
}

static void assert_no_corpus(const char *version, const char *source, const char *why) {
    g_autoptr(GError) error = NULL;
    g_assert_null(corpus_find(version, source, &error));
    assert_contains(error->message, why);
}

static void assert_corpus(const char *version, const char *source, const char *origin) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Corpus) corpus = corpus_find(version, source, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(corpus->version, ==, "16.3");
    g_assert_cmpstr(corpus->origin, ==, origin);
    g_autofree char *folder = g_build_filename(corpus->root, "src/test/regress", NULL);
    g_autoptr(Schedule) schedule = schedule_read(folder, "parallel_schedule", NULL);
    g_assert_true(schedule->tests->len == 3 && schedule->groups->len == 2);
}

static void test_corpus(void) {
    const char *site = testing_dir();
    g_setenv("PGLAB_CACHE", testing_dir(), TRUE);
    g_setenv("no_proxy", "127.0.0.1", TRUE);
    testing_file(site, "pg/configure.ac", "AC_INIT([PostgreSQL], [16.3], [])\n");
    testing_file(site, "pg/contrib/README", "");
    testing_file(site, "pg/src/test/regress/parallel_schedule", "# x\ntest: a\ntest: b  c\r\n");
    const char *tarball = testing_file(site, "v16.3/postgresql-16.3.tar.bz2", "");
    g_free(process_output(&(ProcessSpec){.argv = STRV("tar", "-C", site, "-cjf", tarball, "pg")},
                          SECONDS(60), NULL));
    g_autoptr(GSocketService) service = mock_postgresql_org(site);

    assert_no_corpus("16.3", "postgresql.org", ".sha256");
    testing_file(site, "v16.3/postgresql-16.3.tar.bz2.sha256", "0123  postgresql-16.3.tar.bz2\n");
    assert_no_corpus("16.3", "postgresql.org", "does not match its published checksum");
    g_autofree char *sum =
        process_output(&(ProcessSpec){.argv = STRV("sha256sum", tarball)}, SECONDS(60), NULL);
    testing_file(site, "v16.3/postgresql-16.3.tar.bz2.sha256", sum);
    assert_corpus("16.3", "postgresql.org", "postgresql.org");
    assert_corpus("16.3", "postgresql.org", "the cache");
    assert_corpus("16.9", "postgresql.org", "the cache");
    assert_corpus("16.3", tarball, "a tarball");
    g_autofree char *tree = g_build_filename(site, "pg", NULL);
    assert_corpus("16.3", tree, "a folder");
    assert_no_corpus("17.1", tree, "17 is wanted");
    assert_no_corpus("16.3", site, "is not PostgreSQL's source");
    g_socket_service_stop(service);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/engine/target", test_target);
    g_test_add_func("/engine/status", test_status);
    g_test_add_func("/engine/new-error", test_new_error);
    g_test_add_func("/engine/reports", test_reports);
    g_test_add_func("/engine/rewrite", test_rewrite);
    g_test_add_func("/engine/stock-comparison", test_stock_comparison);
    g_test_add_func("/engine/corpus", test_corpus);
    g_test_add_func("/suite/engine/passwords", test_passwords);
    g_test_add_func("/suite/engine/causes", test_causes);
    return g_test_run();
}
