/* The three answers: what was lost, whether there were two primaries, and for how long the clients
 * were down. And `recovery`, which rests on the last. The sample's horizon is 10 s. */
#include <math.h>

#include "report/run.h"
#include "tests/support/sample_clients.h"

#define EVENTS "events.jsonl"

#define assert_near(found, truth) g_assert_cmpfloat_with_epsilon(found, truth, 0.3001)

static void assert_down(Sample *sample, double seconds, EndedBy ended_by, Connections connections) {
    const Outage *down = &sample_verdict(sample)->downtime;
    assert_near(down->seconds, seconds);
    g_assert_cmpstr(ended_by_names[down->ended_by], ==, ended_by_names[ended_by]);
    g_assert_cmpint(down->connections, ==, connections);
}

static void wait_ran_out(Sample *sample, const char *whole) {
    g_autofree char *fields =
        g_strconcat("'converged':false,'why':'no luck','whole':", whole, NULL);
    sample_replace(sample, EVENTS, "'converged':true", fields);
}

static Sample *cut(double from, double to) {
    Sample *sample = sample_new(SAMPLE_OURS);
    sample_partition(sample, from, to);
    return sample;
}

static void test_no_outage(void) {
    Sample *sample = cut(5, 10);
    sample_clients(sample, 20, {5, 5.7, .conduct = REFUSES});
    assert_report(sample_judge(sample),
                  "{'verdict':'holds','downtime':{'seconds':0,'ended_by':'none'},'outages':[],"
                  "'loss_window_s':0,'two_primaries_s':0}");
}

static void test_erased_writes_are_no_uptime(void) {
    Sample *sample = cut(5, 40);
    sample_clients(sample, 50, {5, 32, .conduct = HANGS},
                   {5, 18, .conduct = ACKS_IN_VAIN, .nodes = "n1"}, {32, 0, .conduct = ACKS, 2},
                   {18, 40, .conduct = REFUSES, .nodes = "n1"});
    assert_down(sample, 27, ENDED_BY_FAILOVER, ON_ALL_CONNECTIONS);
    assert_near(sample_verdict(sample)->loss_window_s, 13);
    assert_near(sample_verdict(sample)->availability.any.longest_gap_s, 14);
}

static void test_failover_after_the_heal(void) {
    Sample *sample = cut(5, 25);
    sample_clients(sample, 40, {5, 27, .conduct = HANGS}, {27, 0, .server = 2});
    assert_contains(sample_verdict(sample)->summary, "; no failover came while it lasted");
}

/* The old primary's own clients write on, and keep their writes, but nobody else can. */
static void test_only_the_clusters_side_counts(void) {
    Sample *sample = cut(5, 25);
    sample_clients(sample, 35, {5, 25, .conduct = HANGS, .nodes = "n2 n3"});
    assert_down(sample, 20, ENDED_BY_HEAL, ON_ALL_CONNECTIONS);
    assert_report(sample_judge(sample), "{'availability.any.outage_s':0,'verdict':'holds'}");
    assert_contains(sample_verdict(sample)->summary, "down until the fault was healed");
    assert_contains(sample_verdict(sample)->summary, "no failover came");

    /* The control store is with n1, so that is where the cluster is. */
    sample_replace(sample, "run.json", "'10.0.0.1',", "'10.0.0.1','control':true,");
    assert_report(sample_judge(sample), "{'downtime.ended_by':'none'}");
}

static void test_open_sessions_do_not_hide_refusals(void) {
    Sample *sample = cut(5, 6);
    sample_clients(sample, 40, {8, 27, .conduct = REFUSES, .clients = NEW_CLIENTS},
                   {26, 27, .conduct = REFUSES});
    assert_down(sample, 19, ENDED_BY_ITSELF, ON_NEW_CONNECTIONS);
    assert_report(sample_judge(sample),
                  "{'downtime.error':'Connection refused','verdict':'holds'}");
}

static void test_new_connections_do_not_hide_stuck_sessions(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    sample_event(sample, 5, "node_pause", "'fault':1,'nodes':['n1']");
    sample_event(sample, 30, "node_resume", "'fault':1");
    sample_clients(sample, 40, {15, 0, .conduct = ACKS, 2},
                   {15, 30, .conduct = ACKS_IN_VAIN, .clients = OPEN_CLIENTS});
    assert_down(sample, 15, ENDED_BY_HEAL, ON_OPEN_CONNECTIONS);

    /* New connections were refused for much of that time, and then served: two outages. */
    sample = cut(5, 30);
    sample_clients(sample, 40, {10, 22, .conduct = REFUSES}, {22, 0, .conduct = ACKS, 2},
                   {12, 30, .conduct = ACKS_IN_VAIN, .clients = OPEN_CLIENTS});
    assert_report(sample_judge(sample),
                  "{'downtime':{'connections':'open','failed_percent':null},'outages':[{},{}]}");
}

static void test_mostly_failing(void) {
    Sample *sample = cut(2, 3);
    sample_clients(sample, 60, {10, 50, .conduct = DISK_FULL, .but = 0.2});
    const Verdict *verdict = sample_verdict(sample);
    /* A few lucky writes at either end cannot be told from service. */
    g_assert_cmpfloat_with_epsilon(verdict->downtime.seconds, 40, 1);
    g_assert_cmpfloat_with_epsilon(verdict->downtime.failed_percent, 80, 4);
    assert_contains(verdict->summary, "most writes failed for");
    assert_report(
        sample_judge(sample),
        "{'downtime.error':'No space left on device (53100)','write_gaps':[],"
        "'errors':[{'sqlstate':'53100','message':'No space left on device','first_s':8}]}");

    sample = cut(2, 3);
    sample_clients(sample, 60, {10, 50, .conduct = DISK_FULL, .but = 0.8});
    assert_report(sample_judge(sample), "{'downtime.ended_by':'none'}");

    sample = cut(2, 3);
    sample_clients(sample, 30, {10, 15, .conduct = DISK_FULL, .but = 0.2});
    g_assert_cmpfloat_with_epsilon(sample_verdict(sample)->downtime.failed_percent, 80, 8);

    /* A smart shutdown: open sessions last a little longer, which makes no write a lucky one. */
    sample = cut(2, 3);
    sample_clients(sample, 30, {10, 15, .conduct = REFUSES},
                   {10, 11.5, .conduct = ACKS, .clients = OPEN_CLIENTS});
    assert_down(sample, 5, ENDED_BY_ITSELF, ON_ALL_CONNECTIONS);
    assert_report(sample_judge(sample), "{'downtime.failed_percent':null}");

    /* Real service between two outages keeps them apart. */
    sample = cut(2, 3);
    sample_clients(sample, 30, {10, 21, .conduct = DISK_FULL}, {14, 15.5, .conduct = ACKS});
    assert_down(sample, 5.5, ENDED_BY_ITSELF, ON_ALL_CONNECTIONS);

    /* Two nodes' clients fail, and the third's are served. */
    sample = cut(2, 3);
    sample_clients(sample, 30, {10, 20, .conduct = DISK_FULL, .nodes = "n2 n3"});
    assert_report(sample_judge(sample), "{'downtime.ended_by':'none'}");
}

static void test_what_ended_it(void) {
    static const struct {
        double healed, back;
        int server;
        EndedBy ended_by;
    } cases[] = {
        {30, 15, 2, ENDED_BY_FAILOVER}, {30, 15, 1, ENDED_BY_ITSELF},  {30, 31, 1, ENDED_BY_HEAL},
        {30, 33, 2, ENDED_BY_HEAL},     {7, 12, 2, ENDED_BY_FAILOVER}, {7, 12, 1, ENDED_BY_HEAL},
        {30, 99, 1, ENDED_BY_NEVER},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Sample *sample = cut(5, cases[i].healed);
        sample_clients(sample, 50, {5, 0, .conduct = REFUSES},
                       {cases[i].back, 0, .conduct = ACKS, cases[i].server});
        assert_down(sample, MIN(cases[i].back, 50) - 5, cases[i].ended_by, ON_ALL_CONNECTIONS);
    }
}

static void test_the_labs_own_doing(void) {
    Sample *sample = cut(10, 11);
    sample_clients(sample, 30, {2, 6, .conduct = HANGS}, {20, 22.5, .conduct = HANGS});
    sample_event(sample, 22.4, "stall", "'node':'n2','seconds':2.3");
    assert_report(sample_judge(sample), "{'verdict':'holds','outages':[]}");

    sample = cut(10, 11);
    sample_clients(sample, 30, {1, 0, .conduct = NO_ROOM, .clients = NEW_CLIENTS},
                   {10, 10.8, .conduct = HANGS});
    assert_report(sample_judge(sample), "{'verdict':'holds','outages':[]}");
    assert_contains(verdict_caveat(sample_verdict(sample), CAVEAT_CONNECTIONS_REFUSED)->text,
                    "connections were refused");

    /* A server that hangs fills up, and that is no recovery. */
    sample = cut(10, 30);
    sample_clients(sample, 50, {10, 30, .conduct = HANGS},
                   {12, 30, .conduct = NO_ROOM, .clients = NEW_CLIENTS});
    g_assert_cmpuint(sample_verdict(sample)->outages->len, ==, 1);

    sample = cut(10, 11);
    sample_clients(sample, 60, {10, 0, .conduct = NO_ROOM});
    wait_ran_out(sample, "true");
    assert_report(sample_judge(sample),
                  "{'verdict':'inconclusive','doubts':[{'code':'own_doing'}]}");
}

static void test_recovery_needs_new_and_lasting_writes(void) {
    /* The heal lets through the reply to a write that was called before it. */
    Sample *sample = cut(10, 30);
    sample_clients(sample, 90, {10, 0, .conduct = REFUSES});
    sample_write(sample, "a-n1", 11, KEPT, "'result':'info','ms':1000");
    sample_record(sample, "a-n1", 31,
                  "'op':'write','seq':1,'result':'late_ok','server':'10.0.0.1','timeline':1");
    wait_ran_out(sample, "true");
    assert_report(sample_judge(sample),
                  "{'violations':['recovery'],'first_ack_after_heal_s':null}");

    sample = cut(10, 30);
    sample_clients(sample, 90, {10, 0, .conduct = REFUSES}, {31, 32, .conduct = ACKS_IN_VAIN});
    wait_ran_out(sample, "true");
    assert_report(sample_judge(sample), "{'violations':['durability','recovery']}");
}

static void test_late_ack_is_told_as_late(void) {
    Sample *sample = cut(10, 30);
    sample_clients(sample, 90, {10, 0, .conduct = REFUSES});
    sample_record(sample, "a-n1", 12, "'op':'write','seq':1,'result':'info','ms':1000");
    sample_record(
        sample, "a-n1", 31,
        "'op':'write','seq':1,'result':'late_ok','server':'10.0.0.1','timeline':1,'ms':20000");
    wait_ran_out(sample, "true");
    assert_report(sample_judge(sample), "{'evidence.durability.where':'sent to n1 from +1.0 s to "
                                        "+1.0 s, and acked as late as +21.0 s'}");
}

static void test_recovery_needs_writes_to_go_on(void) {
    for (WhichClients clients = ALL_CLIENTS; clients <= NEW_CLIENTS; clients++) {
        Sample *sample = cut(10, 12);
        sample_clients(sample, 90, {16, 0, .conduct = DISK_FULL, .clients = clients});
        wait_ran_out(sample, "true");
        assert_report(sample_judge(sample),
                      "{'violations':['recovery'],'downtime.ended_by':'never',"
                      "'evidence.recovery.where':'No space left on device (53100)'}");
    }
    Sample *sample = cut(10, 12);
    sample_clients(sample, 41, {20, 23, .conduct = REFUSES}, {26, 29, .conduct = REFUSES},
                   {32, 35, .conduct = REFUSES}, {39, 0, .conduct = REFUSES});
    wait_ran_out(sample, "true");
    assert_contains(sample_verdict(sample)->summary, "writes failed again 4 times");

    /* The clients were stopped too early to tell a demotion from the end of all service. */
    sample = cut(10, 12);
    sample_clients(sample, 20, {15, 0, .conduct = REFUSES});
    assert_report(sample_judge(sample),
                  "{'verdict':'inconclusive','doubts':[{'code':'unsettled'}]}");
}

/* The first release stopped the clients at the first ack, whichever kind of client got it. */
static void test_stopped_at_the_first_ack(void) {
    for (WhichClients late = OPEN_CLIENTS; late <= NEW_CLIENTS; late++) {
        Sample *sample = cut(10, 20);
        sample_clients(sample, 20.5, {10, 20, .conduct = REFUSES},
                       {10, 0, .conduct = REFUSES, .clients = late});
        assert_report(sample_judge(sample), "{'verdict':'holds'}");
        assert_down(sample, 10, ENDED_BY_HEAL, ON_ALL_CONNECTIONS);
    }
}

static void test_a_wait_that_ran_out_is_no_pass(void) {
    const char *const cases[][2] = {
        {"false", "{'violations':['convergence'],'invariants.recovery':'holds',"
                  "'summary':'the cluster did not become whole: no luck'}"},
        {"true", "{'verdict':'inconclusive','invariants.recovery':'inconclusive'}"},
        /* The first release did not say which it was, unless no write had come. */
        {"null", "{'violations':['convergence']}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Sample *sample = cut(10, 12);
        sample_clients(sample, 30, {10, 12, .conduct = REFUSES});
        wait_ran_out(sample, cases[i][0]);
        assert_report(sample_judge(sample), cases[i][1]);
    }
}

static void test_demotion_after_the_clients_stopped(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_replace(sample, EVENTS, "'role':'primary','timeline':2,'final':true",
                   "'role':'standby'");
    sample_event(sample, 102, "final_dump_failed", "'err':'no instance answered as a primary'");
    assert_report(sample_judge(sample), "{'verdict':'inconclusive','violations':[]}");
    wait_ran_out(sample, "false");
    assert_report(sample_judge(sample),
                  "{'summary':'the cluster did not become whole: there is no primary'}");
}

static void test_two_primaries_that_no_client_saw(void) {
    Sample *sample = cut(5, 40);
    sample_clients(sample, 50, {42, 0, .conduct = ACKS, 2});
    sample_event(sample, 0, "role", "'node':'n1','role':'primary','timeline':1");
    sample_event(sample, 0, "role", "'node':'n2','role':'standby'");
    sample_event(sample, 15, "role", "'node':'n2','role':'primary','timeline':2");
    sample_event(sample, 44, "role",
                 "'node':'n1','role':'down','last_answer':'2026-01-01T00:00:42Z'");
    assert_report(sample_judge(sample),
                  "{'verdict':'holds','two_primaries_s':27,'dual_ack_seconds':0,"
                  "'silent_promotions':[],"
                  "'failovers':[{'promoted_s':10,'at_s':37}],'two_primaries':[{'start_s':10}]}");
    g_assert_nonnull(verdict_caveat(sample_verdict(sample), CAVEAT_TWO_PRIMARIES));

    /* A frozen node answers nobody, and its agent cannot say so. */
    sample_replace(sample, EVENTS, "partition_apply", "node_pause");
    sample_replace(sample, EVENTS, "'kind':'partition'", "'kind':'pause'");
    assert_report(sample_judge(sample), "{'two_primaries_s':2}");
}

static void test_promotion_without_writes(void) {
    Sample *sample = cut(5, 40);
    sample_clients(sample, 50, {5, 0, .conduct = HANGS});
    sample_event(sample, 0, "role", "'node':'n1','role':'primary','timeline':1");
    sample_event(sample, 0, "role", "'node':'n2','role':'standby'");
    /* The primary that comes back by way of recovery is no other. */
    sample_event(sample, 8, "role", "'node':'n1','role':'standby'");
    sample_event(sample, 9, "role", "'node':'n1','role':'primary','timeline':2");
    sample_event(sample, 15, "role", "'node':'n2','role':'primary','timeline':3");
    assert_report(sample_judge(sample),
                  "{'failovers':[],'silent_promotions':[{'node':'n2','promoted_s':10}]}");
    assert_contains(verdict_caveat(sample_verdict(sample), CAVEAT_NO_FAILOVER)->text,
                    "A standby was promoted");
    g_autofree char *text = report_text(sample_verdict(sample), STATUS_INCONCLUSIVE, FALSE);
    assert_contains(text, "n2 was promoted at +10.0 s, and acknowledged no write");
}

static void test_held_up_reply_prolongs_nothing(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_write(sample, "c-n2", 31, ERASED,
                 "'result':'ok','server':'10.0.0.1','timeline':1,'ms':21000");
    assert_report(sample_judge(sample), "{'old_primary_last_ack_s':0,'loss_window_s':0.1}");
}

static void test_replaced_pod_is_no_failover(void) {
    Sample *sample = cut(10, 11);
    sample_acks(sample, "a-n1", 0, 10, 1, 1, KEPT);
    sample_acks(sample, "a-n1", 15, 20, 9, 1, KEPT);
    sample_event(sample, 15, "role", "'node':'n1','role':'primary','server':'10.0.0.9'");
    assert_report(sample_judge(sample), "{'failovers':[],'takeover_s':null}");
}

/* Whenever an outage begins and ends, and whoever it hits, its length is right within 0.3 s. */
static void test_random_outages(void) {
    for (guint32 seed = 0; seed < 150; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        double from = g_rand_double_range(random, 3, 6);
        double to = from + g_rand_double_range(random, 2, 8);
        Conduct conduct = g_rand_int_range(random, ACKS_IN_VAIN, DISK_FULL + 1);
        WhichClients clients = g_rand_int_range(random, ALL_CLIENTS, NEW_CLIENTS + 1);
        g_test_message("seed %u: %d for %d, %.3f to %.3f", seed, conduct, clients, from, to);
        Sample *sample = cut(1, 2);
        sample_clients(sample, 17, {from, to, conduct, .clients = clients});
        const Verdict *verdict = sample_verdict(sample);
        assert_near(verdict->downtime.seconds, to - from);
        assert_near(verdict->downtime.start_s, from - 1);
        g_assert_cmpint(verdict->downtime.connections, ==, (Connections)clients);
        g_assert_cmpuint(verdict->outages->len, ==, 1);
        g_assert_cmpint(verdict->invariants[INVARIANT_RECOVERY].ruling, ==, RULING_HOLDS);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/downtime/failover-after-the-heal", test_failover_after_the_heal);
    g_test_add_func("/downtime/no-outage", test_no_outage);
    g_test_add_func("/downtime/erased-writes-are-no-uptime", test_erased_writes_are_no_uptime);
    g_test_add_func("/downtime/only-the-clusters-side-counts", test_only_the_clusters_side_counts);
    g_test_add_func("/downtime/open-sessions-do-not-hide-refusals",
                    test_open_sessions_do_not_hide_refusals);
    g_test_add_func("/downtime/new-connections-do-not-hide-stuck-sessions",
                    test_new_connections_do_not_hide_stuck_sessions);
    g_test_add_func("/downtime/mostly-failing", test_mostly_failing);
    g_test_add_func("/downtime/what-ended-it", test_what_ended_it);
    g_test_add_func("/downtime/the-labs-own-doing", test_the_labs_own_doing);
    g_test_add_func("/downtime/recovery-needs-new-and-lasting-writes",
                    test_recovery_needs_new_and_lasting_writes);
    g_test_add_func("/downtime/recovery-needs-writes-to-go-on",
                    test_recovery_needs_writes_to_go_on);
    g_test_add_func("/downtime/stopped-at-the-first-ack", test_stopped_at_the_first_ack);
    g_test_add_func("/downtime/a-wait-that-ran-out-is-no-pass",
                    test_a_wait_that_ran_out_is_no_pass);
    g_test_add_func("/downtime/demotion-after-the-clients-stopped",
                    test_demotion_after_the_clients_stopped);
    g_test_add_func("/downtime/two-primaries-that-no-client-saw",
                    test_two_primaries_that_no_client_saw);
    g_test_add_func("/downtime/held-up-reply-prolongs-nothing",
                    test_held_up_reply_prolongs_nothing);
    g_test_add_func("/downtime/promotion-without-writes", test_promotion_without_writes);
    g_test_add_func("/downtime/replaced-pod-is-no-failover", test_replaced_pod_is_no_failover);
    g_test_add_func("/downtime/random-outages", test_random_outages);
    g_test_add_func("/downtime/late-ack", test_late_ack_is_told_as_late);
    return g_test_run();
}
