/* What a run did not test, or shows less of than it seems to. Each gives a sentence, or NULL. */
#include "checker/loads.h"
#include "checker/no_failover.h"
#include "checker/outside.h"

#define SAY(...) arena_printf(judge->arena, __VA_ARGS__)

static const char *no_failover(const Judge *judge) {
    const Evidence *run = judge->run;
    if (run->outside)
        return outside_no_failover(judge);
    if (!run->faults->len || run->instances->len == 1 || run->info->any_node_acks ||
        !run->reigns->len || verdict_failed_over(judge->verdict))
        return NULL;
    if (!judge->verdict->failovers->len && judge->verdict->silent_promotions->len)
        return "A standby was promoted, but no failover was completed: it acknowledged no write";
    const char *why = no_failover_explain(judge).why;
    return SAY("%s%s%s",
               judge->verdict->failovers->len
                   ? "No failover came while the fault lasted"
                   : "No failover came, so what one would lose was not tested",
               why ? ": " : "", why ?: "");
}

static const char *wait_missed(const Judge *judge) {
    const Event *first = NULL;
    guint count = 0;
    ARRAY_EACH(const Event, event, judge->run->events->list) {
        if (event->kind == EVENT_WAIT_MISSED && !count++)
            first = event;
    }
    if (!first)
        return NULL;
    return SAY("The scenario waited %.0f s for '%s', which did not come, and went on without it%s",
               IN_SECONDS(first->missed.waited), first->missed.until ?: "",
               count > 1
                   ? SAY(". So did %s", judge_count(judge, count - 1, "more wait", "more waits"))
                   : "");
}

static const char *role_recalled(const Judge *judge) {
    const Event *event = events_last(judge->run->events, EVENT_ROLE_RECALLED);
    return event && event->text ? SAY("%.200s", event->text) : NULL;
}

static gboolean has_switchover(const Evidence *run) {
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (fault_is(fault, TRAIT_SWITCHES) && !fault_is(fault, TRAIT_FORCES))
            return TRUE;
    }
    return FALSE;
}

static const char *no_lag(const Judge *judge) {
    const Verdict *verdict = judge->verdict;
    if (!verdict->failovers->len || verdict->loss_window_s != 0 || has_switchover(judge->run) ||
        !evidence_stayed_asynchronous(judge->run))
        return NULL;
    if (judge->run->outside)
        return "Nothing was lost this time, but commits waited for no standby. Unless the storage "
               "below replicates them, a failover to a standby that lags loses acknowledged writes";
    return "Nothing was lost because the standbys had no lag. Replication is asynchronous, so a "
           "standby that lags loses acknowledged writes in the same failover";
}

static const char *erased_reads(const Judge *judge) {
    const Verdict *verdict = judge->verdict;
    json_int_t transactions =
        json_integer_value(json_at(verdict->isolation, "cancelled_sync.readers_set_aside"));
    /* Where acknowledged writes were lost, it goes without saying that they had been read. */
    gint64 reads = verdict->loss_window_s == 0 ? verdict->reads_of_erased_writes : 0;
    if (!transactions && !reads)
        return NULL;
    return SAY("%s%s%s read commits that were then erased. Those had not been acknowledged, so no "
               "invariant counts it",
               transactions ? judge_count(judge, transactions, "transaction", "transactions") : "",
               transactions && reads ? " and " : "",
               reads ? judge_count(judge, reads, "query", "queries") : "");
}

static const char *two_primaries(const Judge *judge) {
    const Verdict *verdict = judge->verdict;
    if (!(verdict->two_primaries_s > 0) ||
        verdict->invariants[INVARIANT_SINGLE_ACKER].ruling == RULING_VIOLATED)
        return NULL;
    return SAY("Two instances were primaries for %.1f s, though only one acknowledged these "
               "clients' writes. %s",
               verdict->two_primaries_s,
               evidence_began_synchronous(judge->run)
                   ? "A client that reaches the old one reads stale rows"
                   : "Clients that reach both would split the brain");
}

static const char *connections_refused(const Judge *judge) {
    const Ledger *ledger = judge->run->ledger;
    guint64 refusals = 0, shut_out = 0;
    for (guint i = 0; i < ledger->clients->len; i++) {
        const Client *client = ledger_client(ledger, i);
        guint64 before = refusals;
        ARRAY_EACH(const Failure, failure, client->failures) {
            refusals += evidence_is_own_crowding(
                judge->run, errors_at(&ledger->errors, failure->error)->message);
        }
        shut_out += refusals > before && !client->writes->len && !client->reads->len;
    }
    if (!refusals)
        return NULL;
    return SAY("%s refused for want of room (53300)%s. The lab's own clients had filled "
               "max_connections, so that alone is not downtime: run fewer writers, or raise it",
               judge_count(judge, refusals, "connection was", "connections were"),
               shut_out ? SAY(", and %" G_GUINT64_FORMAT " of %u clients never got one", shut_out,
                              ledger->clients->len)
                        : "");
}

static const char *operation_refused(const Judge *judge) {
    ARRAY_EACH(const TimedFault, fault, judge->run->faults) {
        if (fault->event->error)
            return SAY("An operation was turned down, so its effect was not tested: %.300s",
                       fault->event->error);
    }
    return NULL;
}

static const char *fault_unmeasured(const Judge *judge) {
    const Evidence *run = judge->run;
    g_autoptr(GHashTable) applied = g_hash_table_new(g_int64_hash, g_int64_equal);
    ARRAY_EACH(TimedFault, fault, run->faults) {
        if (!fault->event->error)
            g_hash_table_insert(applied, (gpointer)&fault->event->number, fault);
    }
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind != EVENT_FAULT_PROBE || event->probe.ok != MAYBE_UNKNOWN ||
            event->probe.phase != PHASE_APPLY)
            continue;
        const TimedFault *fault = g_hash_table_lookup(applied, &event->probe.fault);
        if (fault)
            return SAY("Nothing measured the effect of '%s': %s", fault->text,
                       event->probe.detail ?: "its probe saw nothing");
    }
    return NULL;
}

/* Status 0 is a shutdown that the stack asked for, as in a demotion. */
static const char *service_died(const Judge *judge) {
    const Evidence *run = judge->run;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind == EVENT_SERVICE_EXIT && !event->service.asked && event->service.status &&
            event->time >= run->start && event->time <= run->end)
            return SAY("%s on %s ended by itself at %+.1f s, with status %" G_GINT64_FORMAT,
                       event->service.name ?: "A program", event->node ?: "a node",
                       judge_offset(judge, event->time), event->service.status);
    }
    return NULL;
}

static const char *table_touched(const Judge *judge) {
    const TimedFault *fault = judge->run->sql_on_tables;
    return fault
               ? SAY("The scenario's own SQL at %+.1f s names the clients' table, so what happened "
                     "to their writes may be its doing and not the stack's",
                     judge_offset(judge, fault->applied))
               : NULL;
}

static const char *differences(const Judge *judge) {
    g_autoptr(GString) keys = g_string_new(NULL);
    ARRAY_EACH(const Difference, difference, judge->verdict->differences) {
        if (difference->may_change_verdict)
            g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", difference->key);
    }
    return keys->len ? SAY("The lab's cluster differs from yours in ways that may change the "
                           "verdict: %s",
                           keys->str)
                     : NULL;
}

static const char *ended_early(const Judge *judge) {
    const Evidence *run = judge->run;
    if (run->info->timers.settle || !run->info->timers.horizon || !run->wait ||
        !run->wait->converged || run->last_heal == TIME_NEVER)
        return NULL;
    return SAY("An earlier release made this run, and stopped the clients %.1f s after the heal. "
               "The stack may have reacted later",
               tenths(MAX(run->end - run->last_heal, 0)));
}

static const char *(*const finders[CAVEAT_COUNT])(const Judge *judge) = {
    [CAVEAT_NO_FAILOVER] = no_failover,
    [CAVEAT_WAIT_MISSED] = wait_missed,
    [CAVEAT_ROLE_RECALLED] = role_recalled,
    [CAVEAT_NO_LAG] = no_lag,
    [CAVEAT_ERASED_READS] = erased_reads,
    [CAVEAT_TWO_PRIMARIES] = two_primaries,
    [CAVEAT_CONNECTIONS_REFUSED] = connections_refused,
    [CAVEAT_OPERATION_REFUSED] = operation_refused,
    [CAVEAT_FAULT_UNMEASURED] = fault_unmeasured,
    [CAVEAT_SERVICE_DIED] = service_died,
    [CAVEAT_TABLE_TOUCHED] = table_touched,
    [CAVEAT_DIFFERENCES] = differences,
    [CAVEAT_ENDED_EARLY] = ended_early,
    [CAVEAT_ERASED_CHANGES] = caveat_erased_changes,
    [CAVEAT_LOAD_STUCK] = caveat_load_stuck,
    [CAVEAT_ONE_URL] = outside_one_url,
    [CAVEAT_OUT_OF_SIGHT] = outside_out_of_sight,
    [CAVEAT_STALLED] = outside_stalled,
    [CAVEAT_TABLE_ERASED] = outside_table_erased,
    [CAVEAT_LEFT_BEHIND] = outside_left_behind,
};

void judge_caveats(Judge *judge) {
    for (CaveatCode code = CAVEAT_OTHER + 1; code < CAVEAT_COUNT; code++) {
        const char *text = finders[code](judge);
        if (text)
            ARRAY_ADD(Caveat, judge->verdict->caveats, code,
                      g_str_has_suffix(text, ".") ? text : SAY("%s.", text));
    }
}
