/* For how long two instances were both out of recovery and answering, whether or not clients
 * reached both. Each node's agent asks its own instance, so no partition hides one. */
#include "checker/outside.h"

static Spans find_times_as_primary(const Evidence *run, const char *node) {
    g_auto(Spans) seen = spans_new(0);
    Micros since = TIME_NEVER;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (!event_is_of(event, EVENT_ROLE, node) || event->time > run->end)
            continue;
        if (event->instance.role == ROLE_PRIMARY) {
            since = MIN(since, event->time);
            continue;
        }
        Micros until = event->instance.last_answer ?: event->time;
        if (since < until)
            spans_add(&seen, since, until);
        since = TIME_NEVER;
    }
    if (since < run->end)
        spans_add(&seen, since, run->end);
    spans_finish(&seen);
    /* A frozen node answers nobody, and its agent cannot say so. */
    return spans_without(&seen, evidence_frozen(run, node));
}

static Spans find_two_primaries(const Judge *judge) {
    const Evidence *run = judge->run;
    if (run->outside)
        return outside_two_primaries(run);
    /* Where no roles were recorded, the clients' answers are all that there is. */
    if (!events_last(run->events, EVENT_ROLE))
        return spans_common((Spans[]){judge->dual_acks, judge->old_primary_serving}, 2, 1);
    Spans times[MOST_INSTANCES];
    guint count = 0;
    ARRAY_EACH(const DumpedNode, instance, run->instances) {
        times[count++] = find_times_as_primary(run, instance->name);
    }
    Spans two = spans_common(times, count, 2);
    while (count)
        spans_clear(&times[--count]);
    return two;
}

void measure_two_primaries(Judge *judge) {
    if (judge->run->info->any_node_acks || !judge->run->ledger->records)
        return;
    g_auto(Spans) two = find_two_primaries(judge);
    Verdict *verdict = judge->verdict;
    /* An ack is an answer too, though polling may have missed it. */
    verdict->two_primaries_s = judge_periods(judge, &two, verdict->two_primaries);
    verdict->two_primaries_s = MAX(verdict->two_primaries_s, verdict->dual_ack_s);
    if (verdict->two_primaries_s == 0 && (outside_one_url(judge) || outside_out_of_sight(judge)))
        verdict->two_primaries_s = NAN;
}
