/* Clean acks that a synchronous cluster gave while no standby could have had the write. */
#include "checker/ledger/judge.h"

/* Roles are polled, so a setting may have changed this long before its event. */
#define POLLING_DELAY SECONDS(1)

static gboolean keeps_apart(const Fault *fault, const char *primary, const char *standby) {
    if (!fault->whole)
        return FALSE;
    return json_array_size(fault->cuts) ? fault_separates(fault, primary, standby)
                                        : fault_names(fault, standby);
}

static gboolean is_alone(const Evidence *run, const char *node, Micros time, Micros *until) {
    *until = TIME_NEVER;
    ARRAY_EACH(const Instance, other, run->instances) {
        if (strcmp(other->name, node) == 0)
            continue;
        Micros apart_until = time;
        ARRAY_EACH(const Fault, fault, run->faults) {
            if (fault->applied <= time && fault->lifting > apart_until &&
                keeps_apart(fault, node, other->name))
                apart_until = fault->lifting;
        }
        *until = MIN(*until, apart_until);
    }
    return *until > time;
}

/* When the node reached no other instance, or said that it waits for none. */
static Spans find_exposure(const Evidence *run, const char *node) {
    Spans exposed = spans_new(0);
    ARRAY_EACH(const Fault, fault, run->faults) {
        Micros until = 0;
        if (fault->whole && is_alone(run, node, fault->applied, &until))
            spans_add(&exposed, fault->applied, until);
    }
    Micros since = TIME_NEVER;
    ARRAY_EACH(const RawEvent, event, run->events.list) {
        if (!event_is(event, "role") || strcmp(event_text(event, "node"), node) != 0)
            continue;
        const char *names = json_text_at(event->fields, "sync_names");
        if (names && !*names && strcmp(event_text(event, "role"), "primary") == 0) {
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

static guint64 count_exposed(const Evidence *run, const Instance *instance, Span *between) {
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
    const char *names = json_text_at(run->meta, "settings.postgres.synchronous_standby_names");
    if (!names || !*names) {
        json_put(judge->report, "unreplicated_acks", json_null());
        return;
    }
    json_t *listed = json_array();
    guint64 total = 0;
    ARRAY_EACH(const Instance, instance, run->instances) {
        Span between = {TIME_NEVER, -TIME_NEVER};
        guint64 count = count_exposed(run, instance, &between);
        total += count;
        if (count)
            list_add(listed,
                     json_pack("{ss sI so so}", "server", instance->name, "count",
                               (json_int_t)count, "first_s", judge_offset(judge, between.start),
                               "last_s", judge_offset(judge, between.end)));
    }
    judge_count(judge, "unreplicated_acks", total);
    json_put(judge->report, "unreplicated_acks_by_server", listed);
}
