/* `recovery`: writes that were called after the last heal survived, and went on to the end. A
 * violation rests on something not happening, so the lab must have waited and kept trying. */
#include "checker/judge.h"

/* Writes that came back and failed again this often never went on. */
enum { RELAPSES = 3 };

/* A reply that the heal let through proves nothing, and nor does an ack that was erased. */
static Micros first_ack_after(const Evidence *run, Micros time) {
    Micros first = TIME_NEVER;
    for (guint i = 0; i < run->ledger->clients->len; i++) {
        const Client *client = ledger_client(run->ledger, i);
        for (guint k = client->writes->len; k--;) {
            const Write *write = &g_array_index(client->writes, Write, k);
            if (write->called <= time && client->flaw != CLIENT_RESTARTED)
                break;
            if (write->called > time && write_is_clean_ack(write) &&
                evidence_kept(run, client, write))
                first = MIN(first, write->replied);
        }
    }
    return first;
}

static const char *describe_stop(const Judge *judge, Micros first_ack) {
    const Evidence *run = judge->run;
    const Outage *last = &judge->last_outage;
    if (first_ack == TIME_NEVER)
        return arena_printf(
            judge->arena, "no write was acknowledged, and kept, in the %.1f s after the last heal",
            tenths(run->end - run->last_heal));
    if (judge->last_good_ack == TIME_NEVER ||
        run->end - judge->last_good_ack < LONGEST_HARMLESS_STALL)
        return arena_printf(judge->arena, "writes failed again %u times after the last heal",
                            judge->outages_after_heal);
    return arena_printf(judge->arena, "%s %s for the last %.1f s of the run", outage_subject(last),
                        isnan(last->failed_percent) ? "were down" : "failed", last->seconds);
}

static gboolean is_proven(const Judge *judge, Micros first_ack) {
    const Evidence *run = judge->run;
    Micros down_since =
        first_ack == TIME_NEVER ? run->last_heal : MAX(judge->last_good_ack, run->last_heal);
    Micros down_for = down_since == TIME_NEVER ? 0 : run->end - down_since;
    if (run->wait->converged)
        return down_for >= MAX(run->info->timers.horizon, LONGEST_HARMLESS_STALL);
    /* If the lab's own questions timed out too, brief outages may be those of a busy machine. */
    return down_for >= LONGEST_HARMLESS_STALL ||
           (judge->outages_after_heal >= RELAPSES && run->wait->whole != MAYBE_UNKNOWN);
}

static gboolean judge_stop(Judge *judge, Micros first_ack) {
    const Evidence *run = judge->run;
    const InvariantId id = INVARIANT_RECOVERY;
    if (run->end <= run->last_heal)
        return judge_doubt(judge, id, DOUBT_UNSETTLED, "no client was at work after the last heal");
    if (!run->wait)
        return judge_doubt(judge, id, DOUBT_UNSETTLED, "the wait for recovery did not finish");
    if (!judge->fair_recovery || !judge->history_whole)
        return judge_rule(judge, id, RULING_INCONCLUSIVE);
    if (judge->ended_crowded)
        return judge_doubt(judge, id, DOUBT_OWN_DOING,
                           "the lab's own clients had taken all of the server's connections");
    if (!is_proven(judge, first_ack))
        return judge_doubt(judge, id, DOUBT_UNSETTLED,
                           "the run ended before writes were steady%s%s",
                           run->wait->why ? ": " : "", run->wait->why ?: "");
    json_t *evidence = json_object();
    json_put(evidence, "last_heal_s", json_real(judge_offset(judge, run->last_heal)));
    json_put(evidence, "waited_s", json_real(tenths(run->end - run->last_heal)));
    Judgement violation = judge_violation(judge, describe_stop(judge, first_ack), evidence);
    violation.where = judge->last_outage.error;
    return judge_adopt(judge, id, violation);
}

static gboolean judge_without_faults(Judge *judge) {
    if (judge->last_good_ack != TIME_NEVER &&
        judge->run->end - judge->last_good_ack >= LONGEST_HARMLESS_STALL)
        return judge_doubt(judge, INVARIANT_RECOVERY, DOUBT_UNSETTLED,
                           "writes stopped for good, though there was no fault");
    return judge_rule(judge, INVARIANT_RECOVERY,
                      judge->doubtful ? RULING_INCONCLUSIVE : RULING_NOT_APPLICABLE);
}

/* Nobody said when the fault came or whether it has gone, so this is never violated. */
static gboolean judge_from_outside(Judge *judge) {
    const Evidence *run = judge->run;
    const Verdict *verdict = judge->verdict;
    const InvariantId id = INVARIANT_RECOVERY;
    if (judge->last_good_ack != TIME_NEVER)
        return judge_doubt(judge, id, DOUBT_UNSETTLED,
                           "%s had been down for %.1f s when the watch ended, and the fault may "
                           "still have been in force",
                           outage_subject(&judge->last_outage), judge->last_outage.seconds);
    if (!run->faults->len && !verdict->outages->len && !verdict->failovers->len)
        return judge_rule(judge, id, judge->doubtful ? RULING_INCONCLUSIVE : RULING_NOT_APPLICABLE);
    if (run->faults->len && run->last_heal == TIME_NEVER)
        return judge_doubt(judge, id, DOUBT_FAULT, "a command was never undone");
    if (run->wait && !run->wait->converged && run->wait->whole == MAYBE_YES)
        return judge_doubt(judge, id, DOUBT_UNSETTLED, "the watch ended before writes were steady");
    gboolean open = run->final_doubt ||
                    (run->faults->len && first_ack_after(run, run->last_heal) == TIME_NEVER);
    return judge_rule(judge, id, open ? RULING_INCONCLUSIVE : RULING_HOLDS);
}

gboolean judge_recovery(Judge *judge, GError **error G_GNUC_UNUSED) {
    const Evidence *run = judge->run;
    if (run->outside)
        return judge_from_outside(judge);
    if (!run->faults->len)
        return judge_without_faults(judge);
    if (run->last_heal == TIME_NEVER)
        return judge_doubt(judge, INVARIANT_RECOVERY, DOUBT_FAULT, "a fault was never healed");
    Micros first = first_ack_after(run, run->last_heal);
    if (first != TIME_NEVER)
        judge->verdict->first_ack_after_heal_s = tenths(first - run->last_heal);

    /* A wait that ran out is never a pass, unless it was for something else than writes. */
    gboolean ran_out = run->wait && !run->wait->converged && run->wait->whole != MAYBE_NO;
    gboolean ended_down = judge->last_good_ack != TIME_NEVER &&
                          (run->end - judge->last_good_ack >= LONGEST_HARMLESS_STALL ||
                           judge->last_good_ack <= run->last_heal);
    if (first == TIME_NEVER || ended_down || ran_out)
        return judge_stop(judge, first);
    /* Without a final state, nothing shows that those writes survived. */
    return judge_rule(judge, INVARIANT_RECOVERY,
                      run->final_doubt ? RULING_INCONCLUSIVE : RULING_HOLDS);
}
