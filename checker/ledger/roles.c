/* What the instances said over SQL: the sequence of roles, timelines that went backwards, and the
 * stack's claims that SQL denied. */
#include "checker/judge.h"

/* Claims and roles are polled apart, so they differ for a moment at every change. */
#define LONGEST_POLLING_SKEW SECONDS(3)

static void add_change(GPtrArray *sequence, const char *node, InstanceRole role, gint64 timeline) {
    const char *name = instance_role_names[role];
    if (sequence->len < MOST_LISTED)
        g_ptr_array_add(sequence,
                        timeline ? g_strdup_printf("%s %s t%" G_GINT64_FORMAT, node, name, timeline)
                                 : g_strdup_printf("%s %s", node, name));
}

/* The first primary, then each change of an instance's role, or of a primary's timeline. */
static char **find_sequence(const Evidence *run) {
    GPtrArray *sequence = g_ptr_array_new();
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    const Event *collect = events_last(run->events, EVENT_COLLECT_START);
    ARRAY_EACH(Event, event, run->events->list) {
        if (event->kind != EVENT_ROLE || !event->node || (collect && event->time > collect->time))
            continue;
        const InstanceState *now = &event->instance;
        const InstanceState *before = g_hash_table_lookup(latest, event->node);
        g_hash_table_insert(latest, (char *)event->node, &event->instance);
        gboolean primary = now->role == ROLE_PRIMARY;
        if (before ? before->role != now->role || (primary && before->timeline != now->timeline)
                   : primary)
            add_change(sequence, event->node, now->role, primary ? now->timeline : 0);
    }
    if (!g_hash_table_size(latest))
        ARRAY_EACH(const Reign, reign, run->reigns) {
            add_change(sequence, evidence_server_name(run, reign->server), ROLE_PRIMARY,
                       reign->timeline);
        }
    g_ptr_array_add(sequence, NULL);
    return (char **)g_ptr_array_free(sequence, FALSE);
}

typedef struct {
    Micros time;
    const char *node;
    gint64 timeline;
} Sighting;

static int compare_sightings(gconstpointer a, gconstpointer b) {
    return ORDER(((const Sighting *)a)->time, ((const Sighting *)b)->time);
}

/* A server began to ack on, or the run ended on, a timeline below one that had acked. */
static void find_regressions(const Judge *judge, GArray *regressions) {
    const Evidence *run = judge->run;
    g_autoptr(GArray) sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
    ARRAY_EACH(const Reign, reign, run->reigns) {
        ARRAY_ADD(Sighting, sightings, reign->first_ack, evidence_server_name(run, reign->server),
                  reign->timeline);
    }
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind == EVENT_DUMP && event->instance.final)
            ARRAY_ADD(Sighting, sightings, event->time, event->node, event->instance.timeline);
    }
    g_array_sort(sightings, compare_sightings);
    gint64 highest = 0, reported = 0;
    ARRAY_EACH(const Sighting, seen, sightings) {
        if (seen->timeline && seen->timeline < highest && seen->timeline != reported &&
            regressions->len < MOST_LISTED) {
            reported = seen->timeline;
            ARRAY_ADD(TimelineRegression, regressions, .at_s = judge_offset(judge, seen->time),
                      .node = judge_text(judge, seen->node ?: ""), .from = highest,
                      .to = seen->timeline);
        }
        highest = MAX(highest, seen->timeline);
    }
}

typedef struct {
    const char *claimed, *sql; /* both NULL while the two agree */
    Micros since;
} Dispute;

static Dispute compare_claim(const char *node, const ClaimEvent *claim,
                             const InstanceState *state) {
    if (!claim || !state ||
        (g_strcmp0(claim->primary, node) != 0 && !g_strv_contains(claim->primaries, node)))
        return (Dispute){0};
    if (state->role != ROLE_PRIMARY)
        return (Dispute){"primary", instance_role_names[state->role], 0};
    if (*claim->synchronous && g_strcmp0(state->sync_names, "") == 0)
        return (Dispute){"synchronous", "asynchronous", 0};
    return (Dispute){0};
}

static void end_dispute(const Judge *judge, const char *node, Dispute dispute, Micros time) {
    GArray *denied = judge->verdict->denied_claims;
    if (dispute.claimed && time - dispute.since > LONGEST_POLLING_SKEW && denied->len < MOST_LISTED)
        ARRAY_ADD(DeniedClaim, denied, .node = judge_text(judge, node), .claimed = dispute.claimed,
                  .sql = dispute.sql, .start_s = judge_offset(judge, dispute.since),
                  .seconds = tenths(time - dispute.since));
}

static void find_denied_claims(const Judge *judge, const char *node) {
    const Evidence *run = judge->run;
    const ClaimEvent *claim = NULL;
    const InstanceState *state = NULL;
    Dispute dispute = {0};
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->time > run->end)
            break;
        if (event->kind == EVENT_CLAIM)
            claim = &event->claim;
        else if (event_is_of(event, EVENT_ROLE, node))
            state = &event->instance;
        else
            continue;
        Dispute now = compare_claim(node, claim, state);
        if (g_strcmp0(now.sql, dispute.sql) != 0) {
            end_dispute(judge, node, dispute, event->time);
            dispute = now;
            dispute.since = event->time;
        }
    }
    end_dispute(judge, node, dispute, run->end);
}

void measure_roles(Judge *judge) {
    ARRAY_EACH(const DumpedNode, instance, judge->run->instances) {
        find_denied_claims(judge, instance->name);
    }
    find_regressions(judge, judge->verdict->timeline_regressions);
    judge->verdict->sequence = arena_strv(judge->arena, find_sequence(judge->run));
}
