/* The invariant change_stream, and the gaps and errors of the loads. */
#include "history/ledger/ledger.h"
#include "history/load.h"
#include "tests/support/sample_run.h"

enum { A_WRITES = 21, B_WRITES = 41 };

typedef struct {
    Sample *sample;
    Micros start;
    GString *text;
    gint64 records;
} Log;

/* Of sample_failover, with this workload. */
static Log log_new(Sample *sample, const char *workload) {
    g_autofree char *path = g_build_filename(sample_dir(sample), "run.json", NULL);
    g_autoptr(json_t) info = json_read_file(path, NULL);
    json_put(info, "workload.name", json_string(workload));
    json_write_file(path, info, NULL);
    g_autoptr(Ledger) ledger = ledger_read(sample_dir(sample), NULL);
    return (Log){sample, ledger->first, g_string_new(NULL), 0};
}

static void add(Log *log, double time, LoadRecord record) {
    record.time = log->start + SECONDS(time);
    record.count = record.kind == LOAD_STOP ? log->records : record.count;
    g_autoptr(json_t) object = fields_write(load_record_fields, &record, json_object());
    g_autofree char *line = json_line(object);
    g_string_append_printf(log->text, "%s\n", line);
    log->records++;
}

static void deliver(Log *log, const char *client, int first, int last) {
    for (int seq = first; seq <= last; seq++) {
        g_autofree char *row = g_strdup_printf("%s-%d", client, seq);
        add(log, 1, (LoadRecord){.kind = LOAD_OK, .row = row});
    }
}

static Sample *save(Log *log, const char *file) {
    g_autofree char *folder = g_build_filename(sample_dir(log->sample), LOAD_FOLDER, NULL);
    file_make_dir(folder, NULL);
    testing_file(folder, file, log->text->str);
    g_string_free(log->text, TRUE);
    return log->sample;
}

static Log stream_of(Sample *sample, gboolean keeps_offset) {
    Log log = log_new(sample, LOAD_CDC);
    add(&log, 0, (LoadRecord){.kind = LOAD_START, .slot = "s", .keeps_offset = keeps_offset});
    return log;
}

static Sample *end_stream(Log *log, StreamEnd end) {
    add(log, 101, (LoadRecord){.kind = LOAD_STOP, .end = end});
    return save(log, "cdc-n1.jsonl");
}

static Sample *stream_with(int first_of_b, int last_of_b, gboolean keeps_offset, StreamEnd end) {
    Log log = stream_of(sample_failover(SAMPLE_OURS), keeps_offset);
    deliver(&log, "a-n1", 1, A_WRITES);
    deliver(&log, "b-n2", first_of_b, last_of_b);
    return end_stream(&log, end);
}

static void test_holds(void) {
    assert_report(sample_judge(stream_with(1, B_WRITES, FALSE, STREAM_DRAINED)),
                  "{'verdict':'holds','invariants':{'change_stream':'holds'},"
                  "'change_stream':{'delivered':62,'missed':0,'erased':0,'repeated':0}}");
}

static void test_causes(void) {
    assert_report(sample_judge(stream_with(1, 0, FALSE, STREAM_SLOT_MISSING)),
                  "{'violations':['change_stream'],'summary':'the slot was lost: the consumer of "
                  "the slot s never got 41 surviving writes'}");
    assert_contains(sample_verdict(stream_with(1, 9, FALSE, STREAM_SLOT_INVALID))->summary,
                    "invalidated");
    json_t *report = sample_judge(stream_with(3, B_WRITES, TRUE, STREAM_DRAINED));
    assert_contains(json_text_at(report, "summary"), "its own offset");
    assert_report(report, "{'evidence':{'change_stream':{'missed':"
                          "[{'first':'b-n2-1','last':'b-n2-2','count':2}]}}}");
}

static void test_no_evidence_is_no_verdict(void) {
    const char *inconclusive =
        "{'verdict':'inconclusive','invariants':{'change_stream':'inconclusive'}}";
    assert_report(sample_judge(stream_with(1, 9, FALSE, STREAM_UNFINISHED)), inconclusive);
    assert_report(sample_judge(stream_with(1, B_WRITES, FALSE, STREAM_SLOT_MISSING)), inconclusive);
    for (const char *const *part = STRV("b-n2-7\"", "\"stop\"", "\"start\""); *part; part++) {
        Sample *sample = stream_with(1, B_WRITES, FALSE, STREAM_DRAINED);
        sample_drop_lines(sample, "load/cdc-n1.jsonl", *part);
        assert_report(sample_judge(sample), inconclusive);
    }
    for (const char *const *file = STRV("load/cdc-n1.jsonl", "final_ids.txt"); *file; file++) {
        Sample *sample = stream_with(1, B_WRITES, FALSE, STREAM_DRAINED);
        sample_remove(sample, *file);
        assert_report(sample_judge(sample), inconclusive);
    }
}

/* Each write is kept or erased, and delivered up to three times, at random. */
static void test_counts(void) {
    g_autoptr(GRand) rand = g_rand_new_with_seed(14);
    for (int round = 0; round < 10; round++) {
        enum { WRITES = 12 };
        Sample *sample = sample_failover(SAMPLE_OURS);
        gboolean kept[WRITES];
        for (int i = 0; i < WRITES; i++) {
            kept[i] = g_rand_boolean(rand);
            sample_write(sample, "c-n1", 1 + i / 2.0, kept[i] ? KEPT : ERASED, "'result':'info'");
        }
        Log log = stream_of(sample, FALSE);
        deliver(&log, "a-n1", 1, A_WRITES);
        deliver(&log, "b-n2", 1, B_WRITES);
        ChangeStream wanted = {.delivered = A_WRITES + B_WRITES};
        for (int i = 0; i < WRITES; i++) {
            int times = g_rand_int_range(rand, round % 2, 4);
            wanted.delivered += times > 0;
            wanted.repeated += times > 1;
            wanted.erased += times && !kept[i];
            wanted.missed += !times && kept[i];
            while (times--)
                deliver(&log, "c-n1", i + 1, i + 1);
        }
        const Verdict *verdict = sample_verdict(end_stream(&log, STREAM_DRAINED));
        g_assert_cmpint(verdict->change_stream.delivered, ==, wanted.delivered);
        g_assert_cmpint(verdict->change_stream.repeated, ==, wanted.repeated);
        g_assert_cmpint(verdict->change_stream.erased, ==, wanted.erased);
        g_assert_cmpint(verdict->change_stream.missed, ==, wanted.missed);
        g_assert_cmpint(verdict->invariants[INVARIANT_CHANGE_STREAM].ruling, ==,
                        wanted.missed ? RULING_VIOLATED : RULING_HOLDS);
        g_assert_cmpint(verdict_caveat(verdict, CAVEAT_ERASED_CHANGES) != NULL, ==,
                        wanted.erased > 0);
    }
}

/* It succeeds every `pace` seconds, but for the time from 10 s to `back`. */
static json_t *judge_command(int pace, int back) {
    Log log = log_new(sample_failover(SAMPLE_OURS), "command");
    add(&log, 0, (LoadRecord){.kind = LOAD_START});
    for (int time = 0; time <= 100; time += pace) {
        g_autofree char *text = g_strdup_printf("refused at %d", time);
        add(&log, time,
            time <= 10 || time >= back ? (LoadRecord){.kind = LOAD_OK, .count = 2}
                                       : (LoadRecord){.kind = LOAD_ERROR, .text = text});
    }
    add(&log, 100, (LoadRecord){.kind = LOAD_STOP});
    return sample_judge(save(&log, "command-n2.jsonl"));
}

static void test_gaps_and_errors(void) {
    assert_report(judge_command(2, 20),
                  "{'verdict':'holds','loads':[{'name':'command','node':'n2','successes':94,"
                  "'stuck':false,'longest_gap_s':10,'gaps':[{'start_s':0,'seconds':10}],"
                  "'errors':[{'message':'refused at 12','count':4,'first_s':2,'last_s':8}]}]}");
    assert_report(judge_command(5, 0), "{'loads':[{'longest_gap_s':0,'gaps':[]}]}");
    assert_report(judge_command(1, 999), "{'verdict':'holds','loads':[{'stuck':true}]}");
    g_autofree char *caveats = json_line(json_at(judge_command(1, 999), "caveats"));
    assert_contains(caveats, "load_stuck");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/change-stream/holds", test_holds);
    g_test_add_func("/change-stream/causes", test_causes);
    g_test_add_func("/change-stream/no-evidence-is-no-verdict", test_no_evidence_is_no_verdict);
    g_test_add_func("/change-stream/counts", test_counts);
    g_test_add_func("/loads/gaps-and-errors", test_gaps_and_errors);
    return g_test_run();
}
