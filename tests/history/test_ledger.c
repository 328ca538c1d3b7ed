/* Reading run directories: times, files as people save them, damage, and limits. */
#include <sys/stat.h>

#include "checker/run.h"
#include "history/ledger/ledger.h"
#include "history/timestamp.h"
#include "tests/support/sample_run.h"

#define HISTORY "history/all.jsonl"

static void test_times_agree_with_glib(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        int offset = g_rand_int_range(random, -14 * 60, 14 * 60);
        g_autofree char *zone = i % 3 ? g_strdup_printf("%c%02d:%02d", offset < 0 ? '-' : '+',
                                                        abs(offset) / 60, abs(offset) % 60)
                                      : g_strdup("Z");
        g_autofree char *fraction = g_strndup(".250000000", i % 4 ? 3 + i % 8 : 0);
        g_autofree char *text = g_strdup_printf(
            "%04d-%02d-%02dT%02d:%02d:%02d%s%s", g_rand_int_range(random, 1890, 2410),
            g_rand_int_range(random, 1, 13), g_rand_int_range(random, 1, 32),
            g_rand_int_range(random, 0, 25), g_rand_int_range(random, 0, 61),
            g_rand_int_range(random, 0, 60), fraction, zone);
        g_autoptr(GDateTime) known = g_date_time_new_from_iso8601(text, NULL);
        Timestamp stamp;
        g_assert_cmpuint(timestamp_parse(text, strlen(text), &stamp), ==, known ? strlen(text) : 0);
        if (known)
            g_assert_cmpint(stamp.time, ==,
                            g_date_time_to_unix(known) * G_USEC_PER_SEC + (*fraction ? 250000 : 0));
        g_assert_cmpuint(timestamp_parse(text, i % strlen(text), &stamp), ==, 0);
    }
}

static void test_files_as_people_save_them(void) {
    static const char *const changes[][3] = {
        {HISTORY, "\n", "\r\n"},
        {HISTORY, "\n", "  \n \t\n\n"},
        {HISTORY, "':", "' : "},
        {HISTORY, "{'t':'2026-01-01T00:00:00.000000Z'", "\xEF\xBB\xBF{'t':'2026-01-01T00:00:00Z'"},
        {HISTORY, "2026-01-01T00:00:20.500000Z", "2025-12-31t18:30:20.500000000-05:30"},
        {HISTORY, "'a-n1','op':'write','seq':3,", "'\\u0061-n1','op':'write','seq':3,"},
        {HISTORY, "/32", "\\/32"},
        {HISTORY, "'ms':2", "'ms':2.0e0,'warning':null,'new':{'field':[1,'é']}"},
        {"events.jsonl", "\n", "\r\n\r\n"},
        {"final_ids.txt", "\n", " \r\n\n"},
        {"final_ids.txt", "b-n2-41\n", "b-n2-41"},
    };
    const json_t *plain = sample_judge(sample_failover(SAMPLE_LEGACY));
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        Sample *sample = sample_failover(SAMPLE_LEGACY);
        sample_replace(sample, changes[i][0], changes[i][1], changes[i][2]);
        if (!json_equal(sample_judge(sample), plain))
            g_error("the report changed with %s", changes[i][2]);
    }
}

static void test_noise_and_torn_lines(void) {
    Sample *sample = sample_failover(SAMPLE_LEGACY);
    sample_record(sample, "b-n2", 41, "'op':'write','seq':42,TORN");
    sample_replace(sample, HISTORY, "TORN}\n", "'res");
    sample_replace(
        sample, HISTORY, "{'t':'2026-01-01T00:00:05.0",
        "I0102 klog says hello\n[1,2]\n42\n{'level':'info'}\n{'t':'2026-01-01T00:00:05.0");
    assert_report(
        sample_judge(sample),
        "{'verdict':'holds','records':62,'skipped_lines':{'noise':4,'torn':1,'damaged':0}}");
}

static void test_last_line(void) {
    Sample *sample = sample_failover(SAMPLE_LEGACY);
    sample_record(sample, "b-n2", 41, "'op':'write','seq':42,'result':'ok',");
    assert_report(sample_judge(sample), "{'verdict':'inconclusive','skipped_lines.damaged':1}");
    sample_replace(sample, HISTORY, "'ok',}", "'o");
    assert_report(sample_judge(sample), "{'verdict':'holds','skipped_lines.torn':1}");
    sample_replace(sample, HISTORY, "'o\n", "'o\nmore\n");
    assert_report(sample_judge(sample), "{'verdict':'inconclusive','skipped_lines.torn':0}");
}

static void test_damaged_records(void) {
    static const char *const damage[] = {
        "'op':'write','seq':1",
        "'op':'write','result':'ok'",
        "'op':'write','seq':1,'result':'okay'",
        "'op':'write','seq':'1','result':'ok'",
        "'op':'write','seq':-1,'result':'ok'",
        "'op':'write','seq':99999999999,'result':'ok'",
        "'op':'write','seq':1,'result':'ok','ms':-5",
        "'op':'write','seq':1,'result':'ok','t':'yesterday'",
        "'op':'wr1te','seq':1,'result':'ok'",
        "'op':'start'}{'op':'start'",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damage); i++) {
        Sample *sample = sample_new(SAMPLE_LEGACY);
        sample_record(sample, "c-n1", 0, damage[i]);
        sample_acks(sample, "a-n1", 0, 2, 1, 1, KEPT);
        assert_report(
            sample_judge(sample),
            "{'verdict':'inconclusive','reasons':['a record is damaged at history/all.jsonl:1']}");
    }
}

/* Times cut to the second cannot show that a call came after an ack in the same second. */
static void test_coarse_times(void) {
    Sample *sample = sample_new(SAMPLE_LEGACY);
    sample_write(sample, "a-n1", 1, KEPT, "'result':'ok','server':'a'");
    sample_write(sample, "b-n2", 5, KEPT, "'result':'ok','server':'b'");
    sample_write(sample, "a-n1", 6, KEPT, "'result':'ok','server':'a','ms':800");
    assert_report(sample_judge(sample), "{'verdict':'violated'}");
    sample_replace(sample, HISTORY, ".000000Z", "Z");
    assert_report(sample_judge(sample), "{'verdict':'holds'}");
}

/* Many blocks, so that several threads share the file. */
static void test_long_history(void) {
    Sample *sample = sample_new(SAMPLE_LEGACY);
    sample_acks(sample, "a-n1", 0.5, 15000, 1, 1, KEPT);
    sample_record(sample, "a-n1", 15000, "'op':");
    sample_acks(sample, "a-n1", 15000.5, 20000, 1, 1, ERASED);
    assert_report(sample_judge(sample),
                  "{'writes.ok':40000,'lost_clean_acks':10000,'write_gaps':[],"
                  "'doubts':[{'text':'a record is damaged at history/all.jsonl:30001'},{}]}");
}

static void assert_refused(const char *dir, const char *message) {
    g_autoptr(GError) error = NULL;
    g_assert_null(checker_judge_run(dir, &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_INPUT);
    assert_contains(error->message, message);
}

static void test_refusals(void) {
    assert_refused("/no/such/run", "cannot open /no/such/run");
    assert_refused(testing_dir(), "is not a run directory");

    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_replace(sample, "run.json", "'name':'n3'", "'name':'../../secret'");
    assert_refused(sample_dir(sample), "plain names");
    sample_replace(sample, "run.json", "'format':1", "'format':2");
    assert_refused(sample_dir(sample), "format 2 is newer");
    sample_replace(sample, "run.json", "'format':2", "'format':");
    assert_refused(sample_dir(sample), "run.json:1");

    sample = sample_new(SAMPLE_LEGACY);
    for (int i = 0; i < 5000; i++) {
        g_autofree char *client = g_strdup_printf("c%d-n1", i);
        sample_record(sample, client, 0, "'op':'start'");
    }
    assert_refused(sample_dir(sample), "4096 clients");

    sample = sample_failover(SAMPLE_LEGACY);
    g_autofree char *pipe = g_build_filename(sample_dir(sample), "history/pipe.jsonl", NULL);
    g_assert_cmpint(mkfifo(pipe, 0600), ==, 0);
    assert_refused(sample_dir(sample), "not a regular file");
}

/* Each key is guessed from the map before, which here is right, wrong, or spelt otherwise. */
static void test_writers_of_reads(void) {
    static const char *const reads[][2] = {
        {"{'first':1,'second':2,'third':3},'counts':{'first':4,'second':5,'third':6}",
         "first 1/4 second 2/5 third 3/6 "},
        {"{'first':1,'second':2,'third':3},'counts':{'first':4,'third':5,'second':6}",
         "first 1/4 second 2/6 third 3/5 "},
        {"{'first':1,'thirds':2,'secont':3,'third':4}",
         "first 1/-1 thirds 2/-1 secont 3/-1 third 4/-1 "},
        {"{'first':1,'thirds':9,'secont':9,'third':'damaged'}", NULL},
        {"{'first':1,'thirds' :2, 'secont':3},'counts':{'first':4,'thirds' :5, 'secont':6}",
         "first 1/4 thirds 2/5 secont 3/6 "},
        {"{},'counts':{}", ""},
    };
    g_autoptr(GString) history = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(reads); i++)
        g_string_append_printf(history,
                               "{'t':'2026-01-01T00:00:0%zuZ','client':'reader','op':'read',"
                               "'result':'ok','observed':%s}\n",
                               i, reads[i][0]);
    const char *dir = testing_dir();
    testing_file(dir, HISTORY, g_strdelimit(history->str, "'", '"'));
    g_autoptr(Ledger) ledger = ledger_read(dir, NULL);
    g_assert_cmpuint(ledger->skipped.damaged, ==, 1);
    size_t next = 0;
    ARRAY_EACH(const Read, read, ledger_client(ledger, 0)->reads) {
        g_autoptr(GString) found = g_string_new(NULL);
        for (guint i = 0; i < read->seen; i++) {
            const Seen *seen = &g_array_index(ledger->seen, Seen, read->first_seen + i);
            g_string_append_printf(found, "%s %u/%d ", ledger_client(ledger, seen->writer)->name,
                                   seen->seq, (int)seen->count);
        }
        next += !reads[next][1];
        g_assert_cmpstr(found->str, ==, reads[next++][1]);
    }
    g_assert_cmpuint(next, ==, G_N_ELEMENTS(reads));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ledger/times-agree-with-glib", test_times_agree_with_glib);
    g_test_add_func("/ledger/files-as-people-save-them", test_files_as_people_save_them);
    g_test_add_func("/ledger/noise-and-torn-lines", test_noise_and_torn_lines);
    g_test_add_func("/ledger/last-line", test_last_line);
    g_test_add_func("/ledger/damaged-records", test_damaged_records);
    g_test_add_func("/ledger/coarse-times", test_coarse_times);
    g_test_add_func("/ledger/long-history", test_long_history);
    g_test_add_func("/ledger/writers-of-reads", test_writers_of_reads);
    g_test_add_func("/ledger/refusals", test_refusals);
    return g_test_run();
}
