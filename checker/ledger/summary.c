/* The verdict in a sentence, and what to change. The advice follows from the recorded settings, so
 * a run without them gets none that depends on them. */
#include "checker/ledger/judge.h"

static gboolean setting_is(const Judge *judge, const char *name, const char *value) {
    const json_t *settings = json_at(judge->run->meta, "settings.postgres");
    return g_strcmp0(json_text_at(settings, name), value) == 0;
}

static gboolean positive(const Judge *judge, const char *path) {
    return json_number_value(json_at(judge->report, path)) > 0;
}

static gboolean began_synchronous(const Judge *judge) {
    return json_is_integer(json_at(judge->report, "unreplicated_acks"));
}

typedef struct {
    const char *cause, *advice;
} Diagnosis;

static Diagnosis diagnose_loss(const Judge *judge) {
    if (!positive(judge, "lost_clean_acks"))
        return (Diagnosis){NULL, "Look for a proxy or driver that sends a statement again after "
                                 "losing its answer."};
    if (json_array_size(json_at(judge->report, "timeline_regressions")))
        return (Diagnosis){"the timeline went backwards",
                           "A server on an older timeline became the primary. Let none lead once a "
                           "later timeline has acknowledged writes."};
    gboolean failed_over = json_array_size(json_at(judge->report, "failovers")) > 0;
    if (setting_is(judge, "fsync", "off") && !failed_over)
        return (Diagnosis){"fsync is off", "Turn fsync on: without it a commit is acknowledged "
                                           "before it reaches the disk."};
    if (setting_is(judge, "synchronous_commit", "off") ||
        (setting_is(judge, "synchronous_commit", "local") && failed_over))
        return (Diagnosis){"commits do not wait",
                           "Set synchronous_commit to on, so that a commit waits for the disk and "
                           "for the synchronous standbys."};
    if (setting_is(judge, "synchronous_standby_names", "") && failed_over)
        return (Diagnosis){
            "asynchronous replication",
            "Use strict synchronous replication. Writes then wait while no standby is in reach."};
    if (positive(judge, "unreplicated_acks"))
        return (Diagnosis){"synchronous replication lapsed",
                           "The primary went on without a synchronous standby. Use the stack's "
                           "strict mode, in which writes wait instead."};
    if (began_synchronous(judge) && failed_over)
        return (Diagnosis){NULL, "A standby that lacked acknowledged writes was promoted. Let only "
                                 "a standby that is known to have every commit take over."};
    return (Diagnosis){NULL, "Check whether replication was synchronous, and whether the server "
                             "that holds the final state had every commit."};
}

static Diagnosis diagnose(const Judge *judge, const char *invariant) {
    static const struct {
        const char *invariant, *advice;
    } fixed[] = {
        {"single_acker", "Fence the old primary, with a watchdog for example, or make it wait for "
                         "a synchronous standby."},
        {"unexpected_row", "Look for another writer to the lab's table, or a proxy that reports "
                           "an error for a statement that it went on to run."},
        {"recovery", "The cluster needs a person after this fault. The stack's logs say what it "
                     "was waiting for."},
        {"convergence", "An instance did not rejoin by itself. Check that the stack may rewind or "
                        "rebuild a former primary."},
        {"isolation", "Use a stricter isolation level, or keep these transactions off standbys "
                      "and asynchronous failovers."},
    };
    if (strcmp(invariant, "single_acker") == 0 && began_synchronous(judge))
        return (Diagnosis){NULL, "Fence the old primary, so that it cannot come back as one, and "
                                 "keep the standbys from following it."};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        if (strcmp(fixed[i].invariant, invariant) == 0)
            return (Diagnosis){NULL, fixed[i].advice};
    return diagnose_loss(judge);
}

static void summarize_violations(const Judge *judge, GString *summary, json_t *advice) {
    size_t i;
    json_t *name;
    json_array_foreach (json_at(judge->report, "violations"), i, name) {
        const char *invariant = json_string_value(name);
        Diagnosis diagnosis = diagnose(judge, invariant);
        json_array_append_new(advice, json_string(diagnosis.advice));
        if (i >= 2)
            continue;
        g_string_append(summary, i ? "; " : "");
        if (diagnosis.cause)
            g_string_append_printf(summary, "%s: ", diagnosis.cause);
        const json_t *evidence = json_object_get(json_at(judge->report, "evidence"), invariant);
        g_string_append(summary, json_text_at(evidence, "text"));
    }
}

static void summarize_success(const Judge *judge, GString *summary, json_t *advice) {
    const json_t *report = judge->report;
    g_string_append(summary, "none of the ");
    append_count(summary,
                 json_integer_value(json_at(report, "writes.ok")) +
                     json_integer_value(json_at(report, "writes.late_ok")),
                 "acknowledged write was lost", "acknowledged writes was lost");
    if (positive(judge, "availability.any.outage_s"))
        g_string_append_printf(summary, "; writes were down for %.1f s",
                               json_number_value(json_at(report, "availability.any.outage_s")));
    if (positive(judge, "cancelled_sync.erased"))
        json_array_append_new(
            advice, json_string("Treat a commit that comes with a warning as unknown: some were "
                                "erased. PostgreSQL gives that warning when a client cancels its "
                                "wait for a standby."));
}

void judge_summarize(Judge *judge) {
    json_t *report = judge->report;
    g_autoptr(GString) summary = g_string_new(NULL);
    json_t *advice = json_array();
    const char *reason = json_string_value(json_array_get(json_at(report, "reasons"), 0));
    if (json_array_size(json_at(report, "violations")))
        summarize_violations(judge, summary, advice);
    else if (reason)
        g_string_append(summary, reason);
    else
        summarize_success(judge, summary, advice);
    json_put(report, "summary", json_text(summary->str));
    json_put(report, "advice", advice);
}
