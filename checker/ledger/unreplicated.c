/* Clean acks that a synchronous cluster gave while no standby could have had the write. */
#include "checker/judge.h"

/* Roles are polled, so a setting may have changed this long before its event. */
#define POLLING_DELAY SECONDS(1)

static gboolean keeps_apart(const TimedFault *fault, const char *primary, const char *standby) {
    if (!fault->event->whole)
        return FALSE;
    return fault_has_cuts(fault) ? fault_separates(fault, primary, standby)
                                 : fault_names(fault, standby);
}

static Spans find_times_alone(const Evidence *run, const char *node) {
    Spans apart[MOST_INSTANCES] = {0};
    guint count = 0;
    ARRAY_EACH(const DumpedNode, other, run->instances) {
        if (strcmp(other->name, node) == 0)
            continue;
        apart[count] = spans_new(0);
        ARRAY_EACH(const TimedFault, fault, run->faults) {
            if (keeps_apart(fault, node, other->name))
                spans_add(&apart[count], fault->applied, fault->lifting);
        }
        spans_finish(&apart[count++]);
    }
    Spans alone = spans_common(apart, count, count);
    while (count)
        spans_clear(&apart[--count]);
    return alone;
}

/* When the node reached no other instance, or said that it waits for none. */
static Spans find_exposure(const Evidence *run, const char *node) {
    Spans exposed = find_times_alone(run, node);
    Micros since = TIME_NEVER;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (!event_is_of(event, EVENT_ROLE, node))
            continue;
        if (event->instance.role == ROLE_PRIMARY &&
            g_strcmp0(event->instance.sync_names, "") == 0) {
            since = MIN(since, event->time);
            continue;
        }
        if (since < event->time - POLLING_DELAY)
            spans_add(&exposed, since, event->time - POLLING_DELAY);
        since = TIME_NEVER;
    }
    if (since != TIME_NEVER)
        spans_add(&exposed, since, TIME_NEVER);
    spans_finish(&exposed);
    return exposed;
}

static guint64 count_exposed(const Evidence *run, const DumpedNode *instance, Span *between) {
    g_auto(Spans) exposed = find_exposure(run, instance->name);
    guint64 count = 0;
    for (guint i = 0; exposed.list->len && i < run->ledger->clients->len; i++)
        ARRAY_EACH(const Write, write, ledger_client(run->ledger, i)->writes) {
            if (!write_is_clean_ack(write) || write->server == NAME_NONE ||
                !spans_cover(&exposed, write->called, write->replied) ||
                g_strcmp0(run->server_nodes[write->server], instance->name) != 0)
                continue;
            count++;
            *between =
                (Span){MIN(between->start, write->replied), MAX(between->end, write->replied)};
        }
    return count;
}

void measure_unreplicated_acks(Judge *judge) {
    const Evidence *run = judge->run;
    Verdict *verdict = judge->verdict;
    if (!evidence_began_synchronous(run))
        return;
    verdict->unreplicated_acks = 0;
    ARRAY_EACH(const DumpedNode, instance, run->instances) {
        Span between = {TIME_NEVER, -TIME_NEVER};
        gint64 count = (gint64)count_exposed(run, instance, &between);
        verdict->unreplicated_acks += count;
        if (count)
            ARRAY_ADD(UnreplicatedAcks, verdict->unreplicated_by_server,
                      .server = judge_text(judge, instance->name), .count = count,
                      .first_s = judge_offset(judge, between.start),
                      .last_s = judge_offset(judge, between.end));
    }
}
