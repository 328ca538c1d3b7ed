#include "checker/run.h"

#include "checker/expect.h"
#include "checker/invariants.h"
#include "checker/judge.h"
#include "checker/loads.h"

static void describe_run(Judge *judge) {
    const RunInfo *info = judge->run->info;
    Verdict *verdict = judge->verdict;
    verdict->scenario = judge_text(judge, info->scenario);
    verdict->stack = judge_text(judge, info->stack);
    verdict->site = judge_text(judge, info->site);
    verdict->cluster = judge_text(judge, info->cluster);
    verdict->run_dir = judge_text(judge, judge->run->recording.dir);
    verdict->seed = info->seed;
    verdict->time = info->time;
    verdict->why_real = judge_text(judge, info->why_real);
    verdict->timing = info->timing;
    if (info->users_cluster || (info->differences && info->differences->len))
        verdict->differences = arena_array(judge->arena, sizeof(Difference));
    for (gboolean weighty = TRUE; weighty >= FALSE; weighty--)
        ARRAY_EACH(const Difference, one, info->differences) {
            if (one->may_change_verdict == weighty)
                ARRAY_ADD(Difference, verdict->differences, judge_text(judge, one->key ?: ""),
                          judge_text(judge, one->yours), judge_text(judge, one->lab), weighty);
        }
}

static void list_faults(Judge *judge) {
    GArray *listed = judge->verdict->faults;
    ARRAY_EACH(const TimedFault, fault, judge->run->faults) {
        if (listed->len < MOST_LISTED)
            ARRAY_ADD(
                FaultSummary, listed, .number = listed->len + 1,
                .kind = judge_text(judge, fault->kind), .text = judge_text(judge, fault->text),
                .start_s = judge_offset(judge, fault->applied),
                .seconds =
                    fault->healed == TIME_NEVER ? NAN : tenths(fault->healed - fault->applied));
    }
    judge->verdict->fault_seconds = tenths(spans_total(&judge->run->faulty));
}

static void list_resets(Judge *judge) {
    GArray *listed = judge->verdict->resets;
    ARRAY_EACH(const Event, event, judge->run->events->list) {
        if (event->kind == EVENT_WATCHDOG_RESET && listed->len < MOST_LISTED)
            ARRAY_ADD(Reset, listed, judge_text(judge, event->node ?: "a node"),
                      judge_offset(judge, event->time));
    }
}

static gpointer measure_reads_aside(gpointer judge) {
    measure_reads(judge);
    return NULL;
}

static void measure(Judge *judge) {
    GThread *reads = g_thread_new("reads", measure_reads_aside, judge);
    describe_run(judge);
    list_faults(judge);
    list_resets(judge);
    measure_completeness(judge);
    measure_rows(judge);
    measure_ackers(judge);
    measure_failovers(judge);
    measure_two_primaries(judge);
    measure_downtime(judge);
    measure_availability(judge);
    measure_errors(judge);
    measure_commit_latency(judge);
    measure_loads(judge);
    measure_roles(judge);
    measure_unreplicated_acks(judge);
    g_thread_join(reads);
}

static gboolean judge_invariants(Judge *judge, GError **error) {
    const char *workload = run_info_workload(judge->run->info);
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        const char *const *bringers = invariant_table[id].workloads;
        if ((g_strv_contains(bringers, "ledger") || g_strv_contains(bringers, workload)) &&
            !invariant_table[id].judge(judge, error))
            return FALSE;
    }
    if (!invariants_cover(workload))
        verdict_add_doubt(
            judge->verdict, DOUBT_INCOMPLETE,
            arena_printf(judge->arena, "this release cannot judge the workload %s", workload));
    return TRUE;
}

static void decide(Verdict *verdict) {
    gboolean violated = FALSE;
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        violated |= verdict->invariants[id].ruling == RULING_VIOLATED;
        if (verdict->invariants[id].ruling == RULING_INCONCLUSIVE && !verdict->doubts->len)
            verdict_add_doubt(verdict, DOUBT_INCOMPLETE, "the evidence is incomplete");
    }
    verdict->ruling = violated               ? RULING_VIOLATED
                      : verdict->doubts->len ? RULING_INCONCLUSIVE
                                             : RULING_HOLDS;
}

Verdict *checker_judge(Evidence *run, GError **error) {
    g_autoptr(Verdict) verdict = verdict_new();
    Judge judge = {.run = run,
                   .verdict = verdict,
                   .arena = verdict->arena,
                   .takeovers = arena_array(run->arena, sizeof(Micros)),
                   .stalls = spans_new(0),
                   .dual_acks = spans_new(0),
                   .old_primary_serving = spans_new(0)};
    measure(&judge);
    spans_clear(&judge.stalls);
    spans_clear(&judge.dual_acks);
    spans_clear(&judge.old_primary_serving);
    if (!judge_invariants(&judge, error))
        return NULL;
    decide(verdict);
    judge_incidents(&judge);
    judge_caveats(&judge);
    judge_summarize(&judge);
    expect_judge(run, verdict);
    return g_steal_pointer(&verdict);
}

Verdict *checker_judge_run(const char *run_dir, GError **error) {
    g_autoptr(Evidence) run = evidence_load(run_dir, error);
    return run ? checker_judge(run, error) : NULL;
}
