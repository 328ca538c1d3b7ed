#include "report/explore.h"

#include "checker/verdict.h"
#include "common/text.h"
#include "report/matrix.h"

const char *const *symptom_names(void) {
    static const char *names[SYMPTOM_COUNT + 1];
    for (Symptom symptom = 0; symptom < SYMPTOM_COUNT; symptom++)
        names[symptom] = symptom < INVARIANT_COUNT ? invariant_names[symptom]
                                                   : incident_names[symptom - INVARIANT_COUNT];
    return names;
}

static const Field finding_fields[] = {
    FIELD(FindingSummary, invariant, "invariant", TEXT),
    FIELD(FindingSummary, cause, "cause", TEXT),
    FIELD(FindingSummary, shrunk, "shrunk", BOOL),
    FIELD(FindingSummary, text, "text", TEXT),
    FIELD(FindingSummary, file, "file", TEXT),
    FIELD(FindingSummary, bundle, "bundle", TEXT, .optional = TRUE),
    FIELD(FindingSummary, command, "command", TEXT),
    FIELD(FindingSummary, steps, "steps", JSON),
    FIELD(FindingSummary, reproduced, "reproduced", INT),
    FIELD(FindingSummary, of, "of", INT),
    FIELD(FindingSummary, inconclusive, "inconclusive", INT),
    FIELD(FindingSummary, real_time.reproduced, "real_time.reproduced", INT),
    FIELD(FindingSummary, real_time.of, "real_time.of", INT),
    FIELD(FindingSummary, against.reproduced, "against.reproduced", INT),
    FIELD(FindingSummary, against.of, "against.of", INT),
    FIELD(FindingSummary, witness.seed, "witness.seed", INT),
    FIELD(FindingSummary, witness.run_dir, "witness.run_dir", TEXT, .optional = TRUE),
    FIELD(FindingSummary, first_steps, "first_steps", JSON),
    FIELD(FindingSummary, also, "also", JSON, .optional = TRUE),
    FIELD(FindingSummary, found_s, "found_s", NUMBER),
    FIELD(FindingSummary, shrunk_s, "shrunk_s", NUMBER, .optional = TRUE),
    {0},
};

static const Field run_fields[] = {
    FIELD(ExploreRun, schedule, "schedule", INT),
    FIELD(ExploreRun, purpose, "purpose", TEXT),
    FIELD(ExploreRun, origin, "origin", TEXT, .optional = TRUE),
    FIELD(ExploreRun, ended_s, "ended_s", NUMBER),
    FIELD(ExploreRun, steps, "steps", TEXT),
    FIELD(ExploreRun, new_sequence, "new_sequence", BOOL),
    FIELD(ExploreRun, new_messages, "new_messages", INT),
    FIELD(ExploreRun, new_orders, "new_orders", INT),
    FIELD(ExploreRun, attempts, "attempts", INT),
    FIELD(ExploreRun, load, "load", NUMBER),
    {0},
};

static const Field record_fields[] = {
    FIELD(ExploreRecord, folder, "folder", TEXT),
    FIELD(ExploreRecord, subject.stack, "stack", TEXT),
    FIELD(ExploreRecord, subject.site, "site", TEXT),
    FIELD(ExploreRecord, subject.config, "config", TEXT),
    FIELD(ExploreRecord, subject.variant, "variant", TEXT),
    FIELD(ExploreRecord, against, "against", TEXT, .optional = TRUE),
    FIELD(ExploreRecord, corpus, "corpus", TEXT),
    FIELD(ExploreRecord, seed, "seed", INT),
    FIELD(ExploreRecord, time, "time", CHOICE, .names = lab_time_names),
    FIELD(ExploreRecord, budget_s, "budget_s", NUMBER),
    FIELD(ExploreRecord, elapsed_s, "elapsed_s", NUMBER),
    FIELD(ExploreRecord, left_out, "left_out", JSON),
    FIELD(ExploreRecord, totals.runs, "totals.runs", INT),
    FIELD(ExploreRecord, totals.holds, "totals.holds", INT),
    FIELD(ExploreRecord, totals.violated, "totals.violated", INT),
    FIELD(ExploreRecord, totals.inconclusive, "totals.inconclusive", INT),
    FIELD(ExploreRecord, totals.violated_during_stall, "totals.violated_during_stall", INT),
    FIELD(ExploreRecord, totals.skipped, "totals.skipped_time", INT),
    FIELD(ExploreRecord, totals.by_design, "totals.by_design", INT),
    FIELD(ExploreRecord, totals.covered.sequences, "totals.sequences", INT),
    FIELD(ExploreRecord, totals.covered.messages, "totals.messages", INT),
    FIELD(ExploreRecord, totals.covered.orders, "totals.orders", INT),
    FIELD(ExploreRecord, totals.known.sequences, "totals.known.sequences", INT),
    FIELD(ExploreRecord, totals.known.messages, "totals.known.messages", INT),
    FIELD(ExploreRecord, totals.known.orders, "totals.known.orders", INT),
    FIELD(ExploreRecord, findings, "findings", LIST, .fields = finding_fields,
          .size = sizeof(FindingSummary)),
    FIELD(ExploreRecord, unconfirmed, "unconfirmed", LIST, .fields = finding_fields,
          .size = sizeof(FindingSummary)),
    FIELD(ExploreRecord, shared, "shared", LIST, .fields = finding_fields,
          .size = sizeof(FindingSummary)),
    FIELD(ExploreRecord, not_shrunk, "not_shrunk", LIST, .fields = finding_fields,
          .size = sizeof(FindingSummary)),
    {0},
};

/* With as much of its report as tells runs apart; the rest is in its directory. */
static json_t *write_run(const ExploreRun *run) {
    json_t *object = fields_write(run_fields, run, json_object());
    g_autoptr(json_t) report = verdict_to_json(run->verdict);
    for (const char *const *key = STRV("seed", "time", "why_real", "verdict", "violations",
                                       "incidents", "reasons", "doubts", "sequence", "run_dir");
         *key; key++)
        json_object_set(object, *key, json_object_get(report, *key));
    return object;
}

json_t *explore_to_json(const ExploreRecord *record) {
    json_t *document = json_object(), *runs = json_array();
    json_put(document, "format", json_integer(1));
    json_put(document, "pglab", json_string(PGLAB_VERSION));
    fields_write(record_fields, record, document);
    json_put(document, "totals.violations",
             json_counts(symptom_names(), record->totals.violations));
    json_put(document, "totals.accepted", json_counts(symptom_names(), record->totals.accepted));
    if (record->load.n)
        json_put(document, "load", fields_write(spread_fields, &record->load, json_object()));
    ARRAY_EACH(const ExploreRun, run, record->runs) {
        json_array_append_new(runs, write_run(run));
    }
    json_put(document, "runs", runs);
    return document;
}

char *explore_headline(const ExploreRecord *record) {
    g_autofree char *findings = text_count(record->findings->len, "finding", "findings");
    g_autofree char *runs = text_count(record->totals.runs, "run", "runs");
    g_autofree char *messages =
        text_count(record->totals.covered.messages, "new kind", "new kinds");
    g_autofree char *unconfirmed = g_strdup_printf(" and %u unconfirmed", record->unconfirmed->len);
    return g_strdup_printf("%s%s in %s (%d inconclusive), %s of log message", findings,
                           record->unconfirmed->len ? unconfirmed : "", runs,
                           (int)record->totals.inconclusive, messages);
}

static void append_time(GString *out, const char *before, double seconds) {
    g_string_append_printf(out, "%s %d:%02d", before, (int)seconds / 60, (int)seconds % 60);
}

char *explore_rates(const ExploreRecord *record, const FindingSummary *finding) {
    GString *out = g_string_new(NULL);
    if (finding->of)
        g_string_append_printf(out, "reproduces in %d of %d runs", (int)finding->reproduced,
                               (int)finding->of);
    else
        g_string_append(out, "not measured");
    if (finding->real_time.of)
        g_string_append_printf(out, "; in real time in %d of %d",
                               (int)finding->real_time.reproduced, (int)finding->real_time.of);
    else
        g_string_append(out, "; no verdict in real time");
    if (record->against)
        g_string_append_printf(out, "; with %s in %d of %d", record->against,
                               (int)finding->against.reproduced, (int)finding->against.of);
    return g_string_free(out, FALSE);
}

static void append_finding(GString *out, const ExploreRecord *record,
                           const FindingSummary *finding) {
    g_autofree char *rates = explore_rates(record, finding);
    g_string_append_printf(out, "\n%s: %s\n", finding->invariant, finding->cause ?: "");
    append_time(out, "  found at", finding->found_s);
    if (finding->shrunk)
        append_time(out, ", shrunk by", finding->shrunk_s);
    else
        g_string_append(out, ", not fully shrunk");
    g_autoptr(GString) steps = g_string_new(finding->text);
    g_string_replace(steps, "; ", "\n  - ", 0);
    g_string_append_printf(out, ", %s:\n  - %s\n  %s\n", rates, steps->str, finding->command);
    if (finding->bundle)
        g_string_append_printf(out, "  What happened: %s\n", finding->bundle);
}

/* One schedule often breaks several things. Its steps are shown once. */
static void append_findings(GString *out, const ExploreRecord *record, const GArray *findings) {
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    ARRAY_EACH(const FindingSummary, first, findings) {
        if (!g_hash_table_add(shown, (gpointer)first->text))
            continue;
        append_finding(out, record, first);
        ARRAY_EACH(const FindingSummary, other, findings) {
            if (other == first || !g_str_equal(other->text, first->text))
                continue;
            g_autofree char *rates = explore_rates(record, other);
            g_string_append_printf(out, "  Also %s: %s\n    %s\n    %s\n", other->invariant,
                                   other->cause ?: "", rates, other->bundle ?: other->command);
        }
    }
}

static void append_shared(GString *out, const ExploreRecord *record) {
    g_string_append_printf(out, "\nThe same with %s, and so no findings:\n", record->against);
    ARRAY_EACH(const FindingSummary, finding, record->shared) {
        g_string_append_printf(out, "- %s: %s\n  %s\n", finding->invariant, finding->cause,
                               finding->text);
    }
}

/* What each quarter of the runs added shows whether a longer search would add more. */
static void append_coverage(GString *out, const ExploreRecord *record) {
    enum { PARTS = 4 };
    const SearchTotals *totals = &record->totals;
    gint64 added[PARTS] = {0};
    for (guint i = 0; i < record->runs->len; i++)
        added[i * PARTS / record->runs->len] +=
            g_array_index(record->runs, ExploreRun, i).new_messages;
    g_string_append_printf(
        out,
        "Covered so far: %d kinds of log message, %d orders of them across nodes, and %d sequences "
        "of roles.\nKinds of message: %d from earlier searches, then",
        (int)(totals->known.messages + totals->covered.messages),
        (int)(totals->known.orders + totals->covered.orders),
        (int)(totals->known.sequences + totals->covered.sequences), (int)totals->known.messages);
    for (int part = 0; part < PARTS; part++)
        g_string_append_printf(out, " +%d", (int)added[part]);
    g_string_append(out, " in each quarter of the runs.\n");
}

static void append_stalled(GString *out, const ExploreRecord *record) {
    g_string_append(out, "\nNot shrunk, because the machine stalled:\n");
    ARRAY_EACH(const ExploreRun, run, record->runs) {
        g_autofree char *summary = matrix_run_outcome(run->verdict);
        if (run_violated_during_stall(run->verdict))
            g_string_append_printf(out, "- %s\n  %s\n", summary, run->verdict->run_dir ?: "");
    }
}

static void append_clock(GString *out, const ExploreRecord *record) {
    const SearchTotals *totals = &record->totals;
    if (totals->skipped)
        g_string_append_printf(out, "%d of the runs skipped idle time, and %d did not.\n",
                               (int)totals->skipped, (int)(totals->runs - totals->skipped));
    else
        g_string_append(out, "Every run was in real time.\n");
    ARRAY_EACH(const ExploreRun, run, record->runs) {
        if (run->verdict->why_real) {
            g_string_append_printf(out, "Some could not skip: %s\n", run->verdict->why_real);
            break;
        }
    }
}

char *explore_text(const ExploreRecord *record) {
    g_autofree char *headline = explore_headline(record);
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "%s on %s, seed %d: %s.\n", record->subject.config, record->subject.stack,
                    (int)record->seed, headline);
    append_clock(out, record);
    append_coverage(out, record);
    append_findings(out, record, record->findings);
    if (record->unconfirmed->len)
        g_string_append(out,
                        "\nUnconfirmed, and so no findings. Real time has not shown these, or "
                        "they\nwere not compared, for which a rare one needs a higher --repeat:\n");
    append_findings(out, record, record->unconfirmed);
    if (record->shared && record->shared->len)
        append_shared(out, record);
    if (record->not_shrunk->len)
        g_string_append_printf(out,
                               "\nFailures that these do not explain, and were not shrunk: %u\n",
                               record->not_shrunk->len);
    if (record->totals.violated_during_stall)
        append_stalled(out, record);
    for (Symptom symptom = 0; symptom < SYMPTOM_COUNT; symptom++)
        if (record->totals.accepted[symptom])
            g_string_append_printf(out, "\nAccepted violations of %s: %d\n",
                                   symptom_names()[symptom], (int)record->totals.accepted[symptom]);
    if (record->totals.by_design)
        g_string_append_printf(out, "\nOutages that the stack documents as its design: %d\n",
                               (int)record->totals.by_design);
    if (!record->findings->len)
        g_string_append(out,
                        "\nThat a search found nothing does not prove that there is nothing.\n");
    g_string_append_printf(out, "\n%s/explore.json lists every run.\n", record->folder);
    return text_printable(out->str);
}

/* Whether a failure is left that real time has neither shown nor had the chance to. */
static gboolean has_untried(const ExploreRecord *record) {
    ARRAY_EACH(const FindingSummary, finding, record->unconfirmed) {
        if (!finding->real_time.of)
            return TRUE;
    }
    return record->not_shrunk->len > 0;
}

ExitStatus explore_status(const ExploreRecord *record) {
    const SearchTotals *totals = &record->totals;
    if (record->findings->len)
        return STATUS_FAILED;
    return totals->inconclusive * 2 < totals->runs && !totals->violated_during_stall &&
                   !has_untried(record)
               ? STATUS_OK
               : STATUS_INCONCLUSIVE;
}
