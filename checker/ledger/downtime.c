/* For how long the clients were down, what they were told meanwhile, and what ended it. */
#include "checker/judge.h"
#include "checker/ledger/service.h"

/* Open sessions find a new primary this long after its first ack, at the latest. */
#define RECONNECTING SECONDS(2)

/* A moment that is known to lie in a stretch may be this far outside it: replies take time. */
#define LEEWAY MILLIS(150)

/* Naming an outage's errors takes a pass over the history. */
enum { MOST_EXPLAINED = 10 };

typedef struct {
    Span span;
    gboolean endless;
    Connections connections;
    gboolean fresh; /* new connections timed it */
} Down;

static gboolean lies_in(Micros time, Micros start, Micros end) {
    return time >= start - LEEWAY && time <= end + LEEWAY;
}

static Micros length_of(const Down *down) {
    return down ? down->span.end - down->span.start : 0;
}

/* New connections failed from some moment between their last ack and their first vain try. If open
 * sessions went down or came back within that doubt, both did so together, and those are timed more
 * finely. `next` is the first open silence that can still matter. */
static Span time_new_connections(const Silence *new, const GArray *open, guint *next) {
    Span span = {new->span.start / 2 + new->certain.start / 2, new->span.end};
    while (*next < open->len && g_array_index(open, Silence, *next).span.end < new->span.start)
        ++*next;
    for (guint i = *next; i < open->len; i++) {
        const Silence *other = &g_array_index(open, Silence, i);
        if (other->span.start > new->span.end)
            break;
        if (lies_in(other->span.start, new->span.start, new->certain.start))
            span.start = other->span.start;
        if (other->endless == new->endless &&
            lies_in(other->span.end, new->certain.end, new->span.end))
            span.end = other->span.end;
    }
    return span;
}

/* One kind of client was down. It was an outage for all if the other kind was down nearly as long.
 */
static Down down_for(Span span, gboolean endless, Connections own, const Spans *others) {
    Micros length = span.end - span.start, shared = spans_within(others, span.start, span.end);
    gboolean all = shared > 0 && length - shared <= MAX(RECONNECTING, length / 20);
    return (Down){span, endless, all ? ON_ALL_CONNECTIONS : own, own == ON_NEW_CONNECTIONS};
}

/* Both kinds of client saw an outage for all, and the worse account of it stands. */
static void add_down(GArray *downs, const Down *down) {
    Down *last = downs->len ? &g_array_index(downs, Down, downs->len - 1) : NULL;
    if (!last || last->connections != ON_ALL_CONNECTIONS ||
        down->connections != ON_ALL_CONNECTIONS || last->span.end <= down->span.start ||
        last->endless != down->endless)
        g_array_append_vals(downs, down, 1);
    else if (length_of(down) > length_of(last))
        *last = *down;
}

static gboolean has_fresh_writers(const Ledger *ledger) {
    for (guint i = 0; i < ledger->clients->len; i++)
        if (ledger_client(ledger, i)->fresh && ledger_client(ledger, i)->writes->len)
            return TRUE;
    return FALSE;
}

static int compare_downs(gconstpointer a, gconstpointer b) {
    return ORDER(((const Down *)a)->span.start, ((const Down *)b)->span.start);
}

/* If one kind of client came back just before the run's end, the other had no time to. */
static void end_with(GArray *silences, const GArray *others, Micros end) {
    Silence *last = silences->len ? &g_array_index(silences, Silence, silences->len - 1) : NULL;
    const Silence *other = others->len ? &g_array_index(others, Silence, others->len - 1) : NULL;
    if (last && last->endless && other && !other->endless && other->span.end > last->span.start &&
        end - other->span.end < LONGEST_HARMLESS_STALL) {
        last->endless = FALSE;
        last->span.end = last->certain.end = other->span.end;
    }
}

static GArray *find_downs(const Evidence *run, const GArray *nodes) {
    g_autoptr(GArray) open = service_silences(run, nodes, FALSE);
    g_autoptr(GArray) new = service_silences(run, nodes, TRUE);
    end_with(new, open, run->end);
    end_with(open, new, run->end);
    g_auto(Spans) open_down = spans_new(0);
    g_auto(Spans) new_down = spans_new(0);
    ARRAY_EACH(const Silence, silence, open) {
        spans_add(&open_down, silence->span.start, silence->span.end);
    }
    g_autoptr(GArray) seen = g_array_new(FALSE, FALSE, sizeof(Down));
    guint next = 0;
    ARRAY_EACH(const Silence, silence, new) {
        Down down = down_for(time_new_connections(silence, open, &next), silence->endless,
                             ON_NEW_CONNECTIONS, &open_down);
        spans_add(&new_down, down.span.start, down.span.end);
        g_array_append_val(seen, down);
    }
    spans_finish(&new_down);
    Connections alone = has_fresh_writers(run->ledger) ? ON_OPEN_CONNECTIONS : ON_ALL_CONNECTIONS;
    ARRAY_EACH(const Silence, silence, open) {
        Down down = down_for(silence->span, silence->endless, alone, &new_down);
        g_array_append_val(seen, down);
    }
    g_array_sort(seen, compare_downs);
    GArray *downs = g_array_new(FALSE, FALSE, sizeof(Down));
    ARRAY_EACH(const Down, down, seen) {
        add_down(downs, down);
    }
    return downs;
}

/* What came before any fault, or with a stall of the machine, is not the stack's doing. */
static gboolean is_stacks_doing(const Judge *judge, Span span) {
    const TimedFault *first = judge->run->first_fault;
    return (!first || span.end > first->began) &&
           span.end - span.start - spans_within(&judge->stalls, span.start, span.end) >
               SHORTEST_OUTAGE;
}

/* The last takeover within the outage, or TIME_NEVER. */
static Micros takeover_in(const Judge *judge, Span span) {
    Micros found = TIME_NEVER;
    ARRAY_EACH(const Micros, time, judge->takeovers) {
        if (*time > span.start && *time <= span.end + LEEWAY)
            found = *time;
    }
    return found;
}

/* A failover that the faults were too short to wait for would have come without the heal. The
 * stack's timers start again with each fault. */
static gboolean heal_came_first(const Evidence *run, const TimedFault *fault, Micros last_struck,
                                Micros takeover) {
    return fault->lifting < takeover && fault->healed - last_struck >= run->info->timers.horizon;
}

static EndedBy find_what_ended(const Judge *judge, const Down *down) {
    if (down->endless)
        return ENDED_BY_NEVER;
    Span span = down->span;
    Micros takeover = takeover_in(judge, span);
    gboolean ended_at_takeover = takeover != TIME_NEVER && span.end - takeover <= RECONNECTING;
    const TimedFault *latest = evidence_last_struck(judge->run, takeover);
    ARRAY_EACH(const TimedFault, fault, judge->run->faults) {
        if (fault->operation || fault->lifting < span.start || fault->lifting > span.end)
            continue;
        if (!ended_at_takeover ||
            heal_came_first(judge->run, fault, (latest ?: fault)->began, takeover))
            return ENDED_BY_HEAL;
    }
    return takeover == TIME_NEVER ? ENDED_BY_ITSELF : ENDED_BY_FAILOVER;
}

typedef struct {
    guint *told; /* how often, for each of the ledger's errors */
    guint64 acks, turned_down;
} ReplyCounts;

/* At an outage's ends some clients are served already, or still, so its share of errors is taken
 * from its middle. */
static gboolean is_midway(const Down *down, Micros time) {
    return time > down->span.start + RECONNECTING / 2 && time < down->span.end - RECONNECTING;
}

static void count_answers(const Evidence *run, const ClientNode *node, const Down *down,
                          ReplyCounts *answers) {
    SpanCursor away = {.spans = &node->cut_off};
    for (guint i = 0; i < node->writers->len; i++) {
        const Client *client = node->writers->pdata[i];
        if (client->fresh != down->fresh)
            continue;
        guint64 turned_down = 0;
        ARRAY_EACH(const Failure, failure, client->failures) {
            if (failure->replied < down->span.start || failure->called > down->span.end ||
                span_cursor_inside(&away, failure->called))
                continue;
            answers->told[failure->error]++;
            turned_down += failure->turned_down && is_midway(down, failure->called) &&
                           (failure->kind == RECORD_WRITE || client->fresh);
        }
        answers->turned_down += turned_down;
        ARRAY_EACH(const Write, write, turned_down ? client->writes : NULL) {
            answers->acks += is_midway(down, write->called) && is_midway(down, write->replied) &&
                             write_is_clean_ack(write) && evidence_kept(run, client, write) &&
                             !span_cursor_inside(&away, write->replied);
        }
    }
}

/* Gives the most frequent error, or NULL. */
static const ClientError *name_errors(const Judge *judge, const GArray *nodes, const Down *down,
                                      Outage *outage) {
    const Errors *errors = &judge->run->ledger->errors;
    g_autofree guint *told = g_new0(guint, errors->list->len + 1);
    ReplyCounts answers = {.told = told};
    ARRAY_EACH(const ClientNode, node, nodes) {
        count_answers(judge->run, node, down, &answers);
    }
    guint most = 0;
    for (guint i = 1; i < errors->list->len; i++)
        most = told[i] > told[most] ? i : most;
    if (answers.acks)
        outage->failed_percent = round(100.0 * (double)answers.turned_down /
                                       (double)(answers.turned_down + answers.acks));
    /* A few errors at its ends do not explain an outage. */
    if (!told[most] || SECONDS(told[most]) < down->span.end - down->span.start)
        return NULL;
    const ClientError *error = errors_at(errors, most);
    outage->error = error->sqlstate
                        ? arena_printf(judge->arena, "%s (%s)", error->message, error->sqlstate)
                        : judge_text(judge, error->message);
    return error;
}

static Outage describe_down(const Judge *judge, const Down *down) {
    return (Outage){.start_s = judge_offset(judge, down->span.start),
                    .seconds = tenths(down->span.end - down->span.start),
                    .ended_by = find_what_ended(judge, down),
                    .connections = down->connections,
                    .failed_percent = NAN};
}

void measure_downtime(Judge *judge) {
    const Evidence *run = judge->run;
    Verdict *verdict = judge->verdict;
    judge->last_good_ack = TIME_NEVER;
    if (!verdict_acks(verdict))
        return;
    g_autoptr(GArray) nodes = client_nodes_find(run);
    g_autoptr(GArray) downs = find_downs(run, nodes);
    const Down *longest = NULL, *endless = NULL;
    ARRAY_EACH(const Down, down, downs) {
        if (!is_stacks_doing(judge, down->span))
            continue;
        judge->outages_after_heal += down->span.start > run->last_heal;
        longest = length_of(down) > length_of(longest) ? down : longest;
        endless = down->endless && length_of(down) > length_of(endless) ? down : endless;
        if (verdict->outages->len < MOST_LISTED) {
            Outage outage = describe_down(judge, down);
            if (verdict->outages->len < MOST_EXPLAINED)
                name_errors(judge, nodes, down, &outage);
            g_array_append_val(verdict->outages, outage);
        }
    }
    verdict->downtime.seconds = 0;
    if (longest) {
        verdict->downtime = describe_down(judge, longest);
        name_errors(judge, nodes, longest, &verdict->downtime);
    }
    if (endless) {
        judge->last_outage = describe_down(judge, endless);
        const ClientError *error = name_errors(judge, nodes, endless, &judge->last_outage);
        judge->last_good_ack = endless->span.start;
        judge->ended_crowded = error && error_is_crowding(error->message);
    }
}
