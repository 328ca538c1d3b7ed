/* What a run says that it did not test, and what it advises. */
#include "checker/invariants.h"
#include "tests/support/sample_clients.h"
#include "workload/workload.h"

#define EVENTS "events.jsonl"

/* Gives the run what today's runner records, and more fields for run.json. */
static Sample *with(Sample *sample, const char *fields) {
    g_autofree char *all = g_strconcat("'seed':7,'settle_s':5", *fields ? "," : "", fields, NULL);
    sample_replace(sample, "run.json", "'seed':7", all);
    return sample;
}

static Sample *synchronous(Sample *sample) {
    sample_replace(sample, "run.json", "standby_names':''", "standby_names':'n2'");
    return sample;
}

static const char *caveat(Sample *sample, CaveatCode code) {
    const Caveat *found = verdict_caveat(sample_verdict(sample), code);
    return found ? found->text : NULL;
}

static const char *advice(Sample *sample) {
    char *text = json_line(json_at(sample_judge(sample), "advice"));
    g_test_queue_free(text);
    return text;
}

static void test_none_in_a_plain_failover(void) {
    assert_report(sample_judge(synchronous(with(sample_failover(SAMPLE_OURS), ""))),
                  "{'caveats':[],'advice':[]}");
}

/* Some nodes are killed at 5 s, and nobody is served until they are back. n2 is synchronous. */
static Sample *stuck(const char *nodes, double until) {
    Sample *sample = sample_new(SAMPLE_OURS);
    g_autofree char *fault =
        g_strdup_printf("'fault':1,'traits':['ends'],'whole':true,'nodes':[%s]", nodes);
    sample_event(sample, 0, "claim", "'primary':'n1','synchronous':['n2']");
    sample_event(sample, 5, "fault_apply", fault);
    sample_event(sample, 5, "fault_probe", "'fault':1,'ok':true");
    sample_event(sample, until, "fault_heal", "'fault':1");
    sample_clients(sample, 30, {5, until + 1, .conduct = REFUSES});
    return sample;
}

static void test_why_no_failover_came(void) {
    const char *remedies = "'remedies':{'candidates':'Set synchronous_node_count: 2'}";
    Sample *zone = synchronous(with(stuck("'n1','n2'", 20), remedies));
    assert_contains(caveat(zone, CAVEAT_NO_FAILOVER), "no synchronous standby was left");
    assert_contains(advice(zone), "synchronous_node_count: 2");
    assert_contains(caveat(stuck("'n1','n2','n3'", 20), CAVEAT_NO_FAILOVER), "no standby was left");
    assert_contains(caveat(stuck("'n3'", 20), CAVEAT_NO_FAILOVER), "no fault struck the primary");

    Sample *brief = with(stuck("'n1'", 8), remedies);
    assert_contains(caveat(brief, CAVEAT_NO_FAILOVER), "the fault lasted 3.0 s");
    g_assert_cmpstr(advice(brief), ==, "[]");

    Sample *storeless = stuck("'n1','control'", 20);
    sample_replace(storeless, "run.json", "'nodes':[",
                   "'nodes':[{'name':'control','control':true},");
    assert_contains(caveat(storeless, CAVEAT_NO_FAILOVER), "could reach the control store");

    Sample *paused = with(stuck("'n1'", 20), "'never_fails_over':'Patroni is paused',"
                                             "'remedies':{'failover':'Set pause: false'}");
    assert_contains(caveat(paused, CAVEAT_NO_FAILOVER), "Patroni is paused");
    assert_contains(advice(paused), "Set pause: false. ");
}

static void test_failover_that_needed_the_heal(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    sample_partition(sample, 5, 20);
    sample_clients(sample, 30, {5, 0, .conduct = HANGS}, {23, 0, .conduct = ACKS, 2});
    assert_contains(caveat(sample, CAVEAT_NO_FAILOVER), "while the fault lasted");
    g_assert_false(verdict_failed_over(sample_verdict(sample)));
}

static void test_no_lag(void) {
    assert_contains(caveat(sample_failover(SAMPLE_OURS), CAVEAT_NO_LAG), "asynchronous");
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "a-n1", 11, 11, 1, 1, ERASED);
    g_assert_null(caveat(sample, CAVEAT_NO_LAG));
}

static void test_erased_reads(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_write(sample, "c-n1", 12, ERASED, "'result':'ok_warning','server':'10.0.0.1'");
    sample_record(sample, "r-n1", 13, "'op':'read','result':'ok','observed':{'c-n1':1}");
    assert_contains(caveat(sample, CAVEAT_ERASED_READS), "1 query read commits");
}

static void test_from_events(void) {
    static const struct {
        const char *event, *fields;
        CaveatCode code;
        const char *words;
    } cases[] = {
        {"wait_missed", "'until':'rewind','waited_s':60", CAVEAT_WAIT_MISSED, "60 s for 'rewind'"},
        {"operation", "'kind':'switchover','err':'n3 lags'", CAVEAT_OPERATION_REFUSED, "n3 lags"},
        {"fault_probe", "'fault':1,'ok':null,'detail':'too rare'", CAVEAT_FAULT_UNMEASURED,
         "too rare"},
        {"service_exit", "'node':'n2','service':'patroni','status':1", CAVEAT_SERVICE_DIED,
         "patroni on n2 ended by itself"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_null(caveat(sample_failover(SAMPLE_OURS), cases[i].code));
        Sample *sample = sample_failover(SAMPLE_OURS);
        sample_event(sample, 15, cases[i].event, cases[i].fields);
        assert_contains(caveat(sample, cases[i].code), cases[i].words);
        assert_report(sample_judge(sample), "{'verdict':'holds'}");
    }
    assert_contains(caveat(sample_failover(SAMPLE_OURS), CAVEAT_ENDED_EARLY), "earlier release");
}

static void test_differences(void) {
    g_assert_null(json_at(sample_judge(sample_failover(SAMPLE_OURS)), "differences"));
    assert_report(sample_judge(with(sample_failover(SAMPLE_OURS), "'users_cluster':true")),
                  "{'differences':[]}");
    Sample *sample = with(sample_failover(SAMPLE_OURS),
                          "'users_cluster':true,'differences':[{'key':'log'},"
                          "{'key':'watchdog.mode','yours':'required','may_change_verdict':true}]");
    assert_report(sample_judge(sample), "{'differences':[{'key':'watchdog.mode'},{'key':'log'}]}");
    assert_contains(caveat(sample, CAVEAT_DIFFERENCES), "verdict: watchdog.mode.");
}

static Sample *with_sql(const char *statement, SampleFate early_rows, SampleFate last_rows) {
    Sample *sample = sample_new(SAMPLE_OURS);
    g_autofree char *fields =
        g_strdup_printf("'kind':'sql','traits':['staging','runs_sql'],'statement':'%s'", statement);
    sample_acks(sample, "a-n1", 0, 1, 1, 1, early_rows);
    sample_acks(sample, "a-n1", 2, 10, 1, 1, KEPT);
    sample_acks(sample, "a-n1", 11, 12, 1, 1, last_rows);
    sample_acks(sample, "a-n1", 20, 40, 2, 2, KEPT);
    sample_event(sample, 5, "operation", fields);
    sample_partition(sample, 10, 30);
    return sample;
}

static void test_the_scenarios_own_sql(void) {
    const char *own = "{'verdict':'inconclusive','doubts':[{'code':'own_doing'}],'advice':[],"
                      "'loss_window_s':null}";
    assert_report(sample_judge(with_sql("DELETE FROM pglab.writes", ERASED, KEPT)), own);
    assert_report(sample_judge(with_sql("CALL tidy_up()", ERASED, KEPT)), own);
    assert_report(sample_judge(with_sql("CHECKPOINT", KEPT, ERASED)),
                  "{'violations':['durability']}");
    g_assert_nonnull(caveat(with_sql("TABLE pglab.writes", KEPT, KEPT), CAVEAT_TABLE_TOUCHED));
}

static Sample *split_brain(const char *remedies) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "a-n1", 10.5, 25, 1, 1, ERASED);
    return with(sample, remedies);
}

static void test_advice_is_the_stacks_own(void) {
    const char *text = advice(split_brain("'remedies':{'synchronous':'Set synchronous_mode: "
                                          "true','fencing':'Set watchdog.mode: x.'}"));
    assert_contains(text, "Set synchronous_mode: true. Writes then wait");
    assert_contains(text, "Set watchdog.mode: x. The old");

    /* The user has a watchdog. */
    text = advice(split_brain("'remedies':{'synchronous':'Set synchronous_mode: true'}"));
    g_assert_null(strstr(text, "watchdog"));
    g_assert_null(strstr(text, "ence"));
}

static void test_only_a_former_primary_is_called_one(void) {
    for (int node = 1; node <= 3; node += 2) {
        Sample *sample =
            with(sample_failover(SAMPLE_OURS), "'remedies':{'rejoin':'Set rewind: on'}");
        g_autofree char *file = g_strdup_printf("final/n%d.txt", node);
        sample_replace(sample, file, "b-n2-41\n", "a-n1-22\n");
        assert_contains(advice(sample), node == 1 ? "Set rewind: on. A former primary, as n1"
                                                  : "[\"n3 did not rejoin");
    }
}

static void test_one_timeline_twice(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_event(sample, 15, "role", "'node':'n1','role':'primary','timeline':2");
    sample_event(sample, 19, "role", "'node':'n2','role':'primary','timeline':2");
    with(sample, "'remedies':{'rejoin':'Set rewind: on'}");
    sample_replace(sample, "final/n1.txt", "b-n2-41\n", "a-n1-22\n");
    assert_contains(advice(sample), "[\"n1 and then n2 were promoted to timeline 2");
}

static void test_every_workload_has_its_checker(void) {
    for (const Workload *const *workload = workload_table; *workload; workload++)
        g_assert_true(invariants_cover((*workload)->name));
    assert_report(
        sample_judge(with(sample_failover(SAMPLE_OURS), "'workload':{'name':'later'}")),
        "{'verdict':'inconclusive','summary':'this release cannot judge the workload later'}");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/caveats/none-in-a-plain-failover", test_none_in_a_plain_failover);
    g_test_add_func("/caveats/why-no-failover-came", test_why_no_failover_came);
    g_test_add_func("/caveats/failover-that-needed-the-heal", test_failover_that_needed_the_heal);
    g_test_add_func("/caveats/no-lag", test_no_lag);
    g_test_add_func("/caveats/erased-reads", test_erased_reads);
    g_test_add_func("/caveats/from-events", test_from_events);
    g_test_add_func("/caveats/differences", test_differences);
    g_test_add_func("/caveats/the-scenarios-own-sql", test_the_scenarios_own_sql);
    g_test_add_func("/caveats/advice-is-the-stacks-own", test_advice_is_the_stacks_own);
    g_test_add_func("/caveats/only-a-former-primary-is-called-one",
                    test_only_a_former_primary_is_called_one);
    g_test_add_func("/caveats/every-workload-has-its-checker", test_every_workload_has_its_checker);
    g_test_add_func("/caveats/one-timeline-twice", test_one_timeline_twice);
    return g_test_run();
}
