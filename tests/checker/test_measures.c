/* The measurements of a run, and the figures of real runs. */
#include "checker/run.h"
#include "tests/support/sample_run.h"

#define SYNCHRONOUS(sample) \
    sample_replace(sample, "run.json", "standby_names':''", "standby_names':'ANY 1 (n2,n3)'")

static void test_availability(void) {
    for (SampleFormat format = SAMPLE_OURS; format <= SAMPLE_LEGACY; format++) {
        Sample *sample = sample_failover(format);
        sample_acks(sample, "a-n1", 10.5, 19.5, 1, 1, ERASED);
        sample_acks(sample, "b2-n3", 0, 10, 1, 1, KEPT);
        assert_report(sample_judge(sample),
                      "{'write_gaps':[],'fault_seconds':20,'availability':{'any':{'outage_s':0},"
                      "'surviving':{'outage_s':10,'percent_of_fault':50},'sides':["
                      "{'nodes':['n1'],'any.gaps':[{'start_s':9.5,'seconds':20.5}],"
                      "'surviving.outage_s':30},"
                      "{'nodes':['n2','n3'],'any.gaps':[{'start_s':0,'seconds':10}]}]}}");
    }
}

static void test_commit_latency(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    static const int took_ms[] = {900, 3, 7, 500, 500, 500, 500};
    for (int i = 0; i < (int)G_N_ELEMENTS(took_ms); i++) {
        g_autofree char *fields =
            g_strdup_printf("'result':'ok','server':'10.0.0.2','ms':%d", took_ms[i]);
        sample_write(sample, "b-n2", 1 + 4 * i, KEPT, fields);
    }
    sample_partition(sample, 10, 30);
    assert_report(sample_judge(sample), "{'commit_latency_ms':7}");
}

static void test_gaps(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    sample_record(sample, "b-n2", 0, "'op':'start'");
    sample_acks(sample, "b-n2", 2, 4, 2, 2, KEPT);
    sample_acks(sample, "b-n2", 5, 8, 2, 2, KEPT); /* a second is no gap */
    sample_write(sample, "b-n2", 9, KEPT, "'result':'info'");
    sample_write(sample, "b-n2", 15, KEPT, "'result':'ok_warning'");
    sample_record(sample, "b-n2", 35,
                  "'op':'write','seq':13,'result':'late_ok','server':'10.0.0.2'");
    sample_acks(sample, "b-n2", 35.5, 50, 2, 2, KEPT);
    sample_acks(sample, "b-n2", 55, 70, 2, 2, KEPT);
    sample_partition(sample, 10, 30);
    sample_partition(sample, 50, 55);
    assert_report(sample_judge(sample),
                  "{'write_gaps':[{'start_s':-10,'seconds':2,'percent_of_fault':0},"
                  "{'start_s':-2,'seconds':27,'percent_of_fault':80},"
                  "{'start_s':40,'seconds':5,'percent_of_fault':20}],'takeover_s':null,"
                  "'availability.any':{'outage_s':34,'longest_gap_s':27,'percent_of_fault':100}}");
}

static void test_old_primary_serving(void) {
    for (SampleFormat format = SAMPLE_OURS; format <= SAMPLE_LEGACY; format++) {
        Sample *sample = sample_failover(format);
        sample_record(sample, "r-n1", 24, "'op':'read','result':'ok','server':'10.0.0.1'");
        sample_record(sample, "r-n1", 29,
                      "'op':'read','result':'ok','server':'10.0.0.1','ms':15000");
        sample_record(sample, "r-n1", 35,
                      "'op':'read','result':'ok','server':'10.0.0.1','in_recovery':true");
        /* n1 takes over again, and n2 lingers. */
        sample_record(sample, "r-n1", 49, "'op':'read','result':'ok','server':'10.0.0.1'");
        sample_acks(sample, "a-n1", 50, 60, 1, 3, KEPT);
        sample_write(sample, "b-n2", 53, KEPT, "'result':'ok_warning','server':'10.0.0.2'");
        assert_report(sample_judge(sample),
                      "{'takeover_s':10,'old_primary_last_ack_s':0,'old_primary_serving_seconds':7,"
                      "'failovers':[{'old_primary_serving_seconds':4},"
                      "{'at_s':40,'old_primary_serving_seconds':3}]}");
    }
}

static json_t *judge_failover_during(const char *event, const char *fields) {
    Sample *sample = sample_new(SAMPLE_OURS);
    sample_acks(sample, "a-n1", 0, 10, 1, 1, KEPT);
    sample_acks(sample, "b-n2", 20, 40, 2, 2, KEPT);
    sample_event(sample, 9, event, fields);
    return sample_judge(sample);
}

static void test_needless_failover(void) {
    const char *const *sound =
        STRV("'kind':'partition','nodes':['n1'],'cuts':[['n1','control']]",
             "'kind':'partition','cuts':[['n1','n3']]", "'kind':'kill','nodes':['n3']");
    for (; *sound; sound++)
        assert_report(judge_failover_during("fault_apply", *sound), "{'needless_failovers':1}");
    assert_report(judge_failover_during("fault_apply", "'kind':'kill','nodes':['n1']"),
                  "{'needless_failovers':0}");
    assert_report(judge_failover_during("operation", "'kind':'switchover','nodes':['n2']"),
                  "{'needless_failovers':0}");
    assert_report(sample_judge(sample_failover(SAMPLE_OURS)), "{'needless_failovers':0}");
}

static void test_staging_is_no_fault(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_event(sample, 5, "operation", "'kind':'place_operator','began':'2026-01-01T00:00:01Z'");
    assert_report(sample_judge(sample), "{'takeover_s':10,'fault_seconds':20,"
                                        "'faults':[{'start_s':-9,'seconds':4},{'start_s':0}]}");
}

static void add_read(Sample *sample, const char *reader, double time, const char *fields) {
    g_autofree char *all = g_strconcat("'op':'read','result':'ok','ms':1,", fields, NULL);
    sample_record(sample, reader, time, all);
}

static void test_reads_of_erased_writes(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    for (const char *const *writer = STRV("a-n1", "c-n1"); *writer; writer++) {
        sample_acks(sample, *writer, 1, 2, 1, 1, KEPT);
        sample_acks(sample, *writer, 3, 4, 1, 1, ERASED);
        sample_acks(sample, *writer, 5, 6, 1, 1, KEPT);
    }
    add_read(sample, "r-n1", 2.1, "'observed':{'a-n1':3,'c-n1':3}");
    add_read(sample, "r-n1", 4.1, "'observed':{'a-n1':6,'c-n1':6}");
    add_read(sample, "r-n1", 7, "'observed':{'a-n1':9,'c-n1':9},'counts':{'c-n1':6,'a-n1':6}");
    add_read(sample, "r-n1", 8, "'counts':{'a-n1':7},'observed':{'a-n1':9,'c-n1':9}");
    add_read(sample, "r-n1", 9, "'observed':{'a-n1':9,'c-n1':9},'counts':{'a-n1':5}");
    assert_report(sample_judge(sample),
                  "{'reads':5,'reads_of_erased_writes':2,'reads_with_holes':1,"
                  "'reads_going_backwards':0,'stale_reads.primary.stale':0}");
}

static void test_stale_reads(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    sample_acks(sample, "b-n2", 1, 10, 2, 2, KEPT);
    add_read(sample, "s-n3", 9.001, "'in_recovery':true,'observed':{'b-n2':4}");
    add_read(sample, "s-n3", 3.1, "'in_recovery':true,'observed':{'b-n2':5}");
    add_read(sample, "s-n1", 1.5, "'in_recovery':true,'observed':{'b-n2':1}"); /* concurrent */
    add_read(sample, "r-n1", 2.001, "'observed':{}");
    assert_report(sample_judge(sample),
                  "{'verdict':'holds','reads_going_backwards':1,'stale_reads':{"
                  "'standby':{'reads':3,'stale':1,'worst_s':6},"
                  "'primary':{'reads':1,'stale':1,'worst_s':1}}}");
}

static void test_roles_and_claims(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_event(sample, 0, "role", "'node':'n1','role':'primary','timeline':1");
    sample_event(sample, 0, "role", "'node':'n2','role':'standby'");
    sample_event(sample, 0, "claim", "'primary':'n1'");
    sample_event(sample, 12, "role", "'node':'n1','role':'standby'");
    sample_event(sample, 18, "claim", "'primary':'n2'");
    sample_event(sample, 19, "role", "'node':'n2','role':'primary','timeline':2,'sync_names':'n3'");
    sample_event(sample, 19, "claim", "'primary':'n2','synchronous':['n3']");
    sample_event(sample, 35, "role", "'node':'n2','role':'primary','timeline':2,'sync_names':''");
    assert_report(sample_judge(sample),
                  "{'sequence':['n1 primary t1','n1 standby','n2 primary t2'],"
                  "'timeline_regressions':[],'denied_claims':["
                  "{'node':'n1','claimed':'primary','sql':'standby','start_s':2,'seconds':6},"
                  "{'node':'n2','claimed':'synchronous','seconds':5}]}");
}

static void test_timeline_regression(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "b-n2", 50, 51, 3, 1, KEPT);
    assert_report(sample_judge(sample),
                  "{'timeline_regressions':[{'node':'n3','from':2,'to':1,'at_s':40}]}");
    sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "b-n2", 41, 41, 2, 2, ERASED);
    sample_replace(sample, "events.jsonl", "'timeline':2", "'timeline':1");
    assert_contains(json_text_at(sample_judge(sample), "summary"),
                    "the timeline went backwards: 1 ");
    assert_report(sample_judge(sample), "{'timeline_regressions':[{'node':'n2','from':2,'to':1}]}");
}

static void test_unreplicated_acks(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "a-n1", 11, 12, 1, 1, ERASED);
    sample_write(sample, "a-n1", 13, KEPT,
                 "'result':'ok','server':'10.0.0.1','timeline':1,'ms':3100");
    sample_event(sample, 32.2, "role", "'node':'n2','role':'primary','sync_names':''");
    sample_event(sample, 35.2, "role", "'node':'n2','role':'primary','sync_names':'n3'");
    assert_report(sample_judge(sample), "{'unreplicated_acks':null}");
    SYNCHRONOUS(sample);
    assert_report(sample_judge(sample),
                  "{'unreplicated_acks':7,'unreplicated_acks_by_server':[{'server':'n1','count':3},"
                  "{'server':'n2','count':4}],"
                  "'summary':'synchronous replication lapsed: 3 acknowledged writes were erased'}");
    sample_replace(sample, "events.jsonl", "'whole':true,", "");
    assert_report(sample_judge(sample), "{'unreplicated_acks':4}");
}

/* Each column of expected.tsv after the first is a path in the report. */
static void check_reference_run(const char *folder, char **paths, char **cells) {
    g_autofree char *archive = g_strdup_printf("%s/%s.tar.gz", folder, cells[0]);
    const char *dir = testing_dir();
    g_auto(ProcessResult) result = {0};
    g_assert_true(process_run(&(ProcessSpec){.argv = STRV("tar", "-xzf", archive, "-C", dir)},
                              SECONDS(60), &result, NULL));
    g_autofree char *run = g_build_filename(dir, cells[0], NULL);
    g_autoptr(Verdict) verdict = checker_judge_run(run, NULL);
    g_autoptr(json_t) report = verdict_to_json(verdict);
    g_assert_cmpstr(json_text_at(report, "verdict"), ==, cells[1]);
    g_auto(GStrv) names = json_to_strv(json_at(report, "violations"));
    g_autofree char *violations = g_strjoinv(",", names);
    g_assert_cmpstr(violations, ==, cells[2]);
    for (int i = 3; paths[i]; i++) {
        g_assert_true(json_is_number(json_at(report, paths[i])));
        g_assert_cmpfloat(json_number_value(json_at(report, paths[i])), ==,
                          g_ascii_strtod(cells[i], NULL));
    }
}

static void test_reference_runs(void) {
    const char *folder = testing_reference("data/runs");
    if (!folder)
        return;
    g_autofree char *path = g_build_filename(folder, "expected.tsv", NULL);
    g_autofree char *table = file_read_text(path, 1 << 20, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(table), "\n", -1);
    g_auto(GStrv) paths = g_strsplit(lines[0], "\t", -1);
    g_assert_cmpuint(g_strv_length(lines), >, 1);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", -1);
        check_reference_run(folder, paths, cells);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/measures/availability", test_availability);
    g_test_add_func("/measures/gaps", test_gaps);
    g_test_add_func("/measures/old-primary-serving", test_old_primary_serving);
    g_test_add_func("/measures/needless-failover", test_needless_failover);
    g_test_add_func("/measures/reads-of-erased-writes", test_reads_of_erased_writes);
    g_test_add_func("/measures/staging-is-no-fault", test_staging_is_no_fault);
    g_test_add_func("/measures/stale-reads", test_stale_reads);
    g_test_add_func("/measures/roles-and-claims", test_roles_and_claims);
    g_test_add_func("/measures/timeline-regression", test_timeline_regression);
    g_test_add_func("/measures/unreplicated-acks", test_unreplicated_acks);
    g_test_add_func("/measures/commit-latency", test_commit_latency);
    g_test_add_func("/measures/reference-runs", test_reference_runs);
    return g_test_run();
}
