#include "checker/evidence.h"

static void name_server(Evidence *run, const char *address, const char *node) {
    guint16 server = names_find_string(&run->ledger->servers, address);
    if (server != NAME_NONE && node)
        run->server_nodes[server] = node;
}

static void name_servers(Evidence *run) {
    run->server_nodes =
        arena_take(run->arena, g_new0(const char *, run->ledger->servers.count + 1), g_free);
    ARRAY_EACH(const NodeInfo, node, run->info->nodes) {
        name_server(run, node->address, node->name);
    }
    ARRAY_EACH(const Event, event, run->outside ? NULL : run->events->list) {
        if (event->kind == EVENT_ROLE || event->kind == EVENT_DUMP)
            name_server(run, event->instance.server, event->node);
    }
}

static const TimedFault *find_first_fault(const GArray *faults) {
    ARRAY_EACH(const TimedFault, fault, faults) {
        if (!fault_is(fault, TRAIT_STAGING))
            return fault;
    }
    return faults->len ? &g_array_index(faults, TimedFault, 0) : NULL;
}

static void set_times(Evidence *run) {
    run->start = run->ledger->first;
    run->end = run->ledger->last;
    const GArray *events = run->events->list;
    if (!run->ledger->records && events->len) {
        run->start = g_array_index(events, Event, 0).time;
        run->end = g_array_index(events, Event, events->len - 1).time;
    }
    /* Probes whose commits hang record nothing more, and there no other client does. */
    const Event *stopped = run->outside ? events_last(run->events, EVENT_COLLECT_START) : NULL;
    run->end = stopped ? MAX(run->end, stopped->time) : run->end;
    run->first_fault = find_first_fault(run->faults);
    run->origin = run->first_fault ? run->first_fault->applied : run->start;
    run->last_heal = run->first_fault ? run->origin : TIME_NEVER;
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        run->last_heal = MAX(run->last_heal, fault->healed);
        if (fault < run->first_fault)
            continue;
        Micros end = fault->healed == TIME_NEVER ? MAX(run->end, fault->applied) : fault->healed;
        spans_add(&run->faulty, fault->applied, end);
    }
    spans_finish(&run->faulty);
}

static const RecoveryWait *find_finished_wait(const Evidence *run) {
    const Event *wait = events_last(run->events, EVENT_RECOVERY_WAIT);
    if (!wait || (run->faults->len && !run->outside && wait->time < run->last_heal))
        return NULL;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (!wait->wait.converged && event->kind == EVENT_HARNESS_ERROR &&
            event->time <= wait->time)
            return NULL;
    }
    return &wait->wait;
}

const Event *evidence_final_dump(const Evidence *run) {
    const Event *found = NULL;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind == EVENT_DUMP && event->instance.final)
            found = event;
    }
    return found;
}

gboolean evidence_dump_is_whole(const Dump *dump, const Event *dumped) {
    return dumped && dump->present && !dump->damaged_line &&
           dumped->instance.rows == (gint64)dump->rows;
}

/* Whether a later primary than the one that was dumped is there, or may be. */
static gboolean may_be_deposed(const Evidence *run, const InstanceState *final) {
    gint64 highest = 0;
    ARRAY_EACH(const Reign, reign, run->reigns) {
        highest = MAX(highest, reign->timeline);
    }
    ARRAY_EACH(const DumpedNode, instance, run->instances) {
        const InstanceState *other = instance->dumped ? &instance->dumped->instance : NULL;
        gint64 timeline = !other ? highest : other->role == ROLE_PRIMARY ? other->timeline : 0;
        if (final->timeline && timeline > final->timeline)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_reign_of(const Evidence *run, const Reign *reign, const InstanceState *state) {
    return g_strcmp0(evidence_server_name(run, reign->server), state->server) == 0 &&
           reign->timeline == state->timeline;
}

/* No failover takes a table away from the primary that has written to it. */
static gboolean was_dropped(const Evidence *run, const Event *missing) {
    ARRAY_EACH(const Reign, reign, run->reigns) {
        if (is_reign_of(run, reign, &missing->instance) && reign->first_ack < missing->time)
            return TRUE;
    }
    return FALSE;
}

/* A later timeline has acked; or timelines do not rank the two, and the other did not stop first.
 */
static const Reign *find_rival(const Evidence *run, const InstanceState *final) {
    Micros since = final->timeline ? TIME_NEVER : -TIME_NEVER;
    ARRAY_EACH(const Reign, reign, run->reigns) {
        if (is_reign_of(run, reign, final))
            since = reign->first_ack;
    }
    ARRAY_EACH(const Reign, reign, run->reigns) {
        gboolean stopped_first = since != TIME_NEVER && reign->last_call < since;
        if (reign->timeline > final->timeline ||
            (reign->timeline == final->timeline && !is_reign_of(run, reign, final) &&
             !stopped_first))
            return reign;
    }
    return NULL;
}

/* Why a row's absence from a watch's final dump, which came from `final`, proves no loss; or NULL.
 */
static const char *doubt_watched_dump(const Evidence *run, const InstanceState *final) {
    const Reign *rival = find_rival(run, final);
    if (rival)
        return arena_printf(run->arena, "it came from %s, which %s may have replaced",
                            final->server ?: "a server", evidence_server_name(run, rival->server));
    ARRAY_EACH(const Event, event, run->events->list) {
        const InstanceState *other = &event->instance;
        if (event->kind == EVENT_DUMP && other->role == ROLE_PRIMARY &&
            other->timeline >= final->timeline && g_strcmp0(other->server, final->server) != 0)
            return arena_printf(run->arena, "it came from %s, but %s is a primary too",
                                final->server ?: "a server", other->server ?: "another");
        if (event->kind == EVENT_TABLE_MISSING && was_dropped(run, event))
            return arena_printf(
                run->arena,
                "the table vanished from %s with no failover, so somebody may have dropped it",
                other->server);
    }
    return NULL;
}

/* Why the file that is there may not be the state in which the cluster ended. */
static const char *doubt_dump(const Evidence *run) {
    const Event *dumped = evidence_final_dump(run);
    if (!dumped)
        return "nothing shows that its dump finished";
    if (!evidence_dump_is_whole(run->final, dumped))
        return arena_printf(run->arena,
                            "final_ids.txt has %" G_GUINT64_FORMAT " rows, but %" G_GINT64_FORMAT
                            " were dumped",
                            run->final->rows, dumped->instance.rows);
    if (dumped->instance.role != ROLE_PRIMARY)
        return "it did not come from a primary";
    const char *from_outside = run->outside ? doubt_watched_dump(run, &dumped->instance) : NULL;
    if (from_outside)
        return from_outside;
    if (may_be_deposed(run, &dumped->instance))
        return "its primary may have been deposed";
    if (!run->wait)
        return "the wait for recovery did not finish";
    ARRAY_EACH(const Reign, reign, run->reigns) {
        if (reign->last_call > dumped->time)
            return "writes went on after it was dumped";
    }
    return NULL;
}

static const char *doubt_final_state(const Evidence *run) {
    const Event *failed = events_last(run->events, EVENT_FINAL_DUMP_FAILED);
    if (failed)
        return arena_printf(run->arena, "the final dump failed%s%s", failed->text ? ": " : "",
                            failed->text ?: "");
    if (!run->final->present)
        return "the final state is missing: there is no final_ids.txt";
    if (run->final->damaged_line)
        return arena_printf(run->arena,
                            "the final state is damaged: final_ids.txt:%" G_GUINT64_FORMAT
                            " is not a row's id",
                            run->final->damaged_line);
    const char *why = doubt_dump(run);
    return why ? arena_printf(run->arena, "the final state is doubtful: %s", why) : NULL;
}

static const TimedFault *find_sql_on_tables(const Evidence *run) {
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        const char *statement = fault->event->statement;
        if (statement && g_regex_match_simple("\\bpglab\"?\\s*\\.|\\bschema\\s+(if\\s+exists\\s+)?"
                                              "\"?pglab\\b|\\bwrites\\b",
                                              statement, G_REGEX_CASELESS, 0))
            return fault;
    }
    return NULL;
}

static void spans_free(gpointer spans) {
    spans_clear(spans);
    g_free(spans);
}

static void spans_finish_each(gpointer node G_GNUC_UNUSED, gpointer spans,
                              gpointer data G_GNUC_UNUSED) {
    spans_finish(spans);
}

static GHashTable *find_frozen(const GArray *faults) {
    GHashTable *frozen = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, spans_free);
    ARRAY_EACH(const TimedFault, fault, faults) {
        if (!fault_freezes_nodes(fault))
            continue;
        for (const char *const *node = fault->event->nodes; *node; node++) {
            Spans *spans = g_hash_table_lookup(frozen, *node);
            if (!spans) {
                spans = g_new(Spans, 1);
                *spans = spans_new(0);
                g_hash_table_insert(frozen, (char *)*node, spans);
            }
            spans_add(spans, fault->began, fault->healed);
        }
    }
    g_hash_table_foreach(frozen, spans_finish_each, NULL);
    return frozen;
}

Evidence *evidence_load(const char *run_dir, GError **error) {
    g_autoptr(Evidence) run = g_new0(Evidence, 1);
    Recording *recording = &run->recording;
    run->arena = arena_new();
    run->faulty = spans_new(0);
    if (!recording_read(recording, run_dir, run->arena, error) ||
        !(run->loads = load_logs_read(run_dir, run->arena, error)))
        return NULL;
    run->info = &recording->info;
    run->outside = site_is_outside(run->info->site);
    run->events = &recording->events;
    run->ledger = recording->ledger;
    run->final = recording->final;
    run->instances = recording->instances;
    run->faults = faults_from_events(run->events, run->arena);
    run->reigns =
        arena_take(run->arena, reigns_from_ledger(run->ledger), (GDestroyNotify)g_array_unref);
    name_servers(run);
    set_times(run);
    run->wait = find_finished_wait(run);
    run->final_doubt = doubt_final_state(run);
    run->sql_on_tables = find_sql_on_tables(run);
    run->absence_proves_nothing = run->final_doubt || run->sql_on_tables;
    run->frozen =
        arena_take(run->arena, find_frozen(run->faults), (GDestroyNotify)g_hash_table_unref);
    return g_steal_pointer(&run);
}

void evidence_free(Evidence *run) {
    arena_free(run->arena);
    spans_clear(&run->faulty);
    g_free(run);
}

const char *evidence_server_name(const Evidence *run, guint16 server) {
    if (server == NAME_NONE)
        return "an unnamed server";
    return run->server_nodes[server] ?: run->ledger->servers.texts[server].text;
}

gboolean evidence_same_node(const Evidence *run, guint16 a, guint16 b) {
    return g_str_equal(evidence_server_name(run, a), evidence_server_name(run, b));
}

const ClaimEvent *evidence_claim_at(const Evidence *run, Micros time) {
    const ClaimEvent *claim = NULL;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind == EVENT_CLAIM && event->time <= time)
            claim = &event->claim;
    }
    return claim;
}

const InstanceState *evidence_state_at(const Evidence *run, const char *node, Micros time) {
    const InstanceState *state = NULL;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->time > time)
            break;
        if (event_is_of(event, EVENT_ROLE, node))
            state = &event->instance;
    }
    return state;
}

gboolean evidence_outlasts_timers(const Evidence *run, const TimedFault *fault) {
    return !fault->operation && fault->healed - fault->began >= run->info->timers.horizon;
}

const TimedFault *evidence_last_struck(const Evidence *run, Micros time) {
    const TimedFault *latest = NULL;
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (fault->began < time && !fault_is(fault, TRAIT_STAGING))
            latest = fault;
    }
    return latest;
}

gboolean evidence_began_synchronous(const Evidence *run) {
    const char *names = run_info_setting(run->info, "synchronous_standby_names");
    return names && *names;
}

gboolean evidence_stayed_asynchronous(const Evidence *run) {
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind == EVENT_ROLE && event->instance.role == ROLE_PRIMARY &&
            event->instance.sync_names && *event->instance.sync_names)
            return FALSE;
    }
    return run_info_setting_is(run->info, "synchronous_standby_names", "");
}

gboolean evidence_is_own_crowding(const Evidence *run, const char *error) {
    return !run->outside && error_is_crowding(error);
}

const Spans *evidence_frozen(const Evidence *run, const char *node) {
    static GArray no_spans;
    static const Spans never = {.list = &no_spans};
    return (node ? g_hash_table_lookup(run->frozen, node) : NULL) ?: &never;
}
