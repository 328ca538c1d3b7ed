/* The top of the page, which is all that many readers need, and the order of the rest. */
#include "report/run/sheet.h"

#include <math.h>

#include "checker/invariants.h"
#include "common/file.h"
#include "common/text.h"
#include "report/run/story.h"

enum { LONGEST_TEXT = 600 };

static const char *const tone_classes[] = {
    [TONE_PLAIN] = "",    [TONE_GOOD] = "good",   [TONE_BAD] = "bad",
    [TONE_WARN] = "warn", [TONE_MUTED] = "muted",
};

void sheet_text(const Sheet *sheet, const char *text) {
    g_autofree char *clipped = facts_clip(text ? text : "", LONGEST_TEXT);
    page_text(sheet->page, clipped);
}

char *sheet_fault_name(const Sheet *sheet, const TimedFault *fault) {
    const GArray *faults = sheet->run->faults;
    long number = fault - &g_array_index(faults, TimedFault, 0) + 1;
    return faults->len > 1 ? g_strdup_printf("%ld. %s", number, fault->text)
                           : g_strdup(fault->text);
}

double sheet_offset(const Sheet *sheet, Micros time) {
    return IN_SECONDS(time - sheet->run->origin);
}

/* One of several under a lead. What the headline has said is not said again. */
static void add_paragraph(const Sheet *sheet, const Headline *headline, const char **lead,
                          const char *text) {
    if (g_str_equal(text, headline->sentence))
        return;
    page_printf(sheet->page, "<p><b>%s</b> ", *lead);
    *lead = "Also:";
    sheet_text(sheet, text);
    page_printf(sheet->page, "</p>\n");
}

static void add_banner(const Sheet *sheet) {
    const Verdict *verdict = sheet->verdict;
    Headline headline = facts_headline(verdict, verdict->status);
    /* An expected violation is still one. */
    gboolean violated = verdict->ruling == RULING_VIOLATED;
    Tone tone = violated ? TONE_BAD : headline.tone;
    g_autofree char *word = g_ascii_strdown(violated ? "violated" : headline.word, -1);
    page_printf(sheet->page, "<div class=\"banner %s\"><div class=\"verdict\">%s %s%s</div>\n<h2>",
                tone_classes[tone], facts_mark(tone), word,
                verdict->expected == MAYBE_YES ? ", as the scenario expects" : "");
    headline.sentence = violated ? verdict->summary : headline.sentence;
    sheet_text(sheet, headline.sentence);
    page_printf(sheet->page, "</h2>\n");
    const char *lead = "Not as expected:";
    for (guint i = 0; i < verdict->mismatches->len; i++)
        add_paragraph(sheet, &headline, &lead, verdict->mismatches->pdata[i]);
    lead = "In doubt:";
    ARRAY_EACH(const Doubt, doubt, verdict->doubts) {
        add_paragraph(sheet, &headline, &lead, doubt->text);
    }
    lead = "Found:";
    ARRAY_EACH(const Incident, incident, verdict->incidents) {
        if (!incident->design && incident->text)
            add_paragraph(sheet, &headline, &lead, incident->text);
    }
    lead = "Keep in mind:";
    ARRAY_EACH(const Caveat, caveat, verdict->caveats) {
        add_paragraph(sheet, &headline, &lead, caveat->text);
    }
    lead = "What to change:";
    for (guint i = 0; i < verdict->advice->len; i++)
        add_paragraph(sheet, &headline, &lead, verdict->advice->pdata[i]);
    page_printf(sheet->page, "</div>\n");
}

/* A figure is "?" where the evidence does not bear it out. */
static void add_tile(const Sheet *sheet, Tone tone, double seconds, const char *more,
                     const char *label) {
    g_autofree char *value =
        isnan(seconds) ? g_strdup("?") : g_strdup_printf("%g s%s", seconds, more);
    page_tile(sheet->page, tone_classes[isnan(seconds) ? TONE_WARN : tone], value, label);
}

static void add_tiles(const Sheet *sheet) {
    static const char *const endings[] = {
        [ENDED_BY_NONE] = "down",
        [ENDED_BY_FAILOVER] = "down, until the failover",
        [ENDED_BY_ITSELF] = "down, until the primary came back",
        [ENDED_BY_HEAL] = "down, until after the heal",
        [ENDED_BY_NEVER] = "down, and it never ended",
    };
    const Verdict *verdict = sheet->verdict;
    if (!verdict->records)
        return;
    g_autofree char *acked = text_count(verdict_acks(verdict), "", "");
    g_autofree char *lost = text_count(verdict->lost_clean_acks, "", "");
    g_autofree char *loss = isnan(verdict->loss_window_s)
                                ? g_strdup_printf("of writes lost; %s acknowledged", acked)
                                : g_strdup_printf("of writes lost: %s of %s", lost, acked);
    Tone ackers = facts_tone(verdict->invariants[INVARIANT_SINGLE_ACKER].ruling);
    EndedBy ended = verdict->downtime.ended_by;
    gboolean open_ended = ended == ENDED_BY_HEAL || ended == ENDED_BY_NEVER;
    page_printf(sheet->page, "<div class=\"tiles\">\n");
    add_tile(sheet, facts_tone(verdict->invariants[INVARIANT_DURABILITY].ruling),
             verdict->loss_window_s, "", loss);
    if (ackers != TONE_MUTED || sheet->run->outside)
        add_tile(sheet, ackers != TONE_BAD && verdict->two_primaries_s > 0 ? TONE_WARN : ackers,
                 verdict->two_primaries_s, "", "with two primaries");
    add_tile(sheet,
             ended == ENDED_BY_NEVER ? TONE_BAD
             : open_ended            ? TONE_WARN
                                     : TONE_PLAIN,
             verdict->downtime.seconds, open_ended ? " or more" : "", endings[ended]);
    if (!isnan(verdict->takeover_s))
        add_tile(sheet, TONE_PLAIN, verdict->takeover_s, "", "until another node took writes");
    page_printf(sheet->page, "</div>\n");
}

static void add_story(const Sheet *sheet) {
    g_autoptr(Arena) arena = arena_new();
    const GArray *story = story_tell(sheet->run, sheet->verdict, arena);
    if (!story->len)
        return;
    page_printf(sheet->page, "<h2>The story, in order</h2>\n<div class=\"scroll\"><table>\n");
    ARRAY_EACH(const StoryEntry, entry, story) {
        page_printf(sheet->page, "<tr><td class=\"num fit\">%+.1f s</td><td><span class=\"%s\">",
                    entry->at_s, entry->harm ? "bad" : "");
        sheet_text(sheet, entry->text);
        page_printf(sheet->page, "</span>");
        for (const char *const *line = entry->lines; *line; line++)
            page_printf(sheet->page, "<br><code class=\"muted\">%s</code>", *line);
        page_printf(sheet->page, "</td></tr>\n");
    }
    page_printf(sheet->page, "</table></div>\n");
}

static void add_invariants(const Sheet *sheet) {
    page_printf(sheet->page,
                "<h2>What was checked</h2>\n<p class=\"muted\">A write is <i>acknowledged</i> when "
                "PostgreSQL tells the client, with no warning, that it is committed.</p>\n"
                "<div class=\"scroll\"><table>\n");
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        const Judgement *judgement = &sheet->verdict->invariants[id];
        if (!judgement->ruling)
            continue;
        Tone tone = facts_tone(judgement->ruling);
        g_autofree char *badge =
            g_strdup_printf("%s %s", facts_mark(tone), facts_ruling(judgement->ruling));
        page_printf(sheet->page, "<tr><td class=\"fit\">");
        page_badge(sheet->page, tone_classes[tone], badge);
        page_printf(sheet->page,
                    "</td><td class=\"fit\"><code>%s</code></td><td><p class=\"lead\">%s.</p>",
                    invariant_names[id], invariant_table[id].promise);
        g_autofree char *violation = facts_violation(judgement);
        if (violation) {
            page_printf(sheet->page, "<p class=\"bad\">But ");
            sheet_text(sheet, violation);
            page_printf(sheet->page, ".</p>");
        }
        page_printf(sheet->page, "</td></tr>\n");
    }
    page_printf(sheet->page, "</table></div>\n");
}

/* Takes `facts`. */
static void add_facts(const Sheet *sheet, GArray *facts) {
    ARRAY_EACH(const Fact, fact, facts) {
        page_printf(sheet->page, "<tr><th class=\"fit\">%s</th><td class=\"%s\">", fact->label,
                    tone_classes[fact->tone]);
        sheet_text(sheet, fact->text);
        page_printf(sheet->page, "</td></tr>\n");
    }
    g_array_unref(facts);
}

static void add_measurements(const Sheet *sheet) {
    page_printf(sheet->page, "<section><h2>What was measured</h2>\n<table class=\"facts\">\n");
    add_facts(sheet, facts_answers(sheet->verdict));
    add_facts(sheet, facts_measured(sheet->verdict));
    page_printf(sheet->page, "</table></section>\n");
}

static void sheet_logs(const Sheet *sheet) {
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

char *sheet_render(const Evidence *run, const Verdict *verdict) {
    g_autoptr(GBytes) style = shipped_read("report/data/run.css");
    g_autofree char *long_title = facts_title(verdict);
    g_autofree char *title = facts_clip(long_title, LONGEST_TEXT);
    g_autofree Activity *activity = activity_count(run);
    guint logs_total = 0;
    g_autoptr(GArray) logs =
        logs_key_lines(run->recording.dir, run->info->log_words, activity->span, &logs_total);
    Sheet sheet = {
        page_new(title, g_bytes_get_data(style, NULL)), verdict, run, activity, logs, logs_total};
    g_autofree char *time = facts_time(verdict);
    page_printf(sheet.page, "<p class=\"description muted\">");
    if (run->info->description) {
        sheet_text(&sheet, run->info->description);
        page_printf(sheet.page, "<br>");
    }
    sheet_text(&sheet, time);
    page_printf(sheet.page, "</p>\n");
    add_banner(&sheet);
    add_tiles(&sheet);
    sheet_timeline(&sheet);
    add_story(&sheet);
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
