/* The top of the page, which is all that many readers need, and the order of the rest. */
#include "report/run/sheet.h"

#include "common/file.h"

enum { LONGEST_TEXT = 600 };

static const char *const tone_classes[] = {
    [TONE_PLAIN] = "",    [TONE_GOOD] = "good",   [TONE_BAD] = "bad",
    [TONE_WARN] = "warn", [TONE_MUTED] = "muted",
};

void sheet_text(const Sheet *sheet, const char *text) {
    g_autofree char *clipped = facts_clip(text ? text : "", LONGEST_TEXT);
    page_text(sheet->page, clipped);
}

char *sheet_fault_name(const Sheet *sheet, const Fault *fault) {
    const GArray *faults = sheet->run->faults;
    long number = fault - &g_array_index(faults, Fault, 0) + 1;
    return faults->len > 1 ? g_strdup_printf("%ld. %s", number, fault->text)
                           : g_strdup(fault->text);
}

double sheet_offset(const Sheet *sheet, Micros time) {
    return IN_SECONDS(time - sheet->run->origin);
}

static void add_paragraphs(const Sheet *sheet, const char *lead, const char *path) {
    size_t i;
    json_t *text;
    json_array_foreach (json_at(sheet->report, path), i, text) {
        if (g_strcmp0(json_string_value(text), json_text_at(sheet->report, "summary")) == 0)
            continue;
        page_printf(sheet->page, "<p><b>%s</b> ", lead);
        lead = "Also:";
        sheet_text(sheet, json_string_value(text));
        page_printf(sheet->page, "</p>\n");
    }
}

static void add_banner(const Sheet *sheet) {
    const json_t *report = sheet->report;
    const char *verdict = facts_text(report, "verdict");
    Tone tone = facts_tone(verdict);
    page_printf(sheet->page, "<div class=\"banner %s\"><div class=\"verdict\">%s %s%s</div>\n<h2>",
                tone_classes[tone], facts_mark(verdict), verdict,
                json_is_true(json_at(report, "expected")) ? ", as the scenario expects" : "");
    sheet_text(sheet, facts_text(report, "summary"));
    page_printf(sheet->page, "</h2>\n");
    add_paragraphs(sheet, "Not as expected:", "mismatches");
    add_paragraphs(sheet, "In doubt:", "reasons");
    add_paragraphs(sheet, "What to change:", "advice");
    page_printf(sheet->page, "</div>\n");
}

/* A figure is coloured by its invariant, and is "?" where the evidence does not bear it out. */
static void add_tile(const Sheet *sheet, const char *invariant, const char *value,
                     const char *label) {
    const char *outcome = json_text_at(json_at(sheet->report, "invariants"), invariant);
    Tone tone = facts_tone(outcome);
    if (tone != TONE_MUTED)
        page_tile(sheet->page, tone_classes[tone], tone == TONE_WARN ? "?" : value, label);
}

static void add_tiles(const Sheet *sheet) {
    const json_t *report = sheet->report;
    if (!facts_number(report, "records"))
        return;
    g_autofree char *acked = facts_count(
        (guint64)(facts_number(report, "writes.ok") + facts_number(report, "writes.late_ok")), "",
        "");
    g_autofree char *lost = facts_count((guint64)facts_number(report, "lost_clean_acks"), "", "");
    g_autofree char *dual = g_strdup_printf("%g s", facts_number(report, "dual_ack_seconds"));
    g_autofree char *outage =
        g_strdup_printf("%g s", facts_number(report, "availability.any.outage_s"));
    g_autofree char *takeover = g_strdup_printf("%g s", facts_number(report, "takeover_s"));
    page_printf(sheet->page, "<div class=\"tiles\">\n");
    page_tile(sheet->page, "", acked, "writes acknowledged");
    add_tile(sheet, "durability", lost, "of them erased");
    add_tile(sheet, "single_acker", dual, "with two primaries");
    page_tile(sheet->page, "", outage, "when nobody could write");
    if (json_is_number(json_at(report, "takeover_s")))
        page_tile(sheet->page, "", takeover, "until the failover");
    page_printf(sheet->page, "</div>\n");
}

static void add_invariants(const Sheet *sheet) {
    page_printf(sheet->page,
                "<h2>What was checked</h2>\n<p class=\"muted\">A write is <i>acknowledged</i> when "
                "PostgreSQL tells the client, with no warning, that it is committed.</p>\n"
                "<div class=\"scroll\"><table>\n");
    const char *name;
    json_t *value;
    json_object_foreach (json_at(sheet->report, "invariants"), name, value) {
        const char *outcome = json_string_value(value);
        Tone tone = facts_tone(outcome);
        g_autofree char *badge = g_strdup_printf("%s %s", facts_mark(outcome),
                                                 tone == TONE_MUTED ? "does not apply" : outcome);
        page_printf(sheet->page, "<tr><td class=\"fit\">");
        page_badge(sheet->page, tone_classes[tone], badge);
        page_printf(sheet->page,
                    "</td><td class=\"fit\"><code>%s</code></td><td><p class=\"lead\">%s.</p>",
                    name, facts_promise(name));
        g_autofree char *violation = facts_violation(sheet->report, name);
        if (violation) {
            page_printf(sheet->page, "<p class=\"bad\">But ");
            sheet_text(sheet, violation);
            page_printf(sheet->page, ".</p>");
        }
        page_printf(sheet->page, "</td></tr>\n");
    }
    page_printf(sheet->page, "</table></div>\n");
}

static void add_measurements(const Sheet *sheet) {
    g_autoptr(GArray) facts = facts_measured(sheet->report);
    page_printf(sheet->page, "<section><h2>What was measured</h2>\n<table class=\"facts\">\n");
    ARRAY_EACH(const Fact, fact, facts) {
        page_printf(sheet->page, "<tr><th class=\"fit\">%s</th><td class=\"%s\">", fact->label,
                    tone_classes[fact->tone]);
        sheet_text(sheet, fact->text);
        page_printf(sheet->page, "</td></tr>\n");
    }
    page_printf(sheet->page, "</table></section>\n");
}

void sheet_logs(const Sheet *sheet) {
    if (!sheet->logs->len)
        return;
    page_printf(sheet->page, "<h2>What the stack logged</h2>\n"
                             "<p class=\"muted\">Key lines, on the timeline's clock. The whole "
                             "logs are in <code>stack/</code>.</p>\n"
                             "<div class=\"scroll\"><table class=\"log\">\n");
    for (guint i = 0; i < sheet->logs->len; i++) {
        const LogLine *line = &g_array_index(sheet->logs, LogLine, i);
        page_printf(sheet->page,
                    "<tr id=\"log%u\"><td class=\"num fit\">%+.1f s</td><td class=\"fit\">", i,
                    sheet_offset(sheet, line->time));
        sheet_text(sheet, line->file);
        page_printf(sheet->page, "</td><td><code>%s</code>", line->text);
        if (line->repeats)
            page_printf(sheet->page, " <span class=\"muted\">(%u times)</span>", line->repeats + 1);
        page_printf(sheet->page, "</td></tr>\n");
    }
    page_printf(sheet->page, "</table></div>\n");
    if (sheet->logs_total > sheet->logs->len)
        page_printf(sheet->page, "<p class=\"muted\">Later lines are left out.</p>\n");
}

char *sheet_render(const Evidence *run, const json_t *report) {
    g_autoptr(GBytes) style = shipped_read("report/data/run.css");
    g_autofree char *long_title = facts_title(report);
    g_autofree char *title = facts_clip(long_title, LONGEST_TEXT);
    g_autofree Activity *activity = activity_count(run);
    guint logs_total = 0;
    g_autoptr(GArray) logs = logs_key_lines(run->dir, activity->span, &logs_total);
    Sheet sheet = {
        page_new(title, g_bytes_get_data(style, NULL)), report, run, activity, logs, logs_total};
    if (json_text_at(run->meta, "description")) {
        page_printf(sheet.page, "<p class=\"description muted\">");
        sheet_text(&sheet, json_text_at(run->meta, "description"));
        page_printf(sheet.page, "</p>\n");
    }
    add_banner(&sheet);
    add_tiles(&sheet);
    sheet_timeline(&sheet);
    add_invariants(&sheet);
    sheet_anomalies(&sheet);
    page_printf(sheet.page, "<div class=\"beside\">\n");
    sheet_topology(&sheet);
    add_measurements(&sheet);
    page_printf(sheet.page, "</div>\n");
    sheet_evidence(&sheet);
    sheet_logs(&sheet);
    sheet_setup(&sheet);
    return page_finish(sheet.page);
}
