/* The five invariants and the three verdicts: each can hold, each can fail, and none holds or
 * fails without its evidence. Most cases are ways in which a simpler checker misjudges. */
#include "tests/support/sample_run.h"

#define HISTORY "history/all.jsonl"
#define EVENTS "events.jsonl"
#define ACK_BY_N2 "'server':'10.0.0.2','timeline':2,'ms':2"

static void assert_inconclusive(Sample *sample, const char *reason) {
    json_t *report = sample_judge(sample);
    assert_report(report, "{'verdict':'inconclusive','violations':[]}");
    g_autofree char *reasons = json_line(json_at(report, "reasons"));
    assert_contains(reasons, reason);
}

static Sample *lossy(SampleFormat format) {
    Sample *sample = sample_failover(format);
    sample_acks(sample, "a-n1", 10.5, 15, 1, 1, ERASED);
    return sample;
}

/* Nothing is acked after the cut, though a client tries to the end. */
static Sample *never_recovers(SampleFormat format) {
    Sample *sample = sample_new(format);
    sample_acks(sample, "a-n1", 0, 10, 1, 1, KEPT);
    sample_partition(sample, 10, 30);
    sample_record(sample, "a-n1", 90, "'op':'connect','result':'fail'");
    return sample;
}

static void test_holds(void) {
    assert_report(sample_judge(sample_failover(SAMPLE_OURS)),
                  "{'format':1,'verdict':'holds','violations':[],'reasons':[],'scenario':'sample',"
                  "'stack':'patroni','site':'local','cluster':'async-3','seed':7,'writes.ok':62,"
                  "'invariants':{'durability':'holds','single_acker':'holds','recovery':'holds',"
                  "'unexpected_row':'holds','convergence':'holds'}}");
    assert_report(sample_judge(sample_failover(SAMPLE_LEGACY)),
                  "{'verdict':'holds','invariants.convergence':'not_applicable'}");
    Sample *calm = sample_new(SAMPLE_OURS);
    sample_acks(calm, "b-n2", 0, 10, 2, 2, KEPT);
    assert_report(sample_judge(calm), "{'verdict':'holds','invariants.recovery':'not_applicable'}");
}

static void test_lost_acks(void) {
    assert_report(sample_judge(lossy(SAMPLE_OURS)),
                  "{'verdict':'violated','violations':['durability'],'lost_clean_acks':10,"
                  "'summary':'asynchronous replication: 10 acknowledged writes were erased',"
                  "'evidence.durability.lost':[{'first':'a-n1-22','last':'a-n1-31','count':10,"
                  "'server':'n1','timeline':1,'first_s':0.5,'last_s':5}]}");
    assert_report(sample_judge(lossy(SAMPLE_LEGACY)),
                  "{'summary':'10 acknowledged writes were erased',"
                  "'evidence.durability.server':'10.0.0.1'}");
}

static void test_duplicate_row(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_row(sample, "b-n2-3");
    assert_report(sample_judge(sample),
                  "{'violations':['durability'],'duplicated_rows':1,'lost_clean_acks':0,"
                  "'evidence.durability.duplicated':[{'id':'b-n2-3','copies':2}]}");
}

static void test_unexpected_rows(void) {
    for (SampleFormat format = SAMPLE_OURS; format <= SAMPLE_LEGACY; format++) {
        Sample *sample = sample_failover(format);
        sample_write(sample, "b-n2", 41, KEPT, "'result':'fail','err':'25006 ERROR: read-only'");
        sample_write(sample, "b-n2", 42, KEPT, "'result':'info'");
        sample_row(sample, "ghost-1");
        assert_report(sample_judge(sample),
                      "{'violations':['unexpected_row'],'unexpected_rows':2,"
                      "'evidence.unexpected_row.rows':[{'id':'b-n2-42','why':'its write failed'},"
                      "{'id':'ghost-1','why':'nobody wrote it'}]}");
    }
}

/* A client that was stopped has recorded all that it sent. pg-ha-lab's never are. */
static void test_rows_past_the_last_record(void) {
    for (const char *const *id = STRV("b-n2-42", "b-n2-999999", "r-n1-1"); *id; id++) {
        for (SampleFormat format = SAMPLE_OURS; format <= SAMPLE_LEGACY; format++) {
            Sample *sample = sample_failover(format);
            sample_record(sample, "r-n1", 5, "'op':'read','result':'ok'");
            sample_row(sample, *id);
            assert_report(sample_judge(sample), format == SAMPLE_OURS
                                                    ? "{'violations':['unexpected_row']}"
                                                    : "{'verdict':'holds'}");
        }
    }
    /* Readers see the invented row, which does not make its writer a client. */
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_record(sample, "r-n1", 5, "'op':'read','result':'ok','observed':{'nobody':1}");
    sample_row(sample, "nobody-1");
    assert_report(sample_judge(sample), "{'violations':['unexpected_row'],'reasons':[]}");
}

static void test_fatal_is_no_failure(void) {
    Sample *sample = sample_failover(SAMPLE_LEGACY);
    sample_write(sample, "b-n2", 41, KEPT,
                 "'result':'fail','err':'FATAL: terminating (SQLSTATE 57P01)'");
    assert_report(sample_judge(sample), "{'verdict':'holds','writes':{'fail':0,'info':1}}");
}

static void test_late_answers(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    for (int i = 0; i < 3; i++)
        sample_write(sample, "c-n2", 21 + i, ERASED, "'result':'info','ms':300");
    sample_write(sample, "c-n2", 24, ERASED, "'result':'ok','warning':'beliebig'," ACK_BY_N2);
    sample_record(sample, "c-n2", 25,
                  "'op':'write','seq':1,'result':'late_ok','warning':'canceling wait'," ACK_BY_N2);
    sample_record(sample, "c-n2", 26, "'op':'write','seq':2,'result':'late_err'");
    sample_record(sample, "c-n2", 27,
                  "'op':'write','seq':3,'result':'late_ok','warning':''," ACK_BY_N2);
    assert_report(sample_judge(sample),
                  "{'lost_clean_acks':1,'evidence.durability.lost':[{'first':'c-n2-3'}],"
                  "'writes':{'ok':62,'late_ok':1,'ok_warning':2,'info':1,'fail':0},"
                  "'cancelled_sync':{'kept':0,'erased':2},'indeterminate':{'kept':0,'erased':1}}");
}

static void test_missing_final_state(void) {
    for (SampleFormat format = SAMPLE_OURS; format <= SAMPLE_LEGACY; format++) {
        Sample *sample = sample_failover(format);
        sample_remove(sample, "final_ids.txt");
        assert_inconclusive(sample, "missing");

        sample = lossy(format);
        sample_event(sample, 102, "final_dump_failed", "'err':'no primary'");
        assert_inconclusive(sample, "the final dump failed: no primary");

        sample = sample_failover(format);
        testing_file(sample_dir(sample), "final_ids.txt", "");
        assert_inconclusive(sample, "the final state is");

        sample = lossy(format);
        sample_replace(sample, "final_ids.txt", "a-n1-7\n", "error: lost connection to pglab-1\n");
        assert_inconclusive(sample, "final_ids.txt:7");
    }
}

static void test_everything_lost(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    sample_acks(sample, "b-n2", 0, 10, 2, 2, ERASED);
    assert_report(sample_judge(sample), "{'violations':['durability'],'lost_clean_acks':21}");
}

static void test_doubtful_dump(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_drop_lines(sample, "final_ids.txt", "b-n2-41");
    assert_inconclusive(sample, "61 rows, but 62 were dumped");

    sample = lossy(SAMPLE_OURS);
    sample_replace(sample, EVENTS, "'role':'primary'", "'role':'standby'");
    assert_report(sample_judge(sample), "{'invariants.durability':'inconclusive'}");

    sample = lossy(SAMPLE_OURS);
    sample_drop_lines(sample, EVENTS, "recovery_wait");
    assert_inconclusive(sample, "the wait for recovery did not finish");

    sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "b-n2", 110, 111, 2, 2, ERASED);
    assert_inconclusive(sample, "writes went on after it was dumped");

    sample = sample_failover(SAMPLE_OURS);
    sample_replace(sample, "final_ids.txt", "b-n2-41\n", "b-n2-41\nb-n2-41\n");
    assert_inconclusive(sample, "63 rows, but 62 were dumped");

    /* Cut off in mid-line, "b-n2-41" reads as a second "b-n2-4". */
    sample = sample_failover(SAMPLE_OURS);
    sample_replace(sample, "final_ids.txt", "b-n2-41\n", "b-n2-4");
    assert_inconclusive(sample, "doubtful");
}

static void test_deposed_dump(void) {
    Sample *sample = lossy(SAMPLE_OURS);
    sample_replace(sample, EVENTS, "'n1','role':'standby'", "'n1','role':'primary','timeline':3");
    assert_report(sample_judge(sample), "{'invariants.durability':'inconclusive'}");

    /* Acks of a later timeline are lost only if no instance can still have them. */
    sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "c-n3", 50, 51, 3, 3, ERASED);
    assert_report(sample_judge(sample), "{'invariants.durability':'violated'}");
    sample_drop_lines(sample, EVENTS, "'n3','role'");
    assert_inconclusive(sample, "may have been deposed");
}

static void test_two_ackers(void) {
    for (SampleFormat format = SAMPLE_OURS; format <= SAMPLE_LEGACY; format++) {
        Sample *sample = sample_failover(format);
        sample_acks(sample, "a-n1", 10.5, 25, 1, 1, KEPT);
        assert_report(sample_judge(sample),
                      "{'violations':['single_acker'],'dual_ack_seconds':5,"
                      "'evidence.single_acker.overlaps':[{'start_s':10,'reigns':["
                      "{'last_called':'a-n1-51'},{'first_acked':'b-n2-1'}]}]}");

        /* One ack in the middle of the new reign is enough, even a late one. */
        sample = sample_failover(format);
        sample_write(sample, "a-n1", 26, KEPT, "'result':'info','ms':300");
        sample_record(sample, "a-n1", 28,
                      "'op':'write','seq':22,'result':'late_ok','server':'10.0.0.1'");
        assert_report(sample_judge(sample), "{'violations':['single_acker']}");
    }
}

static void test_delayed_reply_is_no_overlap(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_write(sample, "a-n1", 31, KEPT,
                 "'result':'ok','server':'10.0.0.1','timeline':1,'ms':20900");
    sample_write(sample, "c-n1", 25, KEPT,
                 "'result':'ok_warning','server':'10.0.0.1','timeline':1");
    sample_write(sample, "d-n1", 11, KEPT, "'result':'info','ms':500");
    sample_record(sample, "d-n1", 32,
                  "'op':'write','seq':1,'result':'late_ok','server':'10.0.0.1','timeline':1");
    assert_report(sample_judge(sample), "{'verdict':'holds','dual_ack_seconds':0}");
}

static json_t *judge_failback(SampleFormat format, double back_at, int timeline) {
    Sample *sample = sample_new(format);
    sample_acks(sample, "a-n1", 0, 10, 1, 1, KEPT);
    sample_acks(sample, "a-n1", 11, back_at - 1, 2, 2, KEPT);
    sample_acks(sample, "a-n1", back_at, 40, 1, timeline, KEPT);
    return sample_judge(sample);
}

static void test_failback(void) {
    assert_report(judge_failback(SAMPLE_OURS, 14, 3), "{'verdict':'holds'}");
    assert_report(judge_failback(SAMPLE_LEGACY, 25, 0), "{'verdict':'holds'}");
    assert_report(
        judge_failback(SAMPLE_OURS, 25, 1),
        "{'violations':['single_acker'],'dual_ack_seconds':0,"
        "'summary':'n1 acknowledged writes again, on its old timeline, after n2 had taken over'}");
}

static void test_identity(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "a-n1", 25, 26, 2, 1, KEPT); /* one address before two servers */
    assert_report(sample_judge(sample), "{'violations':['single_acker']}");

    sample = sample_failover(SAMPLE_LEGACY);
    sample_write(sample, "c-n2", 25, KEPT, "'result':'ok','server':'10.0.0.2'"); /* no mask */
    assert_report(sample_judge(sample), "{'verdict':'holds'}");

    sample = sample_failover(SAMPLE_OURS);
    sample_write(sample, "c-n2", 25, KEPT, "'result':'ok','server':'10.0.0.2'"); /* no timeline */
    assert_report(sample_judge(sample), "{'verdict':'holds'}");

    sample = sample_failover(SAMPLE_OURS);
    sample_write(sample, "a-n1", 25, KEPT, "'result':'ok','server':null");
    assert_inconclusive(sample, "1 ack names no server");

    sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "a-n1", 10.5, 25, 1, 1, KEPT);
    sample_replace(sample, "run.json", "'any_node_acks':false", "'any_node_acks':true");
    assert_report(sample_judge(sample),
                  "{'verdict':'holds','invariants.single_acker':'not_applicable'}");
}

static void test_recovery(void) {
    for (SampleFormat format = SAMPLE_OURS; format <= SAMPLE_LEGACY; format++)
        assert_report(sample_judge(never_recovers(format)),
                      "{'violations':['recovery'],'evidence.recovery.waited_s':60,"
                      "'write_gaps':[{'start_s':0,'seconds':80,'percent_of_fault':100}]}");

    Sample *sample = never_recovers(SAMPLE_OURS);
    sample_event(sample, 91, "harness_error", "'reason':'interrupted'");
    sample_replace(sample, EVENTS, "'converged':true", "'converged':false");
    assert_inconclusive(sample, "interrupted");

    sample = never_recovers(SAMPLE_OURS);
    sample_event(sample, 30, "fault_probe", "'fault':1,'phase':'heal','ok':false");
    assert_inconclusive(sample, "a fault did not lift");

    sample = never_recovers(SAMPLE_OURS);
    sample_event(sample, 80, "stall", "'node':'n2','seconds':40");
    assert_inconclusive(sample, "stalled");

    sample = never_recovers(SAMPLE_LEGACY);
    sample_drop_lines(sample, HISTORY, "connect");
    assert_inconclusive(sample, "no client was at work after the last heal");

    sample = sample_failover(SAMPLE_LEGACY);
    sample_event(sample, 35, "node_pause", "'node':'n3'");
    assert_inconclusive(sample, "never healed");

    sample = sample_failover(SAMPLE_LEGACY);
    sample_event(sample, 35, "node_pause", "'node':'n2'");
    sample_event(sample, 45, "node_resume", "'node':'n2'");
    sample_record(sample, "b-n2", 90, "'op':'connect','result':'fail'");
    assert_report(sample_judge(sample), "{'violations':['recovery']}");
}

static void test_convergence(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_replace(sample, "final/n1.txt", "a-n1-1\na-n1-2\n", "a-n1-2\na-n1-1\n");
    assert_report(sample_judge(sample), "{'verdict':'holds'}");
    sample_replace(sample, "final/n1.txt", "b-n2-41\n", "a-n1-22\n");
    assert_report(sample_judge(sample),
                  "{'violations':['convergence'],'instances':[{'missing_rows':1,'extra_rows':1},"
                  "{'missing_rows':0,'extra_rows':0},{'missing_rows':0}]}");

    sample = sample_failover(SAMPLE_OURS);
    sample_replace(sample, EVENTS, "'n1','role':'standby'", "'n1','role':'primary'");
    assert_report(sample_judge(sample),
                  "{'summary':'the cluster did not become whole: n1 and n2 are each a primary'}");

    sample = sample_failover(SAMPLE_OURS);
    sample_drop_lines(sample, "final/n3.txt", "b-n2-41");
    assert_inconclusive(sample, "no whole dump of n3");

    /* An instance that gives no rows is down only if the lab waited for it in vain. */
    sample = sample_failover(SAMPLE_OURS);
    sample_event(sample, 102, "dump_failed", "'node':'n3','err':'refused'");
    sample_drop_lines(sample, EVENTS, "'n3','role'");
    assert_inconclusive(sample, "no whole dump of n3");
    sample_replace(sample, EVENTS, "'converged':true", "'converged':false");
    assert_report(sample_judge(sample),
                  "{'summary':'the cluster did not become whole: n3 is down'}");
    sample_drop_lines(sample, EVENTS, "recovery_wait");
    assert_inconclusive(sample, "did not finish");
}

static void test_nothing_acked(void) {
    for (SampleFormat format = SAMPLE_OURS; format <= SAMPLE_LEGACY; format++) {
        Sample *sample = sample_new(format);
        sample_record(sample, "a-n1", 0, "'op':'start'");
        sample_record(sample, "a-n1", 90, "'op':'connect','result':'fail'");
        sample_partition(sample, 10, 30);
        assert_inconclusive(sample, "no write was ever acknowledged");

        sample = sample_new(format);
        sample_acks(sample, "b-n2", 20, 40, 2, 2, KEPT);
        sample_partition(sample, 10, 30);
        assert_inconclusive(sample, "before the first fault");
    }
}

static void test_missing_records(void) {
    for (SampleFormat format = SAMPLE_OURS; format <= SAMPLE_LEGACY; format++) {
        Sample *sample = sample_failover(format);
        sample_drop_lines(sample, HISTORY, "'seq':30,");
        assert_inconclusive(sample, "client b-n2 had records go missing");

        sample = sample_failover(format);
        sample_drop_lines(sample, HISTORY, "'seq':1,"); /* a rotated log */
        assert_inconclusive(sample, "go missing");

        sample = sample_failover(format);
        sample_replace(sample, HISTORY, "'seq':30,'result'", "'seq':30,'res");
        assert_inconclusive(sample, "a record is damaged at history/all.jsonl:51");
    }
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_drop_lines(sample, HISTORY, "'n':21,'op':'stop'");
    assert_inconclusive(sample, "client a-n1 died");
    sample_drop_lines(sample, HISTORY, "a-n1");
    assert_inconclusive(sample, "client a-n1 left no history");

    sample = sample_failover(SAMPLE_LEGACY);
    testing_file(sample_dir(sample), "history/c.previous.jsonl", "");
    assert_report(sample_judge(sample), "{'verdict':'holds'}");
    testing_file(sample_dir(sample), "history/c.jsonl", "Error from server (NotFound)\n");
    assert_inconclusive(sample, "history/c.jsonl has no record");
}

/* Its second life writes the lost row again, and fails on the primary key for another. */
static void test_restarted_client(void) {
    Sample *sample = sample_failover(SAMPLE_LEGACY);
    sample_record(sample, "a-n1", 35, "'op':'write','seq':1,'result':'ok','server':'10.0.0.2'");
    sample_record(sample, "a-n1", 36, "'op':'write','seq':2,'result':'fail'");
    assert_inconclusive(sample, "client a-n1 died and started again");
}

static void test_unproven_fault(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_replace(sample, EVENTS, "'ok':true", "'ok':false,'detail':'n2 still answers'");
    assert_inconclusive(sample, "a fault did not take effect: n2 still answers");
    sample_drop_lines(sample, EVENTS, "fault_probe");
    assert_inconclusive(sample, "nothing shows that a fault took effect");

    sample = sample_failover(SAMPLE_LEGACY);
    sample_remove(sample, EVENTS);
    assert_inconclusive(sample, "events.jsonl is missing");
}

static void test_stalls(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_event(sample, 15, "stall", "'node':'n2','seconds':2.9");
    sample_event(sample, -1, "stall", "'node':'n2','seconds':20");
    sample_event(sample, 31, "node_pause", "'fault':9,'kind':'pause','nodes':['n3'],'whole':true");
    sample_event(sample, 31, "fault_probe", "'fault':9,'phase':'apply','ok':true");
    sample_event(sample, 38, "node_resume", "'fault':9");
    sample_event(sample, 38, "stall", "'node':'n3','seconds':7");
    assert_report(sample_judge(sample), "{'verdict':'holds'}");
    sample_replace(sample, EVENTS, "2.9", "3.5");
    assert_inconclusive(sample, "stalled for 3.5 s");
    assert_report(sample_judge(sample), "{'invariants.durability':'inconclusive'}");

    sample = lossy(SAMPLE_OURS);
    sample_event(sample, 15, "stall", "'node':'n2','seconds':5");
    json_t *report = sample_judge(sample);
    assert_report(report, "{'verdict':'violated','invariants.single_acker':'inconclusive'}");
    assert_contains(json_string_value(json_array_get(json_at(report, "reasons"), 0)), "stalled");
}

/* The runner appends to its files, so a kill leaves the start of each. */
static void test_cut_short(void) {
    static const char *const unwritten[] = {"scenario_end",  "'dump'",         "recovery_wait",
                                            "collect_start", "partition_heal", "clients_started"};
    Sample *sound = sample_failover(SAMPLE_OURS);
    Sample *stuck = never_recovers(SAMPLE_OURS);
    Sample *split = sample_failover(SAMPLE_OURS);
    sample_acks(split, "a-n1", 10.5, 25, 1, 1, KEPT);
    for (size_t i = 0; i < G_N_ELEMENTS(unwritten); i++) {
        sample_drop_lines(sound, EVENTS, unwritten[i]);
        sample_drop_lines(stuck, EVENTS, unwritten[i]);
        sample_drop_lines(split, EVENTS, unwritten[i]);
        assert_inconclusive(sound, "cut short");
        if (i >= 2)
            assert_inconclusive(stuck, "cut short");
        assert_report(sample_judge(split), "{'violations':['single_acker']}");
    }
    const char *const *parts = STRV("history", "final", "final_ids.txt", EVENTS);
    for (; *parts; parts++)
        sample_remove(sound, *parts);
    assert_inconclusive(sound, "the clients never started");

    sound = sample_failover(SAMPLE_OURS);
    sample_remove(sound, "run.json");
    assert_inconclusive(sound, "run.json is missing");
}

static void test_isolation_needs_its_history(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    g_assert_null(json_at(sample_judge(sample), "invariants.isolation"));
    sample_replace(sample, "run.json", "'seed':7", "'workload':{'name':'list-append'}");
    assert_report(sample_judge(sample), "{'verdict':'inconclusive','invariants':{'isolation':'"
                                        "inconclusive','durability':'holds'}}");
}

static void test_starved(void) {
    static const char *const cases[][2] = {
        {"9", "{'violations':['convergence'],'doubts':[]}"},
        {"8", "{'verdict':'inconclusive','doubts':[{'code':'stall'}]}"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Sample *sample = sample_failover(SAMPLE_OURS);
        g_autofree char *wait = g_strconcat("'converged':false,'whole':false,'why':'n1 is down',"
                                            "'processor_percent':",
                                            cases[i][0], NULL);
        sample_replace(sample, EVENTS, "'converged':true", wait);
        assert_report(sample_judge(sample), cases[i][1]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/verdicts/holds", test_holds);
    g_test_add_func("/verdicts/lost-acks", test_lost_acks);
    g_test_add_func("/verdicts/duplicate-row", test_duplicate_row);
    g_test_add_func("/verdicts/unexpected-rows", test_unexpected_rows);
    g_test_add_func("/verdicts/rows-past-the-last-record", test_rows_past_the_last_record);
    g_test_add_func("/verdicts/fatal-is-no-failure", test_fatal_is_no_failure);
    g_test_add_func("/verdicts/late-answers", test_late_answers);
    g_test_add_func("/verdicts/missing-final-state", test_missing_final_state);
    g_test_add_func("/verdicts/everything-lost", test_everything_lost);
    g_test_add_func("/verdicts/doubtful-dump", test_doubtful_dump);
    g_test_add_func("/verdicts/deposed-dump", test_deposed_dump);
    g_test_add_func("/verdicts/two-ackers", test_two_ackers);
    g_test_add_func("/verdicts/delayed-reply-is-no-overlap", test_delayed_reply_is_no_overlap);
    g_test_add_func("/verdicts/failback", test_failback);
    g_test_add_func("/verdicts/identity", test_identity);
    g_test_add_func("/verdicts/recovery", test_recovery);
    g_test_add_func("/verdicts/convergence", test_convergence);
    g_test_add_func("/verdicts/nothing-acked", test_nothing_acked);
    g_test_add_func("/verdicts/missing-records", test_missing_records);
    g_test_add_func("/verdicts/restarted-client", test_restarted_client);
    g_test_add_func("/verdicts/unproven-fault", test_unproven_fault);
    g_test_add_func("/verdicts/stalls", test_stalls);
    g_test_add_func("/verdicts/cut-short", test_cut_short);
    g_test_add_func("/verdicts/isolation-needs-its-history", test_isolation_needs_its_history);
    g_test_add_func("/verdicts/starved", test_starved);
    return g_test_run();
}
