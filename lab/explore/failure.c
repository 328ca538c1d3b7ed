/* A cause must come out the same whenever a schedule fails in the same way, so each is coarse. */
#include "lab/explore/failure.h"

#include <math.h>

#define OLDER_TIMELINE "the cluster went back to an older timeline"

static gboolean lost_after_promotion(const Verdict *verdict) {
    const json_t *lost = json_at(verdict->invariants[INVARIANT_DURABILITY].evidence, "lost");
    ARRAY_EACH(const Failover, failover, verdict->failovers) {
        for (size_t i = 0; i < json_array_size(lost); i++) {
            const json_t *range = json_array_get(lost, i);
            if (g_strcmp0(json_text_at(range, "server"), failover->from.server) == 0 &&
                json_integer_value(json_at(range, "timeline")) == failover->from.timeline &&
                json_number_value(json_at(range, "last_s")) >
                    fmin(failover->promoted_s, failover->at_s))
                return TRUE;
        }
    }
    return FALSE;
}

static const char *cause_of_loss(const Verdict *verdict) {
    if (verdict->timeline_regressions->len)
        return OLDER_TIMELINE;
    if (verdict->duplicated_rows && !verdict->lost_clean_acks)
        return "rows were stored twice";
    if (!verdict->failovers->len)
        return verdict->silent_promotions->len
                   ? "a standby was promoted, and the old primary alone took writes"
                   : "writes were erased with no failover";
    return lost_after_promotion(verdict) ? "a deposed primary went on acknowledging writes"
                                         : "a standby that lacked writes was promoted";
}

static const char *cause_of_two_ackers(const Verdict *verdict) {
    ARRAY_EACH(const Failover, failover, verdict->failovers) {
        if (failover->from.timeline > 0 && failover->from.timeline == failover->to.timeline)
            return "two standbys were promoted to one timeline";
    }
    return verdict->timeline_regressions->len ? OLDER_TIMELINE
                                              : "a deposed primary went on acknowledging writes";
}

/* The first node that never rejoined, by design or against it. `node` may be NULL for any. */
static const Incident *left_out(const Verdict *verdict, const char *node, gboolean by_design) {
    ARRAY_EACH(const Incident, incident, verdict->incidents) {
        if (incident->kind == INCIDENT_NEVER_REJOINED && !incident->design == !by_design &&
            (!node || g_strcmp0(incident->node, node) == 0))
            return incident;
    }
    return NULL;
}

/* NULL if the stack's design explains it, lest that hide every other way to end badly. */
static const char *cause_of_ending(const Verdict *verdict, InvariantId id) {
    int primaries = 0;
    ARRAY_EACH(const FinalInstance, instance, verdict->instances) {
        primaries += instance->role == ROLE_PRIMARY && !left_out(verdict, instance->node, TRUE);
    }
    if (primaries != 1)
        return primaries ? "there are two primaries" : "there is no primary";
    if (id == INVARIANT_RECOVERY)
        return "the primary takes no writes";
    const Incident *incident = left_out(verdict, NULL, FALSE);
    if (incident)
        return incident->cause ?: "";
    return left_out(verdict, NULL, TRUE) ? NULL : "the stack does not call itself whole";
}

static const char *cause_of_violation(const Verdict *verdict, InvariantId id) {
    switch (id) {
    case INVARIANT_DURABILITY:
        return cause_of_loss(verdict);
    case INVARIANT_SINGLE_ACKER:
        return cause_of_two_ackers(verdict);
    case INVARIANT_RECOVERY:
    case INVARIANT_CONVERGENCE:
        return cause_of_ending(verdict, id);
    default:
        return verdict->failovers->len ? "with a failover" : "with no failover";
    }
}

static void add(GArray *failures, Symptom symptom, const char *cause) {
    RunFailure failure = {symptom, g_intern_string(cause ?: "")};
    ARRAY_EACH(const RunFailure, known, failures) {
        if (failure_equal(*known, failure))
            return;
    }
    g_array_append_val(failures, failure);
}

GArray *failures_of(const Verdict *verdict) {
    GArray *failures = g_array_new(FALSE, FALSE, sizeof(RunFailure));
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        const char *cause = verdict->invariants[id].ruling == RULING_VIOLATED
                                ? cause_of_violation(verdict, id)
                                : NULL;
        if (cause)
            add(failures, id, cause);
    }
    ARRAY_EACH(const Incident, incident, verdict->incidents) {
        if (!incident->design && incident->kind < INCIDENT_NEVER_REJOINED)
            add(failures, INVARIANT_COUNT + incident->kind, incident->cause);
    }
    return failures;
}
