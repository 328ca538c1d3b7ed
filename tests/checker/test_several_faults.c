/* Faults at once and in turn, and the lab's own doing among them: each figure and each sentence
 * stays with the fault that it is about. The sample's horizon is 10 s. */
#include "tests/support/sample_clients.h"

#define assert_near(found, truth) g_assert_cmpfloat_with_epsilon(found, truth, 0.3001)

#define KILL_N1 "'traits':['ends'],'whole':true,'nodes':['n1']"

static void fault(Sample *sample, int number, double from, double to, const char *what) {
    g_autofree char *fields = g_strdup_printf("'fault':%d,'ok':true,%s", number, what);
    sample_event(sample, from, "fault_apply", fields);
    sample_event(sample, from, "fault_probe", fields);
    sample_event(sample, to, "fault_heal", fields);
}

static const char *why_no_failover(Sample *sample) {
    return verdict_caveat(sample_verdict(sample), CAVEAT_NO_FAILOVER)->text;
}

static void test_two_losses_are_two_windows(void) {
    for (int second = 1; second <= 2; second++) {
        Sample *sample = sample_new(SAMPLE_OURS);
        fault(sample, 1, 10, 12, KILL_N1);
        fault(sample, 2, 40, 42, KILL_N1);
        sample_clients(sample, 50, {13, 0, .conduct = ACKS, second},
                       {8, 10, .conduct = ACKS_IN_VAIN}, {10, 13, .conduct = REFUSES},
                       {37, 40, .conduct = ACKS_IN_VAIN, second}, {40, 43, .conduct = REFUSES});
        assert_near(sample_verdict(sample)->loss_window_s, 3);
    }
}

static void test_outage_after_all_was_erased(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    fault(sample, 1, 2, 8, KILL_N1);
    sample_clients(sample, 20, {0, 2, .conduct = ACKS_IN_VAIN}, {2, 9, .conduct = REFUSES});
    assert_near(sample_verdict(sample)->downtime.seconds, 9);
}

static void test_own_sql_is_no_outage(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    sample_event(sample, 15, "operation",
                 "'traits':['staging','runs_sql'],'statement':'DELETE FROM pglab.writes'");
    sample_clients(sample, 20, {5, 15.5, .conduct = ACKS_IN_VAIN});
    assert_report(sample_judge(sample), "{'verdict':'inconclusive','outages':[]}");
}

static void test_frozen_clients_hide_no_refusals(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    fault(sample, 1, 5, 30, "'traits':['freezes'],'whole':true,'nodes':['n3']");
    sample_clients(sample, 40, {10, 20, .conduct = REFUSES, .clients = NEW_CLIENTS},
                   {5, 30, .conduct = FROZEN, .nodes = "n3"});
    assert_near(sample_verdict(sample)->downtime.seconds, 10);
}

/* Only the frozen node still has the control store, but its clients can try nothing. */
static void test_frozen_clients_are_no_outage(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    fault(sample, 1, 5, 30, "'traits':['freezes'],'whole':true,'nodes':['n3']");
    fault(sample, 2, 10, 20, "'traits':['parts'],'cuts':[['n1','control'],['n2','control']]");
    sample_clients(sample, 40, {5, 30, .conduct = FROZEN, .nodes = "n3"});
    sample_replace(sample, "run.json", "'nodes':[", "'nodes':[{'name':'control','control':true},");
    assert_report(sample_judge(sample), "{'outages':[]}");
}

static void test_no_room_prolongs_no_outage(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    sample_partition(sample, 5, 8);
    sample_clients(sample, 30, {4, 0, .conduct = NO_ROOM, .clients = NEW_CLIENTS},
                   {5, 8, .conduct = HANGS});
    assert_report(sample_judge(sample), "{'verdict':'holds','downtime.ended_by':'heal'}");
    assert_near(sample_verdict(sample)->downtime.seconds, 3);
}

/* The standbys lag for long, the primary dies, and their link is mended before the failover. */
static void test_an_earlier_faults_heal_ends_nothing(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    fault(sample, 1, 1, 21, "'cuts':[['n1','n2'],['n1','n3']]");
    fault(sample, 2, 20, 40, KILL_N1);
    sample_clients(sample, 50, {20, 0, .conduct = REFUSES}, {28, 0, .conduct = ACKS, 2});
    assert_report(sample_judge(sample), "{'downtime.ended_by':'failover'}");
}

static void test_slow_start_is_no_long_fault(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    fault(sample, 1, 5, 6, KILL_N1);
    sample_clients(sample, 40, {5, 25, .conduct = REFUSES});
    assert_contains(sample_verdict(sample)->summary, "was healed, and for 20.0 s in all");
}

static void test_part_of_a_node_is_not_all_of_it(void) {
    const char *const others[] = {
        "'traits':['ends'],'nodes':['n2','n3']", /* some process, and they answer on */
        "'traits':['parts'],'cuts':[['n1','n2'],['n1','n3'],['n2','n3']]", /* some ports */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        Sample *sample = sample_new(SAMPLE_OURS);
        fault(sample, 1, 5, 8, KILL_N1);
        fault(sample, 2, 5, 8, others[i]);
        sample_clients(sample, 20, {5, 9, .conduct = REFUSES});
        sample_replace(sample, "run.json", "'database':true", "'database':true,'control':true");
        assert_contains(why_no_failover(sample), "the fault lasted 3.0 s");
    }
}

static void test_failover_in_a_stall_is_no_surprise(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_event(sample, 19, "stall", "'node':'n1','seconds':9");
    sample_replace(sample, "run.json", "'seed':7", "'seed':7,'expect':{'failover':false}");
    g_assert_cmpint(sample_verdict(sample)->status, ==, STATUS_INCONCLUSIVE);
}

/* As when Patroni demotes it. */
static void test_clean_exit_is_no_death(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_event(sample, 15, "service_exit", "'node':'n1','service':'postgres','status':0");
    g_assert_null(verdict_caveat(sample_verdict(sample), CAVEAT_SERVICE_DIED));
}

static void test_made_synchronous_on_the_way(void) {
    for (SampleFate fate = ERASED; fate <= KEPT; fate++) {
        Sample *sample = sample_failover(SAMPLE_OURS);
        sample_acks(sample, "a-n1", 10.5, 10.5, 1, 1, fate);
        sample_event(sample, 5, "role", "'node':'n1','role':'primary','sync_names':'n2'");
        sample_event(sample, 11, "role", "'node':'n1','role':'down'");
        const Verdict *verdict = sample_verdict(sample);
        g_assert_null(verdict_caveat(verdict, CAVEAT_NO_LAG));
        g_assert_null(strstr(verdict->summary, "asynchronous"));
    }
}

/* The lab's own questions timed out as well, so the machine may have been too busy. */
static void test_hiccups_of_a_busy_machine(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    sample_partition(sample, 5, 6);
    sample_clients(sample, 40, {10, 12, .conduct = HANGS}, {20, 22, .conduct = HANGS},
                   {30, 32, .conduct = HANGS});
    sample_replace(sample, "run.json", "'seed':7", "'seed':7,'settle_s':5");
    sample_replace(sample, "events.jsonl", "'converged':true", "'converged':false,'why':'slow'");
    assert_report(sample_judge(sample), "{'verdict':'inconclusive'}");
}

/* A pass over all faults for each fault or event would take minutes. */
static void test_very_many(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    const int count = g_test_slow() ? 100000 : 1000;
    for (int i = 0; i < count; i++) {
        double at = 100 + i * 10;
        g_autofree char *refused = g_strdup_printf("'fault':%d,'err':'no'", count + i + 1);
        fault(sample, i + 1, at, at + 5, "'traits':['freezes'],'whole':true,'nodes':['n2','n3']");
        sample_event(sample, at + 5, "stall", "'node':'n2','seconds':5");
        sample_event(sample, at + 6, "operation", refused);
        sample_event(sample, at + 6, "fault_probe", refused);
        sample_acks(sample, "a-n1", at + 1, at + 1, 1, 1, KEPT);
    }
    sample_replace(sample, "run.json", "'synchronous_standby_names':''",
                   "'synchronous_standby_names':'*'");
    const Verdict *verdict = sample_verdict(sample);
    g_assert_cmpint(verdict->unreplicated_acks, ==, count);
    g_assert_null(verdict_doubt(verdict, DOUBT_STALL));
    g_assert_null(verdict_caveat(verdict, CAVEAT_FAULT_UNMEASURED));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/several/two-losses-are-two-windows", test_two_losses_are_two_windows);
    g_test_add_func("/several/outage-after-all-was-erased", test_outage_after_all_was_erased);
    g_test_add_func("/several/own-sql-is-no-outage", test_own_sql_is_no_outage);
    g_test_add_func("/several/frozen-clients-hide-no-refusals",
                    test_frozen_clients_hide_no_refusals);
    g_test_add_func("/several/frozen-clients-are-no-outage", test_frozen_clients_are_no_outage);
    g_test_add_func("/several/no-room-prolongs-no-outage", test_no_room_prolongs_no_outage);
    g_test_add_func("/several/an-earlier-faults-heal-ends-nothing",
                    test_an_earlier_faults_heal_ends_nothing);
    g_test_add_func("/several/slow-start-is-no-long-fault", test_slow_start_is_no_long_fault);
    g_test_add_func("/several/part-of-a-node-is-not-all-of-it",
                    test_part_of_a_node_is_not_all_of_it);
    g_test_add_func("/several/failover-in-a-stall-is-no-surprise",
                    test_failover_in_a_stall_is_no_surprise);
    g_test_add_func("/several/clean-exit-is-no-death", test_clean_exit_is_no_death);
    g_test_add_func("/several/made-synchronous-on-the-way", test_made_synchronous_on_the_way);
    g_test_add_func("/several/hiccups-of-a-busy-machine", test_hiccups_of_a_busy_machine);
    g_test_add_func("/several/very-many", test_very_many);
    return g_test_run();
}
