/* What the checker claims, and will not claim, of a cluster that was only watched through URLs. */
#include "tests/support/sample_run.h"

#define AT(seconds) "'2026-01-01T00:00:" #seconds "Z'"

/* Postmasters that started long before the sample did, and two that started 25 s into it. */
#define A "10.0.0.1@1000"
#define B "10.0.0.2@2000"
#define LATE "@1767225625000000"

static void acks(Sample *sample, const char *client, double from, double to, const char *server,
                 int timeline, SampleFate fate) {
    g_autofree char *fields =
        g_strdup_printf("'result':'ok','server':'%s','timeline':%d,'ms':2", server, timeline);
    for (int i = 0; from + i * 0.5 <= to; i++)
        sample_write(sample, client, from + i * 0.5, fate, fields);
}

/* One server acks until 20 s, those from 15 s on with `fate`, and another from 30 s to the end. */
static Sample *handover(const char *first, int timeline, SampleFate fate, const char *second,
                        int next) {
    Sample *sample = sample_new(SAMPLE_OURS);
    acks(sample, "probe-watch", 0, 14.5, first, timeline, KEPT);
    acks(sample, "probe-watch", 15, 20, first, timeline, fate);
    acks(sample, "probe-watch", 30, 100, second, next, KEPT);
    return sample;
}

static void role(Sample *sample, double time, const char *node, const char *fields) {
    g_autofree char *all = g_strdup_printf("'node':'%s',%s", node, fields);
    sample_event(sample, time, "role", all);
}

/* `node` NULL is the route, whose dump is the final state. A timeline of -1 is a standby's. */
static void dump(Sample *sample, const char *node, const char *server, int timeline) {
    g_autofree char *whose = node ? g_strdup_printf("'node':'%s'", node) : g_strdup("'final':true");
    g_autofree char *fields =
        g_strdup_printf("%s,'server':'%s','role':'%s','timeline':%d,'rows':ALL", whose, server,
                        timeline < 0 ? "standby" : "primary", MAX(timeline, 0));
    sample_event(sample, 102.5, "dump", fields);
}

static void finish(Sample *sample, gboolean has_instances) {
    sample_drop_lines(sample, "events.jsonl", "00:01:42.000000");
    g_autofree char *path = g_build_filename(sample_dir(sample), "final_ids.txt", NULL);
    g_autofree char *text = file_read_text(path, 1 << 20, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *rows = g_strdup_printf("%u", g_strv_length(lines) - 1);
    sample_replace(sample, "events.jsonl", "ALL", rows);
    g_autofree char *run = g_strdup_printf(
        "{'format':1,'site':'outside','horizon_s':60,'settle_s':5,'nodes':[%s]}",
        has_instances ? "{'name':'n1','database':true},{'name':'n2','database':true}" : "");
    testing_file(sample_dir(sample), "run.json", g_strdelimit(run, "'", '"'));
}

static Sample *through_one_url(Sample *sample, const char *final, int timeline) {
    dump(sample, NULL, final, timeline);
    finish(sample, FALSE);
    return sample;
}

static gboolean has_caveat(Sample *sample, CaveatCode code) {
    return verdict_caveat(sample_verdict(sample), code) != NULL;
}

static void test_failover(void) {
    Sample *sample = through_one_url(handover(A, 1, KEPT, B, 2), B, 2);
    assert_report(
        sample_judge(sample),
        "{'verdict':'holds','loss_window_s':0,'two_primaries_s':null,'takeover_s':null,"
        "'downtime':{'seconds':10,'ended_by':'failover'},'failovers':[{'needless':false}],"
        "'invariants':{'durability':'holds','recovery':'holds',"
        "'single_acker':'not_applicable','convergence':'not_applicable'}}");
    g_assert_true(has_caveat(sample, CAVEAT_ONE_URL));
    g_assert_false(has_caveat(sample, CAVEAT_NO_FAILOVER));

    sample = through_one_url(handover(A, 1, ERASED, B, 2), B, 2);
    assert_report(
        sample_judge(sample),
        "{'verdict':'violated','lost_clean_acks':11,'loss_window_s':5,'downtime.seconds':15.5}");
}

static void test_nothing_happened(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    acks(sample, "probe-watch", 0, 100, A, 1, KEPT);
    sample_event(sample, 50, "stall", "'seconds':4");
    assert_report(sample_judge(through_one_url(sample, A, 1)),
                  "{'verdict':'holds','invariants.recovery':'not_applicable'}");
    g_assert_true(has_caveat(sample, CAVEAT_NO_FAILOVER));
    g_assert_true(has_caveat(sample, CAVEAT_STALLED));
}

static void test_who_is_who(void) {
    static const struct {
        const char *first, *second;
        int timeline, next;
        const char *expected;
    } cases[] = {
        /* Behind a floating address. */
        {A, "10.0.0.1@2000", 1, 2, "{'downtime.ended_by':'failover'}"},
        /* A restart, in place and as a pod with a new address. */
        {A, "10.0.0.1" LATE, 1, 1, "{'downtime.ended_by':'itself','failovers':[]}"},
        {A, "10.0.0.9" LATE, 1, 1, "{'downtime.ended_by':'itself','failovers':[]}"},
        {A, "10.0.0.9" LATE, 1, 2, "{'downtime.ended_by':'failover'}"},
        {A, B, 0, 0, "{'downtime.ended_by':'failover','verdict':'holds'}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Sample *sample =
            handover(cases[i].first, cases[i].timeline, KEPT, cases[i].second, cases[i].next);
        assert_report(sample_judge(through_one_url(sample, cases[i].second, cases[i].next)),
                      cases[i].expected);
    }
}

static json_t *side_by_side(const char *other, int timeline) {
    Sample *sample = sample_new(SAMPLE_OURS);
    acks(sample, "probe-watch", 0, 60, A, timeline, KEPT);
    acks(sample, "second-watch", 50, 100, other, timeline, KEPT);
    return sample_judge(through_one_url(sample, other, timeline));
}

static void test_two_ackers(void) {
    for (int timeline = 0; timeline <= 1; timeline++) {
        assert_report(side_by_side("::1@1000", timeline), "{'verdict':'holds','failovers':[]}");
        assert_report(side_by_side("10.0.0.1@2000", timeline),
                      "{'invariants':{'single_acker':'violated','durability':'inconclusive'},'dual_"
                      "ack_seconds':10}");
    }
}

/* Each of these final states lacks acknowledged writes, and proves nothing by that. */
static void test_no_proof_of_loss(void) {
    const char *open = "{'verdict':'inconclusive','lost_clean_acks':0,'loss_window_s':null}";
    assert_report(sample_judge(through_one_url(handover(A, 1, ERASED, B, 2), A, 1)), open);
    assert_report(sample_judge(through_one_url(handover(A, 0, ERASED, B, 0), A, 0)), open);
    assert_report(sample_judge(through_one_url(handover(A, 1, ERASED, B, 2), "10.0.0.3@3000", 2)),
                  open);

    Sample *sample = handover(A, 1, ERASED, A, 1);
    sample_event(sample, 21, "table_missing", "'role':'primary','server':'" A "','timeline':1");
    assert_report(sample_judge(through_one_url(sample, A, 1)), open);

    sample = handover(A, 1, ERASED, B, 2);
    sample_event(sample, 29, "table_missing", "'role':'primary','server':'" B "','timeline':2");
    assert_report(sample_judge(through_one_url(sample, B, 2)),
                  "{'verdict':'violated','lost_clean_acks':11}");
    g_assert_true(has_caveat(sample, CAVEAT_TABLE_ERASED));
}

/* After their last record, the clients only waited. */
static void test_ended_while_commits_hung(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    acks(sample, "probe-watch", 0, 20, A, 1, KEPT);
    sample_write(sample, "probe-watch", 21.2, ERASED,
                 "'result':'info','ms':1000,'err':'no answer in time'");
    assert_report(sample_judge(through_one_url(sample, A, 1)),
                  "{'verdict':'inconclusive','downtime':{'seconds':80,'ended_by':'never'},"
                  "'invariants':{'durability':'holds','recovery':'inconclusive'}}");
}

static void test_full_server_is_down(void) {
    Sample *sample = sample_new(SAMPLE_OURS);
    acks(sample, "probe-watch", 0, 100, A, 1, KEPT);
    acks(sample, "probe-fresh-watch", 0, 20, A, 1, KEPT);
    for (int time = 41; time < 80; time++)
        sample_record(sample, "probe-fresh-watch", time / 2.0,
                      "'op':'connect','result':'fail','err':'sorry, too many clients already'");
    acks(sample, "probe-fresh-watch", 40, 100, A, 1, KEPT);
    assert_report(sample_judge(through_one_url(sample, A, 1)),
                  "{'downtime':{'connections':'new','ended_by':'itself'}}");
    g_assert_false(has_caveat(sample, CAVEAT_CONNECTIONS_REFUSED));
}

/* n2 is promoted at 29 s, and `later` is what n1 then says, at 35 s. */
static Sample *with_instances(SampleFate fate, const char *later) {
    Sample *sample = handover(A, 1, fate, B, 2);
    role(sample, 0, "n1", "'role':'primary','server':'" A "','timeline':1");
    role(sample, 0, "n2", "'role':'standby','server':'" B "'");
    role(sample, 29, "n2", "'role':'primary','server':'" B "','timeline':2,'last_answer':" AT(29));
    if (later)
        role(sample, 35, "n1", later);
    dump(sample, NULL, B, 2);
    dump(sample, "n2", B, 2);
    return sample;
}

static Sample *rejoined(Sample *sample) {
    role(sample, 50, "n1", "'role':'standby','server':'10.0.0.1" LATE "'");
    dump(sample, "n1", "10.0.0.1" LATE, -1);
    finish(sample, TRUE);
    return sample;
}

static void test_instances(void) {
    Sample *sample = rejoined(with_instances(KEPT, "'role':'down','last_answer':" AT(20)));
    assert_report(sample_judge(sample),
                  "{'verdict':'holds','two_primaries_s':0,'failovers':[{'from.server':'n1','to."
                  "server':'n2'}],"
                  "'invariants':{'single_acker':'holds','convergence':'holds'}}");

    sample = rejoined(with_instances(KEPT, "'role':'down','last_answer':" AT(34)));
    assert_report(sample_judge(sample),
                  "{'two_primaries_s':5,'invariants.single_acker':'not_applicable'}");

    sample =
        rejoined(with_instances(KEPT, "'role':'down','unreachable':true,'last_answer':" AT(20)));
    assert_report(
        sample_judge(sample),
        "{'verdict':'holds','two_primaries_s':null,'invariants.single_acker':'not_applicable'}");
    g_assert_true(has_caveat(sample, CAVEAT_OUT_OF_SIGHT));
}

static void run_out(Sample *sample) {
    sample_replace(sample, "events.jsonl", "'converged':true", "'converged':false,'whole':false");
}

static void test_instance_url_moves(void) {
    Sample *sample = with_instances(KEPT, "'role':'primary','server':'" B
                                          "','timeline':2,'last_answer':" AT(20));
    dump(sample, "n1", B, 2);
    finish(sample, TRUE);
    run_out(sample);
    assert_report(
        sample_judge(sample),
        "{'verdict':'inconclusive','two_primaries_s':0,'invariants.convergence':'inconclusive'}");
}

static void test_convergence(void) {
    Sample *sample = with_instances(KEPT, NULL);
    dump(sample, "n1", A, 1);
    finish(sample, TRUE);
    assert_report(sample_judge(sample),
                  "{'two_primaries_s':71,'invariants.convergence':'inconclusive'}");
    run_out(sample);
    assert_report(sample_judge(sample), "{'invariants.convergence':'violated'}");

    sample = with_instances(KEPT, "'role':'down','last_answer':" AT(20));
    sample_event(sample, 102.5, "dump_failed", "'node':'n1','err':'refused'");
    finish(sample, TRUE);
    run_out(sample);
    assert_report(sample_judge(sample),
                  "{'invariants':{'durability':'holds','convergence':'inconclusive'}}");

    /* n1 keeps a write that was erased, in the place of one that was not. */
    sample = rejoined(with_instances(ERASED, "'role':'down','last_answer':" AT(20)));
    run_out(sample);
    sample_replace(sample, "final/n1.txt", "watch-50\n", "watch-999\n");
    assert_report(sample_judge(sample), "{'invariants.convergence':'inconclusive'}");
    sample_replace(sample, "final/n1.txt", "watch-999\n", "watch-35\n");
    assert_report(sample_judge(sample), "{'invariants.convergence':'violated'}");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/outside/failover", test_failover);
    g_test_add_func("/outside/nothing-happened", test_nothing_happened);
    g_test_add_func("/outside/who-is-who", test_who_is_who);
    g_test_add_func("/outside/two-ackers", test_two_ackers);
    g_test_add_func("/outside/no-proof-of-loss", test_no_proof_of_loss);
    g_test_add_func("/outside/ended-while-commits-hung", test_ended_while_commits_hung);
    g_test_add_func("/outside/full-server-is-down", test_full_server_is_down);
    g_test_add_func("/outside/instances", test_instances);
    g_test_add_func("/outside/instance-url-moves", test_instance_url_moves);
    g_test_add_func("/outside/convergence", test_convergence);
    return g_test_run();
}
