#include "checker/outside.h"

#define SAY(...) arena_printf(judge->arena, __VA_ARGS__)

/* A server that restarts drops a few connections without a word. */
#define LONGEST_BLINK SECONDS(1)

typedef struct {
    GPtrArray *names;
    GArray *times; /* Spans, for each of those servers */
} Primaries;

static void add_time(Primaries *primaries, const char *server, Micros start, Micros end) {
    guint index = primaries->names->len;
    if (start >= end)
        return;
    if (!g_ptr_array_find_with_equal_func(primaries->names, server, g_str_equal, &index)) {
        Spans none = spans_new(0);
        g_ptr_array_add(primaries->names, (char *)server);
        g_array_append_val(primaries->times, none);
    }
    spans_add(&g_array_index(primaries->times, Spans, index), start, end);
}

/* By server and not by URL: two URLs may lead to one. */
static void add_roles(const Evidence *run, Primaries *primaries, const char *instance) {
    const Event *since = NULL;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (!event_is_of(event, EVENT_ROLE, instance))
            continue;
        if (since)
            add_time(primaries, since->instance.server, since->time,
                     MIN(event->instance.last_answer, run->end));
        since = event->instance.role == ROLE_PRIMARY && event->instance.server ? event : NULL;
    }
    if (since)
        add_time(primaries, since->instance.server, since->time, run->end);
}

Spans outside_two_primaries(const Evidence *run) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(Spans));
    g_array_set_clear_func(times, (GDestroyNotify)spans_clear);
    Primaries primaries = {names, times};
    ARRAY_EACH(const DumpedNode, instance, run->instances) {
        add_roles(run, &primaries, instance->name);
    }
    /* A postmaster is a primary from its promotion to its end, but a node may have had several. */
    g_autoptr(GArray) reigns = reigns_between_pauses(run->ledger);
    ARRAY_EACH(const Reign, reign, reigns) {
        add_time(&primaries, evidence_server_name(run, reign->server), reign->first_ack,
                 reign->last_call);
    }
    ARRAY_EACH(Spans, spans, times) {
        spans_finish(spans);
    }
    return spans_common((const Spans *)(void *)times->data, times->len, 2);
}

const char *outside_no_failover(const Judge *judge) {
    const Verdict *verdict = judge->verdict;
    if (verdict->failovers->len || !verdict->reigns->len)
        return NULL;
    if (verdict->reigns->len > 1)
        return "The timeline changed, but at the same address and after a restart: either the "
               "primary promoted itself again, or another took its place";
    return "No standby was seen to take over, so what a failover would lose was not tested";
}

const char *outside_one_url(const Judge *judge) {
    if (!judge->run->outside || judge->run->instances->len)
        return NULL;
    return "One URL shows neither the standbys nor a second primary that it does not lead to. Add "
           "a --url for each instance";
}

static Micros longest_unreachable(const Evidence *run, const char *instance) {
    Micros longest = 0, since = TIME_NEVER;
    gboolean answered = FALSE;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (!event_is_of(event, EVENT_ROLE, instance) || event->time > run->end)
            continue;
        const InstanceState *state = &event->instance;
        longest = since == TIME_NEVER ? longest : MAX(longest, event->time - since);
        since = state->unreachable
                    ? MIN(since, answered && state->last_answer ? state->last_answer : event->time)
                    : TIME_NEVER;
        answered = state->role != ROLE_DOWN;
    }
    return since == TIME_NEVER ? longest : MAX(longest, run->end - since);
}

const char *outside_out_of_sight(const Judge *judge) {
    const Evidence *run = judge->run;
    if (!run->outside || !run->instances->len)
        return NULL;
    ARRAY_EACH(const DumpedNode, instance, run->instances) {
        Micros length = longest_unreachable(run, instance->name);
        if (length > LONGEST_BLINK)
            return SAY("%s was out of reach for %.1f s. Whether it was then a primary for other "
                       "clients, and lost their writes, cannot be seen from here",
                       instance->name, tenths(length));
    }
    ARRAY_EACH(const Reign, reign, run->reigns) {
        if (!run->server_nodes[reign->server] && reign->server != reign_end[-1].server)
            return SAY("No --url leads to the former primary %s, so whether it stopped cannot be "
                       "seen from here",
                       evidence_server_name(run, reign->server));
    }
    return NULL;
}

const char *outside_stalled(const Judge *judge) {
    const Event *worst = NULL;
    ARRAY_EACH(const Event, event, judge->run->outside ? judge->run->events->list : NULL) {
        if (event->kind == EVENT_STALL && (!worst || event->stalled > worst->stalled))
            worst = event;
    }
    return worst ? SAY("pglab itself stood still for %.1f s, from %+.1f s, and timed nothing "
                       "meanwhile",
                       tenths(worst->stalled), judge_offset(judge, worst->time - worst->stalled))
                 : NULL;
}

const char *outside_table_erased(const Judge *judge) {
    const Event *missing = events_last(judge->run->events, EVENT_TABLE_MISSING);
    return missing
               ? SAY("The clients' table was missing on %s at %+.1f s, so pglab made it again",
                     missing->instance.server ?: "the primary", judge_offset(judge, missing->time))
               : NULL;
}

const char *outside_left_behind(const Judge *judge) {
    const Event *left = events_last(judge->run->events, EVENT_LEFT_BEHIND);
    return left ? SAY("The clients' table could not be removed. '%s' on the primary does that",
                      left->text ?: "")
                : NULL;
}
