#include "checker/no_failover.h"

static gboolean strikes(const TimedFault *fault, const char *node) {
    if (fault_is(fault, TRAIT_STAGING))
        return FALSE;
    ARRAY_EACH(const NamePair, cut, fault->event->cuts) {
        if (g_str_equal(cut->from, node) || g_str_equal(cut->to, node))
            return TRUE;
    }
    return fault_names(fault, node);
}

/* The longest fault on the node, or on one of its links; NULL if there is none. */
static const TimedFault *longest_on(const Evidence *run, const char *node) {
    const TimedFault *longest = NULL;
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (strikes(fault, node) &&
            (!longest || fault->healed - fault->began > longest->healed - longest->began))
            longest = fault;
    }
    return longest;
}

static gboolean is_in_force(const TimedFault *fault, Micros time) {
    return fault->began <= time && time < fault->lifting;
}

/* With `wholly`, a fault on only some of the node's processes does not count. */
static gboolean is_stopped(const Evidence *run, const char *node, Micros time, gboolean wholly) {
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (is_in_force(fault, time) && fault_is(fault, TRAIT_ENDS | TRAIT_FREEZES) &&
            fault_names(fault, node) && (fault->event->whole || !wholly))
            return TRUE;
    }
    return FALSE;
}

static gboolean are_parted(const Evidence *run, const char *a, const char *b, Micros time) {
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (is_in_force(fault, time) && fault_is(fault, TRAIT_PARTS) && fault->event->whole &&
            fault_separates(fault, a, b))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_store(const Evidence *run, const char *name, Micros time) {
    guint members = 0, reached = 0;
    ARRAY_EACH(const NodeInfo, node, run->info->nodes) {
        members += node->control;
        reached += node->control && !is_stopped(run, node->name, time, node->database) &&
                   !are_parted(run, name, node->name, time);
    }
    return !members || 2 * reached > members;
}

/* Looks at the standbys as the fault on the primary was about to end. */
static NoFailover explain_by_standbys(const Judge *judge, const char *primary,
                                      const TimedFault *fault) {
    const Evidence *run = judge->run;
    Micros end = MIN(fault->lifting, run->end);
    Micros time = MAX(end - SECONDS(1), fault->began / 2 + end / 2);
    const ClaimEvent *claim = evidence_claim_at(run, fault->began);
    gboolean synchronous = evidence_began_synchronous(run) && claim && *claim->synchronous;
    g_autoptr(GString) left = g_string_new(NULL);
    guint running = 0, synchronous_left = 0, count = 0;
    ARRAY_EACH(const DumpedNode, node, run->instances) {
        const InstanceState *state = evidence_state_at(run, node->name, time);
        if (g_str_equal(node->name, primary) || is_stopped(run, node->name, time, TRUE) ||
            (state && state->role == ROLE_DOWN))
            continue;
        running++;
        if (!has_store(run, node->name, time))
            continue;
        g_string_append_printf(left, "%s%s", count++ ? ", " : "", node->name);
        synchronous_left += synchronous && g_strv_contains(claim->synchronous, node->name);
    }
    if (!running)
        return (NoFailover){"no standby was left running", TRUE};
    if (!count)
        return (NoFailover){"no standby could reach the control store", FALSE};
    if (synchronous && !synchronous_left)
        return (NoFailover){arena_printf(judge->arena,
                                         "no synchronous standby was left, and promoting %s could "
                                         "have lost acknowledged writes",
                                         left->str),
                            TRUE};
    if (synchronous && synchronous_left < g_strv_length((char **)claim->synchronous))
        return (NoFailover){arena_printf(judge->arena,
                                         "of the synchronous standbys only %s was left, which may "
                                         "lack acknowledged writes",
                                         left->str),
                            TRUE};
    return (NoFailover){0};
}

static const char *first_primary(const Evidence *run) {
    return run->reigns->len ? evidence_server_name(run, g_array_index(run->reigns, Reign, 0).server)
                            : "";
}

NoFailover no_failover_explain(const Judge *judge) {
    const Evidence *run = judge->run;
    if (run->info->never_fails_over)
        return (NoFailover){judge_text(judge, run->info->never_fails_over), FALSE};
    const char *primary = first_primary(run);
    const TimedFault *fault = longest_on(run, primary);
    if (!run->instances->len)
        return (NoFailover){0};
    if (!fault)
        return (NoFailover){"no fault struck the primary", FALSE};
    if (judge->verdict->downtime.ended_by == ENDED_BY_NONE)
        return (NoFailover){"the primary went on serving", FALSE};
    NoFailover found = explain_by_standbys(judge, primary, fault);
    if (!found.why && !fault->operation && !evidence_outlasts_timers(run, fault))
        found.why = arena_printf(
            judge->arena, "the fault lasted %.1f s, and the stack may take %.0f s to react",
            tenths(fault->healed - fault->began), IN_SECONDS(run->info->timers.horizon));
    return found;
}

gboolean no_failover_is_proven(const Evidence *run) {
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (fault->operation ? !fault_is(fault, TRAIT_STAGING)
                             : evidence_outlasts_timers(run, fault))
            return TRUE;
    }
    return run->info->never_fails_over || !run->faults->len;
}
