#include "report/run/facts.h"

#include "checker/ledger/judge.h"
#include "common/text.h"

double facts_number(const json_t *root, const char *path) {
    return json_number_value(json_at(root, path));
}

const char *facts_text(const json_t *root, const char *path) {
    const char *text = json_text_at(root, path);
    return text ? text : "";
}

char *facts_join(const json_t *array, const char *separator) {
    g_auto(GStrv) strings = json_to_strv(array);
    return g_strjoinv(separator, strings);
}

char *facts_clip(const char *text, glong most) {
    g_autofree char *safe = text_printable(text);
    if (g_utf8_strlen(safe, -1) <= most)
        return g_steal_pointer(&safe);
    *g_utf8_offset_to_pointer(safe, MAX(most - 1, 0)) = 0;
    return g_strconcat(safe, "…", NULL);
}

char *facts_count(guint64 count, const char *one, const char *many) {
    GString *text = g_string_new(NULL);
    append_count(text, count, one, many);
    return g_string_free(text, FALSE);
}

Tone facts_tone(const char *outcome) {
    if (g_strcmp0(outcome, "holds") == 0)
        return TONE_GOOD;
    if (g_strcmp0(outcome, "violated") == 0)
        return TONE_BAD;
    return g_strcmp0(outcome, "inconclusive") == 0 ? TONE_WARN : TONE_MUTED;
}

const char *facts_mark(const char *outcome) {
    static const char *const marks[] = {
        [TONE_GOOD] = "✓", [TONE_BAD] = "✗", [TONE_WARN] = "?", [TONE_MUTED] = "–"};
    return marks[facts_tone(outcome)];
}

const char *facts_promise(const char *invariant) {
    static const char *const promises[][2] = {
        {"durability", "every acknowledged write is there at the end, exactly once"},
        {"single_acker", "only one primary acknowledges writes at a time"},
        {"unexpected_row", "no failed or invented write is there at the end"},
        {"recovery", "writes work again after the last fault is healed"},
        {"convergence", "the instances end with one primary and the same rows"},
        {"isolation", "transactions keep to their isolation level"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(promises); i++)
        if (strcmp(promises[i][0], invariant) == 0)
            return promises[i][1];
    return "";
}

char *facts_violation(const json_t *report, const char *invariant) {
    const json_t *evidence = json_object_get(json_at(report, "evidence"), invariant);
    if (!evidence)
        return NULL;
    GString *text = g_string_new(facts_text(evidence, "text"));
    const json_t *overlap = json_array_get(json_at(evidence, "overlaps"), 0);
    const json_t *row = json_array_get(json_at(evidence, "rows"), 0);
    if (json_at(evidence, "first_s"))
        g_string_append_printf(text, " (acked%s%s from %+.1f s to %+.1f s)",
                               json_at(evidence, "server") ? " by " : "",
                               facts_text(evidence, "server"), facts_number(evidence, "first_s"),
                               facts_number(evidence, "last_s"));
    else if (overlap)
        g_string_append_printf(text, " (from %+.1f s)", facts_number(overlap, "start_s"));
    else if (row)
        g_string_append_printf(text, " (%s: %s)", facts_text(row, "id"), facts_text(row, "why"));
    return g_string_free(text, FALSE);
}

char *facts_title(const json_t *report) {
    const char *scenario = json_text_at(report, "scenario");
    GString *title = g_string_new(scenario ? scenario : "A run");
    if (json_text_at(report, "stack"))
        g_string_append_printf(title, " on %s", facts_text(report, "stack"));
    if (json_text_at(report, "cluster"))
        g_string_append_printf(title, ", %s", facts_text(report, "cluster"));
    return g_string_free(title, FALSE);
}

static void add_part(GString *text, const json_t *root, const char *path, const char *one,
                     const char *many) {
    json_int_t count = json_integer_value(json_at(root, path));
    if (!count)
        return;
    g_string_append(text, text->len ? ", " : "");
    append_count(text, count, one, many);
}

static void add_fate(GString *text, const json_t *report, const char *path, const char *gone) {
    const json_t *fate = json_at(report, path);
    if (json_is_integer(json_at(report, "final_rows")) &&
        facts_number(fate, "kept") + facts_number(fate, "erased") > 0)
        g_string_append_printf(text, " (%.0f kept, %.0f %s)", facts_number(fate, "kept"),
                               facts_number(fate, "erased"), gone);
}

static void say_faults(GString *text, const json_t *report) {
    const json_t *faults = json_at(report, "faults");
    size_t count = json_array_size(faults);
    for (size_t i = 0; i < count && i < 4; i++) {
        const json_t *fault = json_array_get(faults, i);
        g_string_append_printf(text, "%s%s", i ? "\n" : "", facts_text(fault, "text"));
        if (facts_number(fault, "start_s") != 0)
            g_string_append_printf(text, ", at %+.1f s", facts_number(fault, "start_s"));
        if (json_is_null(json_at(fault, "seconds")))
            g_string_append(text, ", never healed");
        else if (facts_number(fault, "seconds") > 0)
            g_string_append_printf(text, ", for %.1f s", facts_number(fault, "seconds"));
    }
    if (count > 4)
        g_string_append_printf(text, "\nand %zu more", count - 4);
}

static void say_writes(GString *text, const json_t *report) {
    append_count(text,
                 json_integer_value(json_at(report, "writes.ok")) +
                     json_integer_value(json_at(report, "writes.late_ok")),
                 "acknowledged", "acknowledged");
    add_part(text, report, "writes.ok_warning", "with a warning", "with a warning");
    add_fate(text, report, "cancelled_sync", "erased");
    add_part(text, report, "writes.info", "unknown", "unknown");
    add_fate(text, report, "indeterminate", "absent");
    add_part(text, report, "writes.fail", "refused", "refused");
}

static void say_outage(GString *text, const json_t *service) {
    const json_t *gaps = json_at(service, "gaps");
    if (!json_array_size(gaps)) {
        g_string_append(text, "none over 1 s");
        return;
    }
    g_string_append_printf(text, "%.1f s", facts_number(service, "outage_s"));
    if (json_array_size(gaps) == 1)
        g_string_append_printf(text, " from %+.1f s",
                               facts_number(json_array_get(gaps, 0), "start_s"));
    else
        g_string_append_printf(text, " in %zu gaps, the longest %.1f s", json_array_size(gaps),
                               facts_number(service, "longest_gap_s"));
    if (facts_number(service, "percent_of_fault") > 0)
        g_string_append_printf(text, " (%.0f%% of the fault)",
                               facts_number(service, "percent_of_fault"));
}

static void say_availability(GString *text, const json_t *report) {
    const json_t *all = json_at(report, "availability");
    if (!facts_number(report, "records"))
        return;
    say_outage(text, json_at(all, "any"));
    if (facts_number(all, "surviving.outage_s") > facts_number(all, "any.outage_s")) {
        g_string_append(text, "\nfor writes that survived: ");
        say_outage(text, json_at(all, "surviving"));
    }
    size_t i;
    json_t *side;
    json_array_foreach (json_at(all, "sides"), i, side) {
        g_autofree char *nodes = facts_join(json_at(side, "nodes"), ", ");
        g_string_append_printf(text, "\nfor clients on %s: ", nodes);
        say_outage(text, json_at(side, "any"));
    }
}

static void say_failovers(GString *text, const json_t *report) {
    const json_t *failovers = json_at(report, "failovers");
    size_t count = json_array_size(failovers);
    if (!count && json_array_size(json_at(report, "reigns")) == 1)
        g_string_append(text, "none");
    for (size_t i = 0; i < count && i < 4; i++) {
        const json_t *failover = json_array_get(failovers, i);
        g_string_append_printf(text, "%s%s → %s at %+.1f s", i ? "\n" : "",
                               facts_text(failover, "from.server"),
                               facts_text(failover, "to.server"), facts_number(failover, "at_s"));
        if (facts_number(failover, "old_primary_serving_seconds") > 0)
            g_string_append_printf(text, "; the old primary answered for %.1f s more",
                                   facts_number(failover, "old_primary_serving_seconds"));
        if (json_is_true(json_at(failover, "needless")))
            g_string_append(text, "; needless: the old one ran, and reached most instances");
    }
    if (count > 4)
        g_string_append_printf(text, "\nand %zu more", count - 4);
}

static void say_reads(GString *text, const json_t *report) {
    add_part(text, report, "reads", "answered", "answered");
    add_part(text, report, "reads_of_erased_writes", "saw writes that were later erased",
             "saw writes that were later erased");
    add_part(text, report, "reads_going_backwards", "went backwards", "went backwards");
    add_part(text, report, "reads_with_holes", "had a hole", "had holes");
    static const char *const roles[][2] = {{"primary", "a primary"}, {"standby", "standbys"}};
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        const json_t *reads = json_object_get(json_at(report, "stale_reads"), roles[i][0]);
        if (!facts_number(reads, "stale"))
            continue;
        g_string_append_c(text, '\n');
        append_count(text, json_integer_value(json_at(reads, "stale")), "was stale", "were stale");
        g_string_append_printf(text, " on %s, by up to %.1f s", roles[i][1],
                               MAX(facts_number(reads, "worst_s"), 0.1));
    }
}

static void say_unreplicated(GString *text, const json_t *report) {
    add_part(text, report, "unreplicated_acks",
             "write was acknowledged while no synchronous standby could have had it",
             "writes were acknowledged while no synchronous standby could have had them");
}

static void say_claims(GString *text, const json_t *report) {
    const json_t *claims = json_at(report, "denied_claims");
    for (size_t i = 0; i < json_array_size(claims) && i < 3; i++) {
        const json_t *claim = json_array_get(claims, i);
        g_string_append_printf(text, "%sthe stack called %s %s for %.1f s from %+.1f s; it was %s",
                               i ? "\n" : "", facts_text(claim, "node"),
                               facts_text(claim, "claimed"), facts_number(claim, "seconds"),
                               facts_number(claim, "start_s"), facts_text(claim, "sql"));
    }
}

static void say_regressions(GString *text, const json_t *report) {
    const json_t *first = json_array_get(json_at(report, "timeline_regressions"), 0);
    if (first)
        g_string_append_printf(text, "went back from %.0f to %.0f on %s at %+.1f s",
                               facts_number(first, "from"), facts_number(first, "to"),
                               facts_text(first, "node"), facts_number(first, "at_s"));
}

static void say_skipped(GString *text, const json_t *report) {
    add_part(text, report, "skipped_lines.noise", "line of noise", "lines of noise");
    add_part(text, report, "skipped_lines.torn", "torn last line", "torn last lines");
    add_part(text, report, "skipped_lines.damaged", "damaged record", "damaged records");
}

static void fact_clear(gpointer fact) {
    g_free(((Fact *)fact)->text);
}

GArray *facts_measured(const json_t *report) {
    static const struct {
        const char *label;
        void (*say)(GString *text, const json_t *report);
        Tone tone;
    } topics[] = {
        {"Fault", say_faults, TONE_PLAIN},        {"Writes", say_writes, TONE_PLAIN},
        {"Outage", say_availability, TONE_PLAIN}, {"Failover", say_failovers, TONE_PLAIN},
        {"Reads", say_reads, TONE_PLAIN},         {"At risk", say_unreplicated, TONE_WARN},
        {"Claims", say_claims, TONE_PLAIN},       {"Timeline", say_regressions, TONE_WARN},
        {"Skipped", say_skipped, TONE_MUTED},
    };
    GArray *facts = g_array_new(FALSE, FALSE, sizeof(Fact));
    g_array_set_clear_func(facts, fact_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        topics[i].say(text, report);
        if (text->len) {
            Fact fact = {topics[i].label, g_strdup(text->str), topics[i].tone};
            g_array_append_val(facts, fact);
        }
    }
    return facts;
}
