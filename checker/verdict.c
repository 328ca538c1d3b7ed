#include "checker/verdict.h"

#include <math.h>

#include "common/text.h"

enum { REPORT_FORMAT = 1, MOST_DOUBTS = 100 };

const char *const invariant_names[INVARIANT_COUNT + 1] = {
    [INVARIANT_DURABILITY] = "durability",
    [INVARIANT_SINGLE_ACKER] = "single_acker",
    [INVARIANT_UNEXPECTED_ROW] = "unexpected_row",
    [INVARIANT_RECOVERY] = "recovery",
    [INVARIANT_CONVERGENCE] = "convergence",
    [INVARIANT_ISOLATION] = "isolation",
    [INVARIANT_ARCHIVE] = "archive",
    [INVARIANT_CHANGE_STREAM] = "change_stream",
};

const char *const ruling_names[] = {"",  "holds", "violated", "inconclusive", "not_applicable",
                                    NULL};
const char *const ended_by_names[] = {"none", "failover", "itself", "heal", "never", NULL};
const char *const caveat_names[] = {
    [CAVEAT_OTHER] = "other",
    [CAVEAT_NO_FAILOVER] = "no_failover",
    [CAVEAT_WAIT_MISSED] = "wait_missed",
    [CAVEAT_NO_LAG] = "no_lag",
    [CAVEAT_ERASED_READS] = "erased_reads",
    [CAVEAT_TWO_PRIMARIES] = "two_primaries",
    [CAVEAT_CONNECTIONS_REFUSED] = "connections_refused",
    [CAVEAT_OPERATION_REFUSED] = "operation_refused",
    [CAVEAT_FAULT_UNMEASURED] = "fault_unmeasured",
    [CAVEAT_SERVICE_DIED] = "service_died",
    [CAVEAT_TABLE_TOUCHED] = "table_touched",
    [CAVEAT_DIFFERENCES] = "differences",
    [CAVEAT_ENDED_EARLY] = "ended_early",
    [CAVEAT_ONE_URL] = "one_url",
    [CAVEAT_OUT_OF_SIGHT] = "out_of_sight",
    [CAVEAT_STALLED] = "stalled",
    [CAVEAT_TABLE_ERASED] = "table_erased",
    [CAVEAT_LEFT_BEHIND] = "left_behind",
    [CAVEAT_ERASED_CHANGES] = "erased_changes",
    [CAVEAT_LOAD_STUCK] = "load_stuck",
    [CAVEAT_ROLE_RECALLED] = "role_recalled",
    [CAVEAT_COUNT] = NULL,
};
static const char *const doubt_names[] = {
    [DOUBT_INCOMPLETE] = "incomplete",
    [DOUBT_CUT_SHORT] = "cut_short",
    [DOUBT_STALL] = "stall",
    [DOUBT_FAULT] = "fault",
    [DOUBT_HISTORY] = "history",
    [DOUBT_NO_ACKS] = "no_acks",
    [DOUBT_FINAL_STATE] = "final_state",
    [DOUBT_UNSETTLED] = "unsettled",
    [DOUBT_OWN_DOING] = "own_doing",
    NULL,
};
static const char *const connection_names[] = {"all", "open", "new", NULL};

static const Field doubt_fields[] = {
    FIELD(Doubt, code, "code", CHOICE, .names = doubt_names),
    FIELD(Doubt, text, "text", TEXT),
    {0},
};

static const Field caveat_fields[] = {
    FIELD(Caveat, code, "code", CHOICE, .names = caveat_names),
    FIELD(Caveat, text, "text", TEXT),
    {0},
};

static const Field outage_fields[] = {
    FIELD(Outage, seconds, "seconds", NUMBER),
    FIELD(Outage, ended_by, "ended_by", CHOICE, .names = ended_by_names),
    FIELD(Outage, start_s, "start_s", NUMBER),
    FIELD(Outage, connections, "connections", CHOICE, .names = connection_names),
    FIELD(Outage, failed_percent, "failed_percent", NUMBER),
    FIELD(Outage, error, "error", TEXT),
    {0},
};

static const Field error_fields[] = {
    FIELD(ErrorCount, sqlstate, "sqlstate", TEXT), FIELD(ErrorCount, message, "message", TEXT),
    FIELD(ErrorCount, count, "count", INT),        FIELD(ErrorCount, first_s, "first_s", NUMBER),
    FIELD(ErrorCount, last_s, "last_s", NUMBER),   {0},
};

const Field period_fields[] = {
    FIELD(Period, start_s, "start_s", NUMBER),
    FIELD(Period, seconds, "seconds", NUMBER),
    {0},
};

static const Field fault_fields[] = {
    FIELD(FaultSummary, number, "number", INT),
    FIELD(FaultSummary, kind, "kind", TEXT),
    FIELD(FaultSummary, text, "text", TEXT),
    FIELD(FaultSummary, start_s, "start_s", NUMBER),
    FIELD(FaultSummary, seconds, "seconds", NUMBER),
    {0},
};

static const Field incident_fields[] = {
    FIELD(Incident, kind, "kind", CHOICE, .names = incident_names),
    FIELD(Incident, node, "node", TEXT),
    FIELD(Incident, at_s, "at_s", NUMBER),
    FIELD(Incident, text, "text", TEXT),
    FIELD(Incident, cause, "cause", TEXT),
    FIELD(Incident, design, "design", TEXT),
    {0},
};

static const Field reset_fields[] = {
    FIELD(Reset, node, "node", TEXT),
    FIELD(Reset, at_s, "at_s", NUMBER),
    {0},
};

static const Field acker_fields[] = {
    FIELD(ServerTimeline, server, "server", TEXT),
    FIELD(ServerTimeline, timeline, "timeline", COUNT),
    {0},
};

const Field reign_fields[] = {
    FIELD(ReignSummary, by.server, "server", TEXT),
    FIELD(ReignSummary, by.timeline, "timeline", COUNT),
    FIELD(ReignSummary, acks, "acks", INT),
    FIELD(ReignSummary, first_ack_s, "first_ack_s", NUMBER),
    FIELD(ReignSummary, last_ack_s, "last_ack_s", NUMBER),
    FIELD(ReignSummary, first_acked, "first_acked", TEXT),
    FIELD(ReignSummary, last_called, "last_called", TEXT),
    FIELD(ReignSummary, last_called_s, "last_called_s", NUMBER),
    {0},
};

static const Field silent_promotion_fields[] = {
    FIELD(SilentPromotion, node, "node", TEXT),
    FIELD(SilentPromotion, promoted_s, "promoted_s", NUMBER),
    {0},
};

static const Field failover_fields[] = {
    FIELD(Failover, at_s, "at_s", NUMBER),
    FIELD(Failover, promoted_s, "promoted_s", NUMBER),
    FIELD(Failover, from, "from", STRUCT, .fields = acker_fields),
    FIELD(Failover, to, "to", STRUCT, .fields = acker_fields),
    FIELD(Failover, old_primary_serving_s, "old_primary_serving_seconds", NUMBER),
    FIELD(Failover, needless, "needless", BOOL),
    FIELD(Failover, after_heal, "after_heal", BOOL),
    {0},
};

static const Field gap_fields[] = {
    FIELD(Gap, start_s, "start_s", NUMBER),
    FIELD(Gap, seconds, "seconds", NUMBER),
    FIELD(Gap, percent_of_fault, "percent_of_fault", INT),
    {0},
};

#define LIST_OF(Item, table) LIST, .fields = table, .size = sizeof(Item)
#define LIST_FIELD(...) FIELD(__VA_ARGS__)

static const Field gap_summary_fields[] = {
    FIELD(GapSummary, outage_s, "outage_s", NUMBER),
    FIELD(GapSummary, longest_gap_s, "longest_gap_s", NUMBER),
    FIELD(GapSummary, percent_of_fault, "percent_of_fault", INT),
    LIST_FIELD(GapSummary, gaps, "gaps", LIST_OF(Gap, gap_fields)),
    {0},
};

static const Field side_fields[] = {
    FIELD(SideGaps, nodes, "nodes", TEXTS, .optional = TRUE),
    FIELD(SideGaps, any, "any", STRUCT, .fields = gap_summary_fields, .nullable = TRUE),
    FIELD(SideGaps, surviving, "surviving", STRUCT, .fields = gap_summary_fields, .nullable = TRUE),
    {0},
};

const Field final_instance_fields[] = {
    FIELD(FinalInstance, node, "node", TEXT),
    FIELD(FinalInstance, role, "role", CHOICE, .names = instance_role_names, .optional = TRUE),
    FIELD(FinalInstance, timeline, "timeline", COUNT, .optional = TRUE),
    FIELD(FinalInstance, rows, "rows", COUNT, .optional = TRUE),
    FIELD(FinalInstance, extra_rows, "extra_rows", COUNT, .optional = TRUE),
    FIELD(FinalInstance, missing_rows, "missing_rows", COUNT, .optional = TRUE),
    FIELD(FinalInstance, error, "err", TEXT, .optional = TRUE),
    {0},
};

static const Field denied_fields[] = {
    FIELD(DeniedClaim, node, "node", TEXT),         FIELD(DeniedClaim, claimed, "claimed", TEXT),
    FIELD(DeniedClaim, sql, "sql", TEXT),           FIELD(DeniedClaim, start_s, "start_s", NUMBER),
    FIELD(DeniedClaim, seconds, "seconds", NUMBER), {0},
};

static const Field regression_fields[] = {
    FIELD(TimelineRegression, at_s, "at_s", NUMBER),
    FIELD(TimelineRegression, node, "node", TEXT),
    FIELD(TimelineRegression, from, "from", INT),
    FIELD(TimelineRegression, to, "to", INT),
    {0},
};

static const Field unreplicated_fields[] = {
    FIELD(UnreplicatedAcks, server, "server", TEXT),
    FIELD(UnreplicatedAcks, count, "count", INT),
    FIELD(UnreplicatedAcks, first_s, "first_s", NUMBER),
    FIELD(UnreplicatedAcks, last_s, "last_s", NUMBER),
    {0},
};

static const Field fate_fields[] = {
    FIELD(Fate, kept, "kept", INT),
    FIELD(Fate, erased, "erased", INT),
    {0},
};

static const Field staleness_fields[] = {
    FIELD(Staleness, reads, "reads", INT),
    FIELD(Staleness, stale, "stale", INT),
    FIELD(Staleness, worst_s, "worst_s", NUMBER),
    {0},
};

static const Field load_fields[] = {
    FIELD(LoadSummary, name, "name", TEXT),
    FIELD(LoadSummary, node, "node", TEXT),
    FIELD(LoadSummary, successes, "successes", INT),
    FIELD(LoadSummary, restarts, "restarts", INT),
    FIELD(LoadSummary, longest_gap_s, "longest_gap_s", NUMBER),
    FIELD(LoadSummary, stuck, "stuck", BOOL),
    LIST_FIELD(LoadSummary, gaps, "gaps", LIST_OF(Period, period_fields)),
    LIST_FIELD(LoadSummary, errors, "errors", LIST_OF(ErrorCount, error_fields)),
    {0},
};

static const Field change_stream_fields[] = {
    FIELD(ChangeStream, slot, "slot", TEXT),
    FIELD(ChangeStream, kind, "kind", CHOICE, .names = slot_kind_names),
    FIELD(ChangeStream, keeps_offset, "keeps_offset", BOOL),
    FIELD(ChangeStream, end, "end", CHOICE, .names = stream_end_names),
    FIELD(ChangeStream, delivered, "delivered", INT),
    FIELD(ChangeStream, repeated, "repeated", INT),
    FIELD(ChangeStream, erased, "erased", INT),
    FIELD(ChangeStream, missed, "missed", INT),
    {0},
};

#define OF_VERDICT(...) FIELD(Verdict, __VA_ARGS__)

/* The keys that a reader looks for come first. */
static const Field headline_fields[] = {
    OF_VERDICT(ruling, "verdict", CHOICE, .names = ruling_names),
    OF_VERDICT(summary, "summary", TEXT),
    OF_VERDICT(expected, "expected", MAYBE, .optional = TRUE),
    {0},
};

static const Field figure_fields[] = {
    OF_VERDICT(loss_window_s, "loss_window_s", NUMBER),
    OF_VERDICT(two_primaries_s, "two_primaries_s", NUMBER),
    OF_VERDICT(downtime, "downtime", STRUCT, .fields = outage_fields),
    OF_VERDICT(caveats, "caveats", LIST_OF(Caveat, caveat_fields)),
    OF_VERDICT(doubts, "doubts", LIST_OF(Doubt, doubt_fields)),
    OF_VERDICT(incidents, "incidents", LIST_OF(Incident, incident_fields)),
    OF_VERDICT(findings[INCIDENT_NO_FAILOVER], "findings.no_failover", INT),
    OF_VERDICT(findings[INCIDENT_NEEDLESS_DEMOTION], "findings.needless_demotion", INT),
    OF_VERDICT(findings[INCIDENT_REFUSED_OPERATION], "findings.refused_operation", INT),
    OF_VERDICT(findings[INCIDENT_AGENT_CRASH], "findings.agent_crash", INT),
    OF_VERDICT(findings[INCIDENT_NEVER_REJOINED], "findings.never_rejoined", INT),
    OF_VERDICT(differences, "differences", LIST_OF(Difference, difference_fields),
               .optional = TRUE),
    OF_VERDICT(scenario, "scenario", TEXT, .optional = TRUE),
    OF_VERDICT(stack, "stack", TEXT, .optional = TRUE),
    OF_VERDICT(site, "site", TEXT, .optional = TRUE),
    OF_VERDICT(cluster, "cluster", TEXT, .optional = TRUE),
    OF_VERDICT(seed, "seed", COUNT, .optional = TRUE),
    OF_VERDICT(run_dir, "run_dir", TEXT, .optional = TRUE),
    OF_VERDICT(time, "time", CHOICE, .names = lab_time_names),
    OF_VERDICT(why_real, "why_real", TEXT, .optional = TRUE),
    OF_VERDICT(timing, "timing", STRUCT, .fields = timing_fields, .optional = TRUE),
    OF_VERDICT(faults, "faults", LIST_OF(FaultSummary, fault_fields)),
    OF_VERDICT(fault_seconds, "fault_seconds", NUMBER),
    OF_VERDICT(resets, "watchdog_resets", LIST_OF(Reset, reset_fields)),
    OF_VERDICT(writes.ok, "writes.ok", INT),
    OF_VERDICT(writes.ok_warning, "writes.ok_warning", INT),
    OF_VERDICT(writes.late_ok, "writes.late_ok", INT),
    OF_VERDICT(writes.info, "writes.info", INT),
    OF_VERDICT(writes.fail, "writes.fail", INT),
    OF_VERDICT(final_rows, "final_rows", COUNT),
    OF_VERDICT(lost_clean_acks, "lost_clean_acks", INT),
    OF_VERDICT(duplicated_rows, "duplicated_rows", INT),
    OF_VERDICT(unexpected_rows, "unexpected_rows", INT),
    OF_VERDICT(cancelled_sync, "cancelled_sync", STRUCT, .fields = fate_fields),
    OF_VERDICT(indeterminate, "indeterminate", STRUCT, .fields = fate_fields),
    OF_VERDICT(unreplicated_acks, "unreplicated_acks", COUNT),
    OF_VERDICT(unreplicated_by_server, "unreplicated_acks_by_server",
               LIST_OF(UnreplicatedAcks, unreplicated_fields)),
    OF_VERDICT(instances, "instances", LIST_OF(FinalInstance, final_instance_fields)),
    OF_VERDICT(errors, "errors", LIST_OF(ErrorCount, error_fields)),
    OF_VERDICT(outages, "outages", LIST_OF(Outage, outage_fields)),
    OF_VERDICT(availability.any.gaps, "write_gaps", LIST_OF(Gap, gap_fields)),
    OF_VERDICT(availability.any, "availability.any", STRUCT, .fields = gap_summary_fields,
               .nullable = TRUE),
    OF_VERDICT(availability.surviving, "availability.surviving", STRUCT,
               .fields = gap_summary_fields, .nullable = TRUE),
    OF_VERDICT(sides, "availability.sides", LIST_OF(SideGaps, side_fields)),
    OF_VERDICT(first_ack_after_heal_s, "first_ack_after_heal_s", NUMBER),
    OF_VERDICT(commit_latency_ms, "commit_latency_ms", NUMBER, .optional = TRUE),
    OF_VERDICT(reigns, "reigns", LIST_OF(ReignSummary, reign_fields)),
    OF_VERDICT(dual_ack_s, "dual_ack_seconds", NUMBER),
    OF_VERDICT(dual_acks, "dual_acks", LIST_OF(Period, period_fields)),
    OF_VERDICT(two_primaries, "two_primaries", LIST_OF(Period, period_fields)),
    OF_VERDICT(takeover_s, "takeover_s", NUMBER),
    OF_VERDICT(old_primary_last_ack_s, "old_primary_last_ack_s", NUMBER),
    OF_VERDICT(old_primary_serving_s, "old_primary_serving_seconds", NUMBER),
    OF_VERDICT(failovers, "failovers", LIST_OF(Failover, failover_fields)),
    OF_VERDICT(silent_promotions, "silent_promotions",
               LIST_OF(SilentPromotion, silent_promotion_fields)),
    OF_VERDICT(needless_failovers, "needless_failovers", INT),
    OF_VERDICT(denied_claims, "denied_claims", LIST_OF(DeniedClaim, denied_fields)),
    OF_VERDICT(timeline_regressions, "timeline_regressions",
               LIST_OF(TimelineRegression, regression_fields)),
    OF_VERDICT(sequence, "sequence", TEXTS),
    OF_VERDICT(reads, "reads", INT),
    OF_VERDICT(reads_of_erased_writes, "reads_of_erased_writes", INT),
    OF_VERDICT(reads_going_backwards, "reads_going_backwards", INT),
    OF_VERDICT(reads_with_holes, "reads_with_holes", INT),
    OF_VERDICT(stale_on_primary, "stale_reads.primary", STRUCT, .fields = staleness_fields),
    OF_VERDICT(stale_on_standby, "stale_reads.standby", STRUCT, .fields = staleness_fields),
    OF_VERDICT(loads, "loads", LIST_OF(LoadSummary, load_fields), .optional = TRUE),
    OF_VERDICT(change_stream, "change_stream", STRUCT, .fields = change_stream_fields,
               .nullable = TRUE, .optional = TRUE),
    OF_VERDICT(records, "records", INT),
    OF_VERDICT(skipped.noise, "skipped_lines.noise", INT),
    OF_VERDICT(skipped.torn, "skipped_lines.torn", INT),
    OF_VERDICT(skipped.damaged, "skipped_lines.damaged", INT),
    OF_VERDICT(isolation, "isolation", JSON, .optional = TRUE),
    {0},
};

static const Field judgement_fields[] = {
    FIELD(Judgement, text, "text", TEXT),
    FIELD(Judgement, where, "where", TEXT, .optional = TRUE),
    {0},
};

static json_t *write_sentences(const GPtrArray *sentences) {
    json_t *list = json_array();
    for (guint i = 0; i < sentences->len; i++)
        json_array_append_new(list, json_text(sentences->pdata[i]));
    return list;
}

static GPtrArray *read_sentences(const json_t *list, Arena *arena) {
    GPtrArray *sentences = arena_take(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    for (const char *const *text = arena_strv(arena, json_to_strv(list)); *text; text++)
        g_ptr_array_add(sentences, (char *)*text);
    return sentences;
}

json_t *verdict_to_json(const Verdict *verdict) {
    json_t *violations = json_array(), *reasons = json_array();
    json_t *rulings = json_object(), *evidence = json_object();
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        const Judgement *judgement = &verdict->invariants[id];
        const char *name = invariant_names[id];
        if (judgement->ruling)
            json_put(rulings, name, json_string(ruling_names[judgement->ruling]));
        if (judgement->ruling != RULING_VIOLATED)
            continue;
        json_array_append_new(violations, json_string(name));
        json_put(evidence, name, fields_write(judgement_fields, judgement, json_object()));
        json_object_update_missing(json_at(evidence, name), judgement->evidence);
    }
    ARRAY_EACH(const Doubt, doubt, verdict->doubts) {
        json_array_append_new(reasons, json_text(doubt->text));
    }
    json_t *report =
        fields_write(headline_fields, verdict, json_pack("{si}", "format", REPORT_FORMAT));
    if (verdict->expected)
        json_put(report, "mismatches", write_sentences(verdict->mismatches));
    json_put(report, "violations", violations);
    json_put(report, "reasons", reasons);
    json_put(report, "invariants", rulings);
    json_put(report, "advice", write_sentences(verdict->advice));
    json_put(fields_write(figure_fields, verdict, report), "evidence", evidence);
    return report;
}

static void read_judgements(Verdict *verdict, const json_t *report) {
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        Judgement *judgement = &verdict->invariants[id];
        const char *name = invariant_names[id];
        int ruling = fields_choice(ruling_names, json_text_at(json_at(report, "invariants"), name));
        judgement->ruling = MAX(ruling, RULING_NONE);
        judgement->evidence = json_at(json_at(report, "evidence"), name);
        fields_read(judgement_fields, judgement, judgement->evidence, verdict->arena);
    }
}

/* The first release gave its doubts no codes. */
static void read_reasons(Verdict *verdict, const json_t *report) {
    g_auto(GStrv) reasons = json_to_strv(json_at(report, "reasons"));
    for (char **text = reasons; *text; text++)
        verdict_add_doubt(
            verdict,
            g_str_has_prefix(*text, "the machine stalled") ? DOUBT_STALL : DOUBT_INCOMPLETE, *text);
}

static Verdict *read_verdict(json_t *report) {
    Verdict *verdict = g_new0(Verdict, 1);
    Arena *arena = verdict->arena = arena_new();
    arena_json(arena, json_incref(report));
    fields_read(headline_fields, verdict, report, arena);
    fields_read(figure_fields, verdict, report, arena);
    verdict->advice = read_sentences(json_at(report, "advice"), arena);
    verdict->mismatches = read_sentences(json_at(report, "mismatches"), arena);
    read_judgements(verdict, report);
    read_reasons(verdict, report);
    verdict->status = verdict->mismatches->len         ? STATUS_FAILED
                      : verdict->expected == MAYBE_YES ? STATUS_OK
                      : verdict->expected == MAYBE_NO  ? STATUS_INCONCLUSIVE
                                                       : verdict_check_status(verdict);
    return verdict;
}

Verdict *verdict_new(void) {
    Verdict *verdict = read_verdict(NULL);
    verdict->ruling = RULING_INCONCLUSIVE;
    return verdict;
}

Verdict *verdict_from_json(json_t *report) {
    return fields_choice(ruling_names, json_text_at(report, "verdict")) > RULING_NONE
               ? read_verdict(report)
               : NULL;
}

void verdict_free(Verdict *verdict) {
    arena_free(verdict->arena);
    g_free(verdict);
}

void verdict_add_doubt(Verdict *verdict, DoubtCode code, const char *text) {
    ARRAY_EACH(const Doubt, doubt, verdict->doubts) {
        if (g_strcmp0(doubt->text, text) == 0)
            return;
    }
    if (verdict->doubts->len < MOST_DOUBTS || !verdict_doubt(verdict, code))
        ARRAY_ADD(Doubt, verdict->doubts, code, arena_text(verdict->arena, text));
}

const Doubt *verdict_doubt(const Verdict *verdict, DoubtCode code) {
    ARRAY_EACH(const Doubt, doubt, verdict->doubts) {
        if (doubt->code == code)
            return doubt;
    }
    return NULL;
}

const Caveat *verdict_caveat(const Verdict *verdict, CaveatCode code) {
    ARRAY_EACH(const Caveat, caveat, verdict->caveats) {
        if (caveat->code == code)
            return caveat;
    }
    return NULL;
}

gboolean verdict_failed_over(const Verdict *verdict) {
    ARRAY_EACH(const Failover, failover, verdict->failovers) {
        if (!failover->after_heal)
            return TRUE;
    }
    return FALSE;
}

const char *outage_subject(const Outage *outage) {
    static const char *const subjects[] = {
        [ON_ALL_CONNECTIONS] = "most writes",
        [ON_OPEN_CONNECTIONS] = "most writes on open connections",
        [ON_NEW_CONNECTIONS] = "most writes on new connections",
    };
    return subjects[outage->connections] + (isnan(outage->failed_percent) ? strlen("most ") : 0);
}

ExitStatus verdict_check_status(const Verdict *verdict) {
    if (verdict->ruling == RULING_HOLDS)
        return STATUS_OK;
    return verdict->ruling == RULING_VIOLATED ? STATUS_FAILED : STATUS_INCONCLUSIVE;
}

gboolean verdict_check_figure(const char *path, GError **error) {
    const Field *field = fields_find(figure_fields, path);
    if (field && field->type != FIELD_TEXT && field->type != FIELD_CHOICE &&
        field->type != FIELD_STRUCT)
        return TRUE;
    if (field)
        return error_set(error, ERROR_INPUT, "'%s' is no number and no list", path);
    if (g_strv_contains(STRV("violations", "reasons", "advice"), path) ||
        g_str_has_prefix(path, "evidence."))
        return TRUE;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    fields_list_paths(figure_fields, "", builder);
    g_auto(GStrv) known = g_strv_builder_end(builder);
    return error_unknown(error, "figure", path, (const char *const *)known);
}
