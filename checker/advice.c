#include "checker/advice.h"

#include "checker/no_failover.h"

static void say(Judge *judge, const char *sentence) {
    GPtrArray *advice = judge->verdict->advice;
    if (!g_ptr_array_find_with_equal_func(advice, sentence, g_str_equal, NULL))
        g_ptr_array_add(advice, (char *)sentence);
}

/* Says the remedy and what comes of it, unless the cluster has it already. */
static gboolean offer(Judge *judge, const char *remedy, const char *effect) {
    if (!remedy || !*remedy)
        return FALSE;
    int length = (int)strlen(remedy) - g_str_has_suffix(remedy, ".");
    say(judge, arena_printf(judge->arena, "%.*s. %s", length, remedy, effect));
    return TRUE;
}

#define WRITES_WAIT "Writes then wait while no standby is in reach."

const char *advise_on_loss(Judge *judge) {
    const Verdict *verdict = judge->verdict;
    const RunInfo *info = judge->run->info;
    gboolean failed_over = verdict->failovers->len > 0;
    if (!verdict->lost_clean_acks) {
        say(judge,
            "Look for a proxy or driver that sends a statement again after losing its answer.");
        return NULL;
    }
    if (verdict->timeline_regressions->len) {
        say(judge, "A server on an older timeline became the primary. Let none lead once a later "
                   "timeline has acknowledged writes.");
        return "the timeline went backwards";
    }
    if (run_info_setting_is(info, "fsync", "off") && !failed_over) {
        offer(judge, info->remedies.fsync, "A commit is then on disk before it is acknowledged.");
        return "fsync is off";
    }
    if (run_info_setting_is(info, "synchronous_commit", "off") ||
        (run_info_setting_is(info, "synchronous_commit", "local") && failed_over)) {
        offer(judge, info->remedies.commit,
              "A commit then waits for the disk, and for the synchronous standbys.");
        return "commits do not wait";
    }
    if (evidence_stayed_asynchronous(judge->run) && failed_over) {
        offer(judge, info->remedies.synchronous, WRITES_WAIT);
        return "asynchronous replication";
    }
    if (verdict->unreplicated_acks > 0) {
        if (!offer(judge, info->remedies.synchronous, WRITES_WAIT))
            say(judge, "The primary went on without a synchronous standby, though its settings "
                       "forbid that. Its log says who changed synchronous_standby_names.");
        return "synchronous replication lapsed";
    }
    /* From outside, it may have gone unseen that replication lapsed. */
    say(judge, evidence_began_synchronous(judge->run) && failed_over && !judge->run->outside
                   ? "A standby that lacked acknowledged writes was promoted. The stack's logs say "
                     "why it chose that one."
                   : "Check whether replication was synchronous, and whether the server that holds "
                     "the final state had every commit.");
    return NULL;
}

const char *advise_on_split_brain(Judge *judge) {
    const Remedies *remedies = &judge->run->info->remedies;
    if (offer(judge, remedies->fencing, "The old primary then stops before another takes over."))
        return NULL;
    if (evidence_began_synchronous(judge->run) || !offer(judge, remedies->synchronous, WRITES_WAIT))
        say(judge,
            "The old primary was not stopped in time. Its log says what it was waiting for.");
    return NULL;
}

const char *advise_on_unexpected_rows(Judge *judge) {
    say(judge, judge->run->sql_on_tables
                   ? "The scenario's own SQL names the clients' table, and may have written there."
                   : "Look for another writer to the lab's table, or a proxy that reports an error "
                     "for a statement that it went on to run.");
    return NULL;
}

const char *advise_on_recovery(Judge *judge) {
    say(judge,
        judge->run->sql_on_tables
            ? "The scenario's own SQL names the clients' table, and may have stopped them."
            : "The cluster needs a person after this fault. The stack's logs say what it was "
              "waiting for.");
    return NULL;
}

static gboolean was_primary(const Evidence *run, const char *node) {
    ARRAY_EACH(const Reign, reign, run->reigns) {
        if (g_str_equal(evidence_server_name(run, reign->server), node))
            return TRUE;
    }
    return FALSE;
}

/* An event in which another node is a primary on the timeline that `node` was promoted to. */
static const Event *find_twin(const Evidence *run, const char *node) {
    gint64 timeline = 0;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind != EVENT_ROLE || !event->node || event->instance.role != ROLE_PRIMARY)
            continue;
        if (g_str_equal(event->node, node))
            timeline = event->instance.timeline;
        else if (timeline > 1 && event->instance.timeline == timeline)
            return event;
    }
    return NULL;
}

const char *advise_on_convergence(Judge *judge) {
    const Verdict *verdict = judge->verdict;
    ARRAY_EACH(const FinalInstance, instance, verdict->instances) {
        if (!instance->error && instance->missing_rows <= 0 && instance->extra_rows <= 0)
            continue;
        const Event *twin = find_twin(judge->run, instance->node);
        if (twin) {
            say(judge, arena_printf(judge->arena,
                                    "%s and then %s were promoted to timeline %d, so a rewind "
                                    "cannot tell them apart. Clone %s anew.",
                                    instance->node, twin->node, (int)twin->instance.timeline,
                                    instance->node));
            return NULL;
        }
        if (verdict->failovers->len && was_primary(judge->run, instance->node) &&
            offer(judge, judge->run->info->remedies.rejoin,
                  arena_printf(judge->arena, "A former primary, as %s is, can then rejoin.",
                               instance->node)))
            return NULL;
        say(judge, arena_printf(judge->arena, "%s did not rejoin by itself. Its logs %ssay why.",
                                instance->node, judge->run->outside ? "" : "in stack/ "));
        return NULL;
    }
    say(judge, "The cluster needs a person after this fault. The stack's logs say what it was "
               "waiting for.");
    return NULL;
}

const char *advise_on_isolation(Judge *judge) {
    say(judge, "Use a stricter isolation level, or keep these transactions off standbys and "
               "asynchronous failovers.");
    return NULL;
}

const char *advise_on_archive(Judge *judge) {
    say(judge,
        "Take a base backup after each failover. With archive_mode: always, standbys archive "
        "what a lost primary could not. stack/archive-postgres.log shows where replay ended.");
    return NULL;
}

const char *advise_on_change_stream(Judge *judge) {
    const ChangeStream *stream = &judge->verdict->change_stream;
    if (stream->end == STREAM_SLOT_INVALID) {
        say(judge, "Raise max_slot_wal_keep_size, or keep the consumer from falling so far "
                   "behind.");
        return "the slot was invalidated";
    }
    if (stream->end == STREAM_SLOT_MISSING && stream->kind == SLOT_PLAIN) {
        offer(judge, judge->run->info->remedies.slots,
              "The stack then keeps the slot, on the standbys too.");
        say(judge, "From PostgreSQL 17, make the slot with failover = true, and set "
                   "sync_replication_slots and hot_standby_feedback on the standbys.");
    } else if (stream->end == STREAM_DRAINED && stream->keeps_offset &&
               judge->verdict->failovers->len) {
        say(judge, "The consumer may have got changes that the new primary never had. From "
                   "PostgreSQL 17, synchronized_standby_slots holds those back.");
        return "the consumer resumed from its own offset";
    } else {
        say(judge, "The new primary had no usable copy of the slot. Its log says why.");
    }
    return stream->end == STREAM_SLOT_MISSING ? "the slot was lost" : NULL;
}

void advise_on_the_rest(Judge *judge) {
    const Verdict *verdict = judge->verdict;
    const Remedies *remedies = &judge->run->info->remedies;
    gboolean stuck =
        verdict->downtime.ended_by == ENDED_BY_HEAL || verdict->downtime.ended_by == ENDED_BY_NEVER;
    if (stuck && verdict_caveat(verdict, CAVEAT_NO_FAILOVER) &&
        !offer(judge, remedies->failover, "The stack can then replace a primary that is lost.") &&
        no_failover_explain(judge).lacked_candidate)
        offer(judge, remedies->candidates,
              "A standby that may take over is then likelier to be left.");
    if (verdict->cancelled_sync.erased && verdict->ruling == RULING_HOLDS)
        say(judge, "Treat a commit that comes with a warning as unknown: some were erased. "
                   "PostgreSQL gives that warning when a client cancels its wait for a standby.");
}
