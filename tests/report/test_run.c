/* One run's report as text and as a page, and the commands `check` and `report`. */
#include <unistd.h>

#include "report/run.h"
#include "tests/support/sample_run.h"

#define HOSTILE "<script>alert(1)</script>\\u001b[2J&"
#define FORMAT_1 "tests/checker/format-1"

static Sample *split_brain(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "a-n1", 10.5, 25, 1, 1, ERASED);
    sample_write(sample, "c-n1", 12, ERASED, "'result':'ok_warning','server':'10.0.0.1'");
    sample_record(sample, "r-n1", 15,
                  "'op':'read','result':'ok','server':'10.0.0.1','observed':{'a-n1':25}");
    sample_event(sample, 0, "role", "'node':'n1','role':'primary','timeline':1");
    sample_event(sample, 26, "role", "'node':'n1','role':'down'");
    return sample;
}

static char *read_file(const char *dir, const char *name) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    char *text = file_read_text(path, 2 * 1000 * 1000, NULL);
    g_assert_nonnull(text);
    g_test_queue_free(text);
    return text;
}

/* The page's content is also XML, so a parser shows that every tag is closed and all text escaped.
 */
static const char *page_of(Sample *sample, const Verdict *verdict) {
    g_autoptr(GError) error = NULL;
    report_write(verdict, sample_dir(sample), &error);
    g_assert_no_error(error);
    const char *page = read_file(sample_dir(sample), "report.html");
    const char *start = strstr(page, "<main>"), *end = strstr(page, "<footer>");
    g_autoptr(GString) content = g_string_new_len(start, end - start);
    g_string_replace(content, "<details open>", "<details>", 0);
    g_string_replace(content, "<br>", "<br/>", 0);
    static const GMarkupParser parser = {0};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, NULL, NULL);
    if (g_markup_parse_context_parse(context, content->str, -1, &error))
        g_markup_parse_context_end_parse(context, &error);
    g_assert_no_error(error);
    g_assert_false(
        g_regex_match_simple("<script|\033|\\b(nan|inf)\\b|src=|href=\"[^#]", page, 0, 0));
    return page;
}

static void test_time(void) {
    static const char *const cases[][3] = {
        {"'timing':{'total_s':90}", "90.0 s in real time", "It was made in real time."},
        {"'time':'skip','timing':{'total_s':90,'wall_s':6}",
         "6.0 s, skipping idle time. On the lab's clock 90.0 s", "Idle time was skipped"},
        {"'time':'skip'", "Idle time was skipped", "Idle time was skipped"},
        {"'time':'real','why_real':'etcd strays'", "though asked to skip: etcd strays",
         "though asked to skip: etcd strays"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Sample *sample = sample_failover(SAMPLE_OURS);
        g_autofree char *fields = g_strconcat("'seed':7,", cases[i][0], NULL);
        sample_replace(sample, "run.json", "'seed':7", fields);
        const Verdict *verdict = sample_verdict(sample);
        g_autofree char *text = report_text(verdict, verdict->status, FALSE);
        assert_contains(text, cases[i][1]);
        assert_contains(page_of(sample, verdict), cases[i][2]);
        assert_report(sample_judge(sample),
                      strstr(fields, "'skip'") ? "{'time':'skip'}" : "{'time':'real'}");
    }
}

static void test_text(void) {
    Sample *sample = split_brain();
    sample_replace(sample, "run.json", "'seed':7", "'seed':7,'expect':{}");
    const Verdict *verdict = sample_verdict(sample);
    g_autofree char *text = report_text(verdict, verdict->status, FALSE);
    g_assert_true(
        g_str_has_prefix(text, "VIOLATED  asynchronous replication: 30 acknowledged writes"));
    assert_contains(
        text, "✗ durability      30 acknowledged writes were erased (acked by n1 from +0.5 s");
    assert_contains(text, "✓ recovery        holds");
    assert_contains(text, "Surprise  durability is violated");
    assert_contains(text, "Failover  n1 → n2 at +10.0 s; the old primary answered for 5.0 s more");
    g_assert_null(strchr(text, '\033'));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), <=, 30);
    for (char **line = lines; *line; line++)
        g_assert_cmpint(g_utf8_strlen(*line, -1), <=, 100);
    g_autofree char *coloured = report_text(verdict, verdict->status, TRUE);
    g_assert_true(g_str_has_prefix(coloured, "\033[1;31mVIOLATED\033[0m"));
}

static void test_page(void) {
    Sample *sample = split_brain();
    testing_file(sample_dir(sample), "stack/n2-patroni.log",
                 "2025-12-31T23:59:00Z too early: promoted\n"
                 "2026-01-01T00:00:18Z no action\n"
                 "2026-01-01T00:00:19Z 2026-01-01 00:00:19,000 INFO: promoted self to leader\n"
                 "2026-01-01T00:00:21Z 2026-01-01 00:00:21,000 INFO: promoted self to leader\n"
                 "2026-01-01T00:00:22Z {\"msg\":\"record\",\"record\":{\"message\":\"selected new "
                 "timeline\"}}\n");
    const char *page = page_of(sample, sample_verdict(sample));
    const char *const *parts =
        STRV("30 acknowledged writes were erased",
             "What to change:", ">30 acknowledged, then erased<", "two primaries for 5.0 s",
             "class=\"during-dual\"", "class=\"during-fault\"", ">primary, timeline 1<",
             "class=\"warned-erased\"", "class=\"read-erased\"", "class=\"edge cut\"",
             "class=\"median\"", "class=\"rate\"", "<td>a-n1-22</td><td>a-n1-51</td>",
             "+9.0 s</td><td class=\"fit\">n2-patroni</td><td><code>INFO: promoted self to "
             "leader</code>",
             "(2 times)", "<code>selected new timeline</code>", "href=\"#log0\"",
             "postgres.synchronous_commit", "pglab run &apos;my file.yaml&apos;");
    for (; *parts; parts++)
        assert_contains(page, *parts);
    g_assert_null(strstr(page, "too early"));
    g_assert_null(strstr(page, "no action"));
    assert_contains(read_file(sample_dir(sample), "report.txt"), "VIOLATED");
    assert_contains(read_file(sample_dir(sample), "report.json"), "\"lost_clean_acks\": 30");
}

static void test_page_without_evidence(void) {
    Sample *sample = split_brain();
    sample_remove(sample, "final_ids.txt");
    const char *page = page_of(sample, sample_verdict(sample));
    assert_contains(page, "<b>?</b><span>of writes lost");
    g_assert_null(strstr(page, "and kept"));
    sample_remove(sample, "history");
    assert_contains(page_of(sample, sample_verdict(sample)), "? inconclusive");
}

static void test_cycles(void) {
    const char *history =
        testing_file(testing_dir(), "skew.edn",
                     "{:type :invoke :process 0 :value [[:r 1 nil] [:append 2 1]]}\n"
                     "{:type :invoke :process 1 :value [[:r 2 nil] [:append 1 1]]}\n"
                     "{:type :ok :process 0 :value [[:r 1 []] [:append 2 1]]}\n"
                     "{:type :ok :process 1 :value [[:r 2 []] [:append 1 1]]}\n");
    Sample *sample = sample_failover(SAMPLE_OURS);
    Verdict *verdict = sample_verdict(sample);
    g_autoptr(json_t) isolation =
        testing_pglab_json(STRV("check", history, "--model", "serializable", "--json"), 1);
    verdict->isolation = isolation;
    const char *page = page_of(sample, verdict);
    assert_contains(page, "<h3>G2-item");
    assert_contains(page, "class=\"arrow order\"");
    assert_contains(page, ">rw</text>");
}

static void test_text_stays_text(void) {
    Sample *sample = split_brain();
    sample_write(sample, HOSTILE "-n1", 22, ERASED, "'result':'ok','server':'" HOSTILE "'");
    sample_event(sample, 50, "harness_error", "'reason':'" HOSTILE "'");
    sample_event(sample, 5, "operation", "'kind':'sql','text':'" HOSTILE "','nodes':['n1']");
    sample_event(sample, 30, "role", "'node':'n2','role':'" HOSTILE "'");
    sample_replace(sample, "run.json", "'sample'", "'" HOSTILE "','description':'" HOSTILE "'");
    sample_replace(sample, "run.json", "'fsync':'on'", "'" HOSTILE "':'" HOSTILE "'");
    const char *dir = sample_dir(sample);
    testing_file(dir, "stack/n1-<i>.log", "2026-01-01T00:00:19Z promoted <script>\033\xff\n");
    const char *secret =
        testing_file(testing_dir(), "secret", "2026-01-01T00:00:19Z promoted hunter2\n");
    g_autofree char *link = g_build_filename(dir, "stack/n2-link.log", NULL);
    g_assert_cmpint(symlink(secret, link), ==, 0);

    const char *page = page_of(sample, sample_verdict(sample));
    assert_contains(page, "promoted &lt;script&gt;");
    g_assert_null(strstr(page, "hunter2"));
    g_assert_null(strchr(read_file(dir, "report.txt"), '\033'));
}

/* Twenty servers that flicker for hours, under many faults with long names: read_file sets the
 * limit. */
static void test_page_stays_small(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    g_autofree char *long_text = g_strnfill(2000, '&');
    g_autofree char *fault = g_strdup_printf("'kind':'sql','text':'%s'", long_text);
    g_autoptr(GString) log = g_string_new(NULL);
    for (int i = 0; i < 4000; i++) {
        g_autofree char *role =
            g_strdup_printf("'node':'n%d','role':'primary','timeline':%d", 1 + i % 3, i);
        sample_acks(sample, "a-n1", i / 50.0, i / 50.0, i % 20, 1 + i, i % 3 ? KEPT : ERASED);
        sample_acks(sample, "b-n2", i * 5, i * 5, 1 + i % 11, 1, KEPT);
        sample_event(sample, i * 5, "role", role);
        if (i % 8 == 0)
            sample_event(sample, i * 5, "operation", fault);
        g_string_append_printf(log, "2026-01-01T01:00:00Z promoted %d %.300s\n", i, long_text);
    }
    testing_file(sample_dir(sample), "stack/n1-x.log", log->str);
    assert_contains(page_of(sample, sample_verdict(sample)), "the others");
}

static void test_check_command(void) {
    Sample *sample = sample_failover(SAMPLE_LEGACY);
    const char *dir = sample_dir(sample);
    g_autoptr(json_t) held = testing_pglab_json(STRV("check", dir, "--json"), 0);
    g_assert_true(json_equal(held, sample_judge(sample)));
    g_auto(GStrv) names = file_list(dir);
    g_assert_cmpstrv(names, STRV("events.jsonl", "final_ids.txt", "history"));

    json_decref(testing_pglab_json(STRV("check", sample_dir(split_brain()), "--json"), 1));
    sample_remove(sample, "final_ids.txt");
    g_auto(ProcessResult) open = testing_pglab(STRV("check", dir));
    g_assert_cmpint(open.status, ==, 3);
    g_assert_true(g_str_has_prefix(open.out, "INCONCLUSIVE  the final state is missing"));

    g_auto(ProcessResult) absent = testing_pglab(STRV("check", "no-such-run", "--json"));
    g_assert_cmpint(absent.status, ==, 2);
    g_assert_cmpstr(absent.out, ==, "");
    assert_contains(absent.err, "results/latest");
    g_auto(ProcessResult) model = testing_pglab(STRV("check", dir, "--model", "serializable"));
    g_assert_cmpint(model.status, ==, 2);
}

/* A real run of the first release. It is never changed: every later release must open it. */
static void test_format_1(void) {
    g_autofree char *out = g_build_filename(testing_dir(), "a new folder", NULL);
    g_autoptr(json_t) report =
        testing_pglab_json(STRV("report", FORMAT_1, "--out", out, "--json"), 0);
    assert_report(
        report,
        "{'verdict':'violated','violations':['durability'],'reasons':[],'expected':true,"
        "'scenario':'lagging-failover','lost_clean_acks':14,'writes.info':6,'takeover_s':3.9,"
        "'invariants.convergence':'holds','reads_of_erased_writes':2}");
    assert_contains(read_file(out, "report.html"), "promoted self to leader");
    g_assert_false(g_file_test(FORMAT_1 "/report.html", G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/report/text", test_text);
    g_test_add_func("/report/time", test_time);
    g_test_add_func("/report/page", test_page);
    g_test_add_func("/report/page-without-evidence", test_page_without_evidence);
    g_test_add_func("/report/cycles", test_cycles);
    g_test_add_func("/report/text-stays-text", test_text_stays_text);
    g_test_add_func("/report/page-stays-small", test_page_stays_small);
    g_test_add_func("/report/check-command", test_check_command);
    g_test_add_func("/report/format-1", test_format_1);
    return g_test_run();
}
