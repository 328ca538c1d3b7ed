/* What the instances said over SQL: the sequence of roles, timelines that went backwards, and the
 * stack's claims that SQL denied. */
#include "checker/ledger/judge.h"

/* Claims and roles are polled apart, so they differ for a moment at every change. */
#define LONGEST_POLLING_SKEW SECONDS(3)

static void add_change(json_t *sequence, const char *node, const char *role, json_int_t timeline) {
    g_autofree char *text = timeline ? g_strdup_printf("%s %s t%lld", node, role, timeline)
                                     : g_strdup_printf("%s %s", node, role);
    list_add(sequence, json_text(text));
}

/* The first primary, then each change of an instance's role, or of a primary's timeline. */
static json_t *find_sequence(const Evidence *run) {
    json_t *sequence = json_array();
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    const RawEvent *collect = events_last(&run->events, "collect_start");
    ARRAY_EACH(RawEvent, event, run->events.list) {
        if (!event_is(event, "role") || (collect && event->time > collect->time))
            continue;
        const char *node = event_text(event, "node"), *role = event_text(event, "role");
        const RawEvent *before = g_hash_table_lookup(latest, node);
        g_hash_table_insert(latest, (char *)node, event);
        gboolean primary = strcmp(role, "primary") == 0;
        gboolean changed = before ? strcmp(event_text(before, "role"), role) != 0 ||
                                        (primary && event_timeline(before) != event_timeline(event))
                                  : primary;
        if (changed)
            add_change(sequence, node, role, primary ? event_timeline(event) : 0);
    }
    if (!g_hash_table_size(latest))
        ARRAY_EACH(const Reign, reign, run->reigns) {
            add_change(sequence, evidence_server_name(run, reign->server), "primary",
                       reign->timeline);
        }
    return sequence;
}

typedef struct {
    Micros time;
    const char *node;
    json_int_t timeline;
} Sighting;

static int compare_sightings(gconstpointer a, gconstpointer b) {
    return ORDER(((const Sighting *)a)->time, ((const Sighting *)b)->time);
}

/* A server began to ack on, or the run ended on, a timeline below one that had acked. */
static json_t *find_regressions(const Judge *judge) {
    const Evidence *run = judge->run;
    g_autoptr(GArray) sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
    ARRAY_EACH(const Reign, reign, run->reigns) {
        Sighting first = {reign->first_ack, evidence_server_name(run, reign->server),
                          reign->timeline};
        g_array_append_val(sightings, first);
    }
    ARRAY_EACH(const RawEvent, event, run->events.list) {
        Sighting last = {event->time, event_text(event, "node"), event_timeline(event)};
        if (event_is(event, "dump") && json_is_true(json_at(event->fields, "final")))
            g_array_append_val(sightings, last);
    }
    g_array_sort(sightings, compare_sightings);
    json_t *regressions = json_array();
    json_int_t highest = 0, reported = 0;
    ARRAY_EACH(const Sighting, seen, sightings) {
        if (seen->timeline && seen->timeline < highest && seen->timeline != reported) {
            reported = seen->timeline;
            list_add(regressions,
                     json_pack("{so so sI sI}", "at_s", judge_offset(judge, seen->time), "node",
                               json_text(seen->node), "from", highest, "to", seen->timeline));
        }
        highest = MAX(highest, seen->timeline);
    }
    return regressions;
}

typedef struct {
    const char *claimed, *sql; /* both NULL while the two agree */
    Micros since;
} Dispute;

static Dispute compare_claim(const RawEvent *claim, const RawEvent *role) {
    if (!claim || !role)
        return (Dispute){0};
    const char *node = event_text(role, "node"), *sql = event_text(role, "role");
    gboolean claimed = strcmp(event_text(claim, "primary"), node) == 0 ||
                       names_include(json_at(claim->fields, "primaries"), node);
    if (!claimed)
        return (Dispute){0};
    if (strcmp(sql, "primary") != 0)
        return (Dispute){"primary", sql, 0};
    const char *sync_names = json_text_at(role->fields, "sync_names");
    if (json_array_size(json_at(claim->fields, "synchronous")) && sync_names && !*sync_names)
        return (Dispute){"synchronous", "asynchronous", 0};
    return (Dispute){0};
}

static void end_dispute(const Judge *judge, json_t *denied, const char *node, Dispute dispute,
                        Micros time) {
    if (dispute.claimed && time - dispute.since > LONGEST_POLLING_SKEW)
        list_add(denied,
                 json_pack("{ss ss ss so so}", "node", node, "claimed", dispute.claimed, "sql",
                           dispute.sql, "start_s", judge_offset(judge, dispute.since), "seconds",
                           json_seconds(time - dispute.since)));
}

static void find_denied_claims(const Judge *judge, const char *node, json_t *denied) {
    const Evidence *run = judge->run;
    const RawEvent *claim = NULL, *role = NULL;
    Dispute dispute = {0};
    ARRAY_EACH(const RawEvent, event, run->events.list) {
        if (event->time > run->end)
            break;
        if (event_is(event, "claim"))
            claim = event;
        else if (event_is(event, "role") && strcmp(event_text(event, "node"), node) == 0)
            role = event;
        else
            continue;
        Dispute now = compare_claim(claim, role);
        if (g_strcmp0(now.sql, dispute.sql) != 0) {
            end_dispute(judge, denied, node, dispute, event->time);
            dispute = now;
            dispute.since = event->time;
        }
    }
    end_dispute(judge, denied, node, dispute, run->end);
}

void measure_roles(Judge *judge) {
    json_t *denied = json_array();
    ARRAY_EACH(const Instance, instance, judge->run->instances) {
        find_denied_claims(judge, instance->name, denied);
    }
    json_put(judge->report, "denied_claims", denied);
    json_put(judge->report, "timeline_regressions", find_regressions(judge));
    json_put(judge->report, "sequence", find_sequence(judge->run));
}
