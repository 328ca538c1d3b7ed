/* Each time another node began to acknowledge writes: when, why, and what the old one did. */
#include "checker/judge.h"

/* Roles are polled, so a new primary's first ack can come before its role is seen. */
#define POLLING_DELAY SECONDS(1)

typedef struct {
    const Reign *from, *to;
    Micros tenure_end;  /* the new server's last ack before yet another took over */
    Micros last_answer; /* the old server's, as a primary */
} Takeover;

static GArray *find_takeovers(const Evidence *run) {
    GArray *takeovers = g_array_new(FALSE, FALSE, sizeof(Takeover));
    if (run->info->any_node_acks)
        return takeovers;
    const Reign *current = NULL;
    ARRAY_EACH(const Reign, reign, run->reigns) {
        if (current && !evidence_same_node(run, current->server, reign->server))
            ARRAY_ADD(Takeover, takeovers, current, reign, reign->last_ack, reign->first_ack);
        else if (takeovers->len)
            g_array_index(takeovers, Takeover, takeovers->len - 1).tenure_end = reign->last_ack;
        current = reign;
    }
    return takeovers;
}

/* `deposed` has, for each server, the takeovers from it, in order. */
static inline void note_answer(GPtrArray *const *deposed, guint16 server, guint32 timeline,
                               Micros called, Micros replied) {
    const GPtrArray *takeovers = server == NAME_NONE ? NULL : deposed[server];
    for (guint i = takeovers ? takeovers->len : 0; i--;) {
        Takeover *takeover = takeovers->pdata[i];
        if (called <= takeover->to->first_ack)
            continue;
        /* After a failback the same server is not the old primary any more. */
        gboolean as_before = timeline && takeover->from->timeline
                                 ? timeline == takeover->from->timeline
                                 : called < takeover->tenure_end;
        if (as_before)
            takeover->last_answer = MAX(takeover->last_answer, replied);
        return;
    }
}

static void find_last_answers(const Ledger *ledger, GArray *takeovers) {
    g_autofree GPtrArray **deposed = g_new0(GPtrArray *, ledger->servers.count + 1);
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    ARRAY_EACH(Takeover, takeover, takeovers) {
        GPtrArray **list = &deposed[takeover->from->server];
        if (!*list) {
            *list = g_ptr_array_new();
            g_ptr_array_add(owned, *list);
        }
        if ((*list)->len < MOST_LISTED)
            g_ptr_array_add(*list, takeover);
    }
    for (guint i = 0; takeovers->len && i < ledger->clients->len; i++) {
        const Client *client = ledger_client(ledger, i);
        ARRAY_EACH(const Write, write, client->writes) {
            if (write->result >= RESULT_WARNING)
                note_answer(deposed, write->server, write->timeline, write->called, write->replied);
        }
        ARRAY_EACH(const Read, read, client->reads) {
            if (!read->in_recovery)
                note_answer(deposed, read->server, read->timeline, read->called, read->replied);
        }
    }
}

/* A fault can still cause a failover for one horizon after its heal. */
static gboolean could_cause(const Evidence *run, const TimedFault *fault,
                            const Takeover *takeover) {
    return fault->began < takeover->to->first_ack &&
           fault->healed >
               MIN(takeover->from->last_ack, takeover->to->first_ack) - run->info->timers.horizon;
}

/* Nothing was done to the old primary, and it still reached a majority of the instances. */
static gboolean was_needless(const Evidence *run, const Takeover *takeover) {
    const char *node = run->server_nodes[takeover->from->server];
    if (!node || !run->instances->len || run->outside)
        return FALSE;
    guint reached = 0;
    ARRAY_EACH(const DumpedNode, instance, run->instances) {
        gboolean parted = FALSE;
        ARRAY_EACH(const TimedFault, fault, run->faults) {
            if (!could_cause(run, fault, takeover))
                continue;
            if (fault_is(fault, TRAIT_SWITCHES) ||
                (!fault_has_cuts(fault) && fault_names(fault, node)))
                return FALSE;
            parted |= fault_separates(fault, node, instance->name);
        }
        reached += !parted;
    }
    return 2 * reached > run->instances->len;
}

/* Without timelines, a deposed primary that acks again after a silence has a second reign. */
static Micros old_primary_last_ack(const Evidence *run, const Takeover *takeover) {
    Micros last = reign_until(takeover->from);
    ARRAY_EACH(const Reign, reign, run->reigns) {
        if (!reign->timeline && reign->server == takeover->from->server &&
            reign->first_ack < takeover->tenure_end)
            last = MAX(last, reign_until(reign));
    }
    return last;
}

/* When the new primary was first seen as one; TIME_NEVER if roles were not recorded. */
static Micros promoted_at(const Evidence *run, const Reign *reign) {
    const char *node = evidence_server_name(run, reign->server);
    Micros since = TIME_NEVER;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->time > reign->first_ack + POLLING_DELAY)
            break;
        if (!event_is_of(event, EVENT_ROLE, node))
            continue;
        if (event->instance.role == ROLE_PRIMARY)
            since = MIN(since, MIN(event->time, reign->first_ack));
        else if (event->time < reign->first_ack)
            since = TIME_NEVER;
    }
    return since;
}

/* Whether a fault that outlasted the stack's timers began under the old primary and was lifted
 * before the promotion, with nothing done to the cluster since. */
static gboolean waited_for_heal(const Evidence *run, const Takeover *takeover, Micros promoted) {
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (fault->began < promoted && fault->lifting > promoted)
            return FALSE;
    }
    const TimedFault *latest = evidence_last_struck(run, promoted);
    return latest && latest->began > takeover->from->first_ack &&
           evidence_outlasts_timers(run, latest);
}

static Failover describe_failover(const Judge *judge, const Takeover *takeover) {
    const Reign *from = takeover->from, *to = takeover->to;
    Micros promoted = promoted_at(judge->run, to);
    return (Failover){.at_s = judge_offset(judge, to->first_ack),
                      .promoted_s = promoted == TIME_NEVER ? NAN : judge_offset(judge, promoted),
                      .from = judge_acker(judge, from->server, from->timeline),
                      .to = judge_acker(judge, to->server, to->timeline),
                      .old_primary_serving_s = tenths(takeover->last_answer - to->first_ack),
                      .needless = was_needless(judge->run, takeover),
                      .after_heal =
                          waited_for_heal(judge->run, takeover, MIN(promoted, to->first_ack))};
}

/* Whether `node` acked from `from` to `to`, or was the last to do so before. */
static gboolean reigned(const Evidence *run, const char *node, Micros from, Micros to) {
    gboolean last = FALSE;
    ARRAY_EACH(const Reign, reign, run->reigns) {
        gboolean own = g_strcmp0(evidence_server_name(run, reign->server), node) == 0;
        if (own && reign->last_ack >= from - POLLING_DELAY && reign->first_ack <= to)
            return TRUE;
        if (reign->first_ack < from)
            last = own;
    }
    return last;
}

static void note_if_silent(Judge *judge, const char *node, Micros promoted, Micros demoted) {
    GArray *found = judge->verdict->silent_promotions;
    if (promoted != TIME_NEVER && found->len < MOST_LISTED &&
        !reigned(judge->run, node, promoted, demoted))
        ARRAY_ADD(SilentPromotion, found, judge_text(judge, node), judge_offset(judge, promoted));
}

static void find_silent_promotions(Judge *judge, const char *node) {
    gboolean standby = FALSE;
    Micros promoted = TIME_NEVER;
    ARRAY_EACH(const Event, event, judge->run->events->list) {
        if (!event_is_of(event, EVENT_ROLE, node))
            continue;
        if (event->instance.role == ROLE_STANDBY) {
            note_if_silent(judge, node, promoted, event->time);
            promoted = TIME_NEVER;
            standby = TRUE;
        } else if (event->instance.role == ROLE_PRIMARY && standby) {
            promoted = MIN(promoted, event->time);
        }
    }
    note_if_silent(judge, node, promoted, TIME_NEVER);
}

void measure_failovers(Judge *judge) {
    const Evidence *run = judge->run;
    Verdict *verdict = judge->verdict;
    g_autoptr(GArray) takeovers = find_takeovers(run);
    find_last_answers(run->ledger, takeovers);

    Micros began = run->first_fault ? run->first_fault->began : run->start;
    gboolean is_timed = !run->outside || run->first_fault;
    ARRAY_EACH(const Takeover, takeover, takeovers) {
        if (is_timed && isnan(verdict->takeover_s) && takeover->to->first_ack >= began) {
            verdict->takeover_s = judge_offset(judge, takeover->to->first_ack);
            verdict->old_primary_last_ack_s =
                judge_offset(judge, old_primary_last_ack(run, takeover));
        }
        spans_add(&judge->old_primary_serving, takeover->to->first_ack, takeover->last_answer);
        g_array_append_val(judge->takeovers, takeover->to->first_ack);
        if (verdict->failovers->len == MOST_LISTED)
            continue;
        Failover failover = describe_failover(judge, takeover);
        verdict->needless_failovers += failover.needless;
        g_array_append_val(verdict->failovers, failover);
    }
    spans_finish(&judge->old_primary_serving);
    verdict->old_primary_serving_s = tenths(spans_total(&judge->old_primary_serving));
    if (!run->reigns->len || run->info->any_node_acks)
        return;
    ARRAY_EACH(const DumpedNode, instance, run->instances) {
        find_silent_promotions(judge, instance->name);
    }
}
