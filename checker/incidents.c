/* Outages and errors that break no invariant, and that a user would still report. They change no
 * ruling. Each is looked up in what the stack documents as its design. */
#include "checker/harm.h"
#include "checker/judge.h"
#include "history/logs.h"

#define SAY(...) arena_printf(judge->arena, __VA_ARGS__)

/* Steps and polls are this inexact. */
#define LEEWAY SECONDS(1)

/* How far from a change of role its reason is logged. */
#define LOGGED_WITHIN SECONDS(15)

enum { MOST_LINES = 5000 };

typedef struct {
    Incident incident;
    Span span;         /* in which the logs may explain it */
    unsigned given;    /* Circumstance */
    const char *error; /* of an operation */
} Suspect;

static const GArray *read_logs(const Judge *judge, Span span, const char *words) {
    return logs_read(judge->run->recording.dir,
                     (LogFilter){span.start, span.end, words, MOST_LINES}, judge->run->arena);
}

static const char *template_of(const Judge *judge, const char *text) {
    return arena_take(judge->arena, log_template(text), g_free);
}

static gboolean matches(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return regex && text && g_regex_match(regex, text, 0, NULL);
}

static gboolean has_sign(const Judge *judge, const Suspect *suspect, const char *sign) {
    ARRAY_EACH(const TimedFault, fault, judge->run->faults) {
        if (fault_is(fault, TRAIT_STAGING) && fault->began < suspect->span.end &&
            matches(sign, fault->text))
            return TRUE;
    }
    return matches(sign, suspect->error) || read_logs(judge, suspect->span, sign)->len;
}

static const char *find_design(const Judge *judge, const Suspect *suspect) {
    const RunInfo *info = judge->run->info;
    if (suspect->incident.kind == INCIDENT_NO_FAILOVER && info->never_fails_over)
        return info->never_fails_over;
    ARRAY_EACH(const DesignRule, rule, info->design) {
        if (rule->incident == suspect->incident.kind && !(rule->given & ~suspect->given) &&
            (!rule->sign || has_sign(judge, suspect, rule->sign)))
            return rule->why;
    }
    return NULL;
}

static gboolean is_listed(const Verdict *verdict, const Incident *incident) {
    ARRAY_EACH(const Incident, known, verdict->incidents) {
        if (g_str_equal(known->text, incident->text) &&
            g_strcmp0(known->cause, incident->cause) == 0 && !known->design == !incident->design)
            return TRUE;
    }
    return FALSE;
}

/* One that comes again is counted, and listed once. */
static void add(Judge *judge, const Suspect *suspect) {
    Verdict *verdict = judge->verdict;
    const GArray *design = judge->run->info->design;
    Incident incident = suspect->incident;
    incident.node = judge_text(judge, incident.node);
    incident.design = judge_text(judge, find_design(judge, suspect));
    /* A stack that declares no design may well have one for these. */
    if (!incident.design && !(design && design->len) &&
        suspect->given & (GIVEN_NO_STORE | GIVEN_PRIMARY_RUNS))
        return;
    verdict->findings[incident.kind] += !incident.design;
    if (verdict->incidents->len < MOST_LISTED && !is_listed(verdict, &incident))
        g_array_append_val(verdict->incidents, incident);
}

static gboolean had_role(const Evidence *run, const char *node, InstanceRole role, Micros time) {
    const InstanceState *state = node ? evidence_state_at(run, node, time) : NULL;
    return state && state->role == role;
}

/* The outage that took the second half of the span, with no takeover in all of it; or NULL. */
static const Outage *lasting_outage(const Judge *judge, Span span) {
    ARRAY_EACH(const Micros, takeover, judge->takeovers) {
        if (*takeover > span.start && *takeover < span.end)
            return NULL;
    }
    ARRAY_EACH(const Outage, outage, judge->verdict->outages) {
        Micros start = judge->run->origin + SECONDS(outage->start_s);
        if (outage->connections != ON_OPEN_CONNECTIONS && start <= span.start / 2 + span.end / 2 &&
            start + SECONDS(outage->seconds) >= span.end - LEEWAY)
            return outage;
    }
    return NULL;
}

static gboolean is_candidate(const Evidence *run, const char *node, Span span) {
    return had_role(run, node, ROLE_STANDBY, span.start / 2 + span.end / 2) &&
           had_role(run, node, ROLE_STANDBY, span.end - LEEWAY) && !harm_to_node(run, node, span) &&
           !harm_to_store(run, node, span);
}

/* Some stacks name them only while they have a primary, so those of the last one stand. */
static const char *const *synchronous_at(const Evidence *run, Micros time) {
    static const char *const none[] = {NULL};
    const char *const *names = none;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind == EVENT_CLAIM && event->time <= time &&
            (*event->claim.synchronous || *event->claim.primaries))
            names = event->claim.synchronous;
    }
    return names;
}

/* Only all of the synchronous standbys together are sure to have every acknowledged write. */
static const char *safe_candidate(const Evidence *run, Span span) {
    const char *const *synchronous = synchronous_at(run, span.end - LEEWAY);
    for (const char *const *name = synchronous; *name; name++) {
        if (!is_candidate(run, *name, span) || harm_to_link(run, *name, *synchronous, span))
            return NULL;
    }
    if (*synchronous || !evidence_stayed_asynchronous(run))
        return *synchronous;
    gboolean has_store = FALSE;
    ARRAY_EACH(const NodeInfo, node, run->info->nodes) {
        has_store |= node->control;
    }
    ARRAY_EACH(const DumpedNode, node, run->instances) {
        if (is_candidate(run, node->name, span) &&
            (has_store || 2 * harm_to_peers(run, node->name, span) < run->instances->len))
            return node->name;
    }
    return NULL;
}

/* A slow or lossy link may well have let enough through, so here only a cut counts. */
static unsigned reach_of(const Evidence *run, const char *primary, const char *standby, Span span) {
    unsigned given = harm_cut_link(run, primary, standby, span) ? 0 : GIVEN_STANDBY_REACHED;
    ARRAY_EACH(const NodeInfo, node, run->info->nodes) {
        if (node->control && !harm_cut_link(run, primary, node->name, span))
            given |= GIVEN_STORE_REACHED;
    }
    return given;
}

/* `span` is one in which no fault came or went. */
static void look_for_failover(Judge *judge, Span span) {
    const Evidence *run = judge->run;
    const ClaimEvent *before = evidence_claim_at(run, span.start);
    const ClaimEvent *claim = evidence_claim_at(run, span.end - LEEWAY);
    const Outage *outage = lasting_outage(judge, span);
    const char *candidate = outage && before && claim ? safe_candidate(run, span) : NULL;
    if (!candidate)
        return;
    /* One whose lock had lapsed, and that took it again, is no new primary. */
    gboolean same = before->primary ? g_strcmp0(claim->primary, before->primary) == 0
                                    : had_role(run, claim->primary, ROLE_PRIMARY, span.start);
    gboolean runs = had_role(run, claim->primary, ROLE_PRIMARY, span.end - LEEWAY);
    gboolean harmed = !runs || harm_to_node(run, claim->primary, span) ||
                      harm_to_link(run, claim->primary, candidate, span);
    gboolean brief =
        span.end - run->origin - SECONDS(outage->start_s) < run->info->timers.horizon - 2 * LEEWAY;
    const char *cause = !claim->primary   ? "the stack names no primary"
                        : same && !harmed ? "the primary is unharmed, and takes no writes"
                        : same            ? "the stack still names the old primary"
                                          : "the stack names a new primary, which takes no writes";
    add(judge,
        &(Suspect){{INCIDENT_NO_FAILOVER, candidate, outage->start_s,
                    SAY("no failover came in %.0f s, although %s and the control store were up: %s",
                        IN_SECONDS(span.end - span.start), candidate, cause),
                    cause, NULL},
                   span,
                   (same ? GIVEN_STILL_NAMED : 0) | (runs ? GIVEN_PRIMARY_RUNS : 0) |
                       (harmed ? GIVEN_PRIMARY_HARMED : 0) | (brief ? GIVEN_BRIEF_OUTAGE : 0) |
                       (runs ? reach_of(run, claim->primary, candidate, span) : 0),
                   NULL});
}

/* From `start` until the next fault comes or goes, unless one is coming or going just then. */
static void look_after_change(Judge *judge, Micros start) {
    const Evidence *run = judge->run;
    Span span = {start, run->end};
    gboolean faulty = FALSE;
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (fault->applied > start)
            span.end = MIN(span.end, fault->began);
        else if (!fault->operation && fault->healed > start)
            span.end = MIN(span.end, fault->lifting);
        faulty |= !fault->operation && fault->applied <= start && fault->healed > start;
    }
    Micros horizon = run->info->timers.horizon;
    if (faulty && horizon && span.end - span.start >= horizon - LEEWAY)
        look_for_failover(judge, span);
}

static void find_missing_failovers(Judge *judge) {
    guint looked = 0;
    ARRAY_EACH(const TimedFault, fault, judge->run->faults) {
        if (looked++ == MOST_LISTED)
            break;
        look_after_change(judge, fault->applied);
        if (!fault->operation && fault->healed != TIME_NEVER)
            look_after_change(judge, fault->healed);
    }
}

static gboolean any_fault(const Evidence *run, Span span, unsigned traits) {
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (harm_overlaps(fault, span) && (!traits || fault_is(fault, traits)))
            return TRUE;
    }
    return FALSE;
}

static guint count_role(const Evidence *run, InstanceRole role, Micros time) {
    guint count = 0;
    ARRAY_EACH(const DumpedNode, node, run->instances) {
        count += had_role(run, node->name, role, time);
    }
    return count;
}

static const char *logged_reason(const Judge *judge, const Event *event) {
    const GArray *lines =
        read_logs(judge, (Span){event->time - LOGGED_WITHIN, event->time + LOGGED_WITHIN}, "demot");
    ARRAY_EACH(const LogRecord, line, lines) {
        if (log_is_of(line, event->node))
            return template_of(judge, line->text);
    }
    return "it logged no demotion";
}

static gboolean was_named(const Evidence *run, const char *node, Span span) {
    const ClaimEvent *first = evidence_claim_at(run, span.start);
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind == EVENT_CLAIM && g_strcmp0(event->claim.primary, node) == 0 &&
            (&event->claim == first || (event->time > span.start && event->time <= span.end)))
            return TRUE;
    }
    return FALSE;
}

/* One that was alone with its clients had to step down, whatever the stack. So had one that the
 * stack did not call its primary. */
static void look_at_demotion(Judge *judge, const Event *event) {
    const Evidence *run = judge->run;
    Span span = {event->time - run->info->timers.horizon, event->time};
    guint lost_peers = harm_to_peers(run, event->node, span);
    gboolean lost_store = harm_to_store(run, event->node, span);
    if (harm_to_node(run, event->node, span) || !was_named(run, event->node, span) ||
        any_fault(run, span, TRAIT_SWITCHES | TRAIT_RUNS_SQL) ||
        count_role(run, ROLE_PRIMARY, event->time) ||
        (lost_store && lost_peers && lost_peers + 1 == run->instances->len))
        return;
    const char *cause = logged_reason(judge, event);
    add(judge,
        &(Suspect){{INCIDENT_NEEDLESS_DEMOTION, event->node, judge_offset(judge, event->time),
                    SAY("%s stopped being the primary, although no fault had struck it and "
                        "it reached %s",
                        event->node,
                        !lost_store  ? "the control store"
                        : lost_peers ? "a standby"
                                     : "every standby"),
                    cause, NULL},
                   span,
                   (lost_store ? GIVEN_NO_STORE : 0) | (lost_peers ? GIVEN_NO_PEER : 0),
                   NULL});
}

static void find_needless_demotions(Judge *judge) {
    const Evidence *run = judge->run;
    guint looked = 0;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind == EVENT_ROLE && event->node && event->time <= run->end &&
            event->instance.role != ROLE_PRIMARY && !event->instance.unreachable &&
            looked++ < MOST_LISTED * 10 &&
            had_role(run, event->node, ROLE_PRIMARY, event->time - 1))
            look_at_demotion(judge, event);
    }
}

static void find_refusals(Judge *judge) {
    const Evidence *run = judge->run;
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        const char *error = fault->event->error;
        Span before = {fault->began - run->info->timers.horizon, fault->began};
        if (!error || fault_is(fault, TRAIT_RUNS_SQL) || any_fault(run, before, 0) ||
            count_role(run, ROLE_PRIMARY, fault->began) != 1 ||
            count_role(run, ROLE_DOWN, fault->began))
            continue;
        add(judge,
            &(Suspect){{INCIDENT_REFUSED_OPERATION, *fault->event->nodes,
                        judge_offset(judge, fault->began),
                        SAY("a healthy cluster turned down a %s: %.300s", fault->kind, error),
                        SAY("%s: %s", fault->kind, template_of(judge, error)), NULL},
                       {fault->began, fault->healed},
                       0,
                       error});
    }
}

/* What a node that is stuck says over and over. Its refusals of clients are no reason. */
static const char *commonest_complaint(const Judge *judge, const char *node, Span span,
                                       const char *levels) {
    g_autoptr(json_t) counts = json_object();
    const GArray *lines = read_logs(judge, span, SAY("\\b(%s)\\b(?!.*database system is)", levels));
    const char *commonest = NULL;
    json_int_t most = 0;
    ARRAY_EACH(const LogRecord, line, lines) {
        if (!log_is_of(line, node) || log_relays_older(line, span.start))
            continue;
        const char *text = template_of(judge, line->text);
        json_int_t count = json_integer_value(json_object_get(counts, text)) + 1;
        json_object_set_new(counts, text, json_integer(count));
        if (count > most) {
            most = count;
            commonest = text;
        }
    }
    return commonest;
}

static gboolean was_primary(const Evidence *run, const char *node) {
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event_is_of(event, EVENT_ROLE, node) && event->instance.role == ROLE_PRIMARY)
            return TRUE;
    }
    return FALSE;
}

static void find_left_out(Judge *judge) {
    const Evidence *run = judge->run;
    const Event *final = evidence_final_dump(run);
    if (!final || judge->verdict->invariants[INVARIANT_CONVERGENCE].ruling != RULING_VIOLATED)
        return;
    /* What a node said just after the heal may have passed since. */
    Span span = {run->end - run->info->timers.horizon / 2, run->end};
    ARRAY_EACH(const FinalInstance, instance, judge->verdict->instances) {
        if (g_strcmp0(instance->node, final->node) == 0 ||
            !(instance->error || instance->role == ROLE_PRIMARY || instance->missing_rows > 0 ||
              instance->extra_rows > 0))
            continue;
        const char *state = instance->error                  ? "it is down"
                            : instance->role == ROLE_PRIMARY ? "it is a second primary"
                                                             : "it does not follow the primary";
        /* An agent may pass on all of PostgreSQL's log as errors of its own. */
        const char *complaint = commonest_complaint(judge, instance->node, span, "FATAL|PANIC")
                                    ?: commonest_complaint(judge, instance->node, span, "ERROR");
        add(judge,
            &(Suspect){{INCIDENT_NEVER_REJOINED, instance->node, judge_offset(judge, run->end),
                        SAY("%s never rejoined: %s", instance->node, state), complaint ?: state,
                        NULL},
                       span,
                       was_primary(run, instance->node) ? GIVEN_FORMER_PRIMARY : 0,
                       NULL});
    }
}

static void add_crash(Judge *judge, const char *node, Micros time, const char *text,
                      const char *cause) {
    ARRAY_EACH(const Incident, known, judge->verdict->incidents) {
        if (known->kind == INCIDENT_AGENT_CRASH && g_str_equal(known->cause, cause))
            return;
    }
    add(judge,
        &(Suspect){{INCIDENT_AGENT_CRASH, node, judge_offset(judge, time), text, cause, NULL},
                   .span = {time - LOGGED_WITHIN, time}});
}

static void find_crashes(Judge *judge) {
    const Evidence *run = judge->run;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind != EVENT_SERVICE_EXIT || event->service.asked || !event->service.status ||
            g_strcmp0(event->service.part, "agent") != 0 || event->time < run->start ||
            event->time > run->end)
            continue;
        const char *cause = SAY("ended by itself with status %d", (int)event->service.status);
        add_crash(judge, event->node, event->time,
                  SAY("the HA agent on %s %s", event->node ?: "a node", cause), cause);
    }
    const char *words = run->info->crash_words;
    const GArray *lines = words ? read_logs(judge, (Span){run->start, run->end}, words) : NULL;
    ARRAY_EACH(const LogRecord, line, lines) {
        const NodeInfo *node = log_node(line, run->info);
        /* The control store may use the same words for a client that it has lost. */
        if (node && node->database)
            add_crash(
                judge, node->name, line->time,
                SAY("the HA agent on %s logged a fault of its own: %.300s", node->name, line->text),
                template_of(judge, line->text));
    }
}

void judge_incidents(Judge *judge) {
    const Evidence *run = judge->run;
    if (run->outside || judge->doubtful || run->info->any_node_acks)
        return;
    find_missing_failovers(judge);
    find_needless_demotions(judge);
    find_refusals(judge);
    find_left_out(judge);
    find_crashes(judge);
}
