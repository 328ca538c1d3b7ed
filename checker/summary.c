/* The verdict in a sentence. */
#include "checker/advice.h"
#include "checker/invariants.h"

enum { VIOLATIONS_TOLD = 2 };

static void summarize_violations(Judge *judge, GString *summary) {
    guint told = 0;
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        const Judgement *judgement = &judge->verdict->invariants[id];
        if (judgement->ruling != RULING_VIOLATED)
            continue;
        const char *cause = invariant_table[id].advise(judge);
        if (told++ < VIOLATIONS_TOLD)
            g_string_append_printf(summary, "%s%s%s%s", summary->len ? "; " : "", cause ?: "",
                                   cause ? ": " : "", judgement->text);
    }
}

static void summarize_success(const Judge *judge, GString *summary) {
    const Verdict *verdict = judge->verdict;
    const Outage *down = &verdict->downtime;
    g_string_printf(
        summary, "none of the %s was lost",
        judge_count(judge, verdict_acks(verdict), "acknowledged write", "acknowledged writes"));
    if (verdict->two_primaries_s > 0)
        g_string_append_printf(summary, "; two primaries for %.1f s", verdict->two_primaries_s);
    if (down->ended_by == ENDED_BY_NONE)
        return;
    g_string_append_printf(summary, "; %s %s", outage_subject(down),
                           isnan(down->failed_percent) ? "were down" : "failed");
    if (down->ended_by == ENDED_BY_HEAL)
        g_string_append_printf(summary, " until the fault was healed, and for %.1f s in all%s",
                               down->seconds,
                               !verdict_caveat(verdict, CAVEAT_NO_FAILOVER) ? ""
                               : verdict->failovers->len ? "; no failover came while it lasted"
                                                         : "; no failover came");
    else
        g_string_append_printf(summary, " for %.1f s", down->seconds);
}

void judge_summarize(Judge *judge) {
    Verdict *verdict = judge->verdict;
    g_autoptr(GString) summary = g_string_new(NULL);
    if (verdict->ruling == RULING_VIOLATED)
        summarize_violations(judge, summary);
    else if (verdict->doubts->len)
        g_string_append(summary, g_array_index(verdict->doubts, Doubt, 0).text);
    else
        summarize_success(judge, summary);
    verdict->summary = judge_text(judge, summary->str);
    advise_on_the_rest(judge);
}
