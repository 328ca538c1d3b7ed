/* A run's report for a terminal. */
#include "common/text.h"
#include "checker/verdict.h"
#include "report/run.h"
#include "report/run/facts.h"

enum { WIDTH = 100, INVARIANT_COLUMN = 20, FACT_COLUMN = 12 };

typedef struct {
    GString *out;
    gboolean colour;
    Headline headline;
} TextReport;

static void paint(const TextReport *screen, Tone tone, gboolean bold, const char *text) {
    static const char *const codes[] = {
        [TONE_PLAIN] = "39", [TONE_GOOD] = "32", [TONE_BAD] = "31",
        [TONE_WARN] = "33",  [TONE_MUTED] = "2",
    };
    if (screen->colour && (bold || tone != TONE_PLAIN))
        g_string_append_printf(screen->out, "\033[%s%sm%s\033[0m", bold ? "1;" : "", codes[tone],
                               text);
    else
        g_string_append(screen->out, text);
}

/* Writes the rest of a line that has reached `column`; further lines start there too. */
static void flow(const TextReport *screen, int column, Tone tone, gboolean bold, const char *text) {
    g_autofree char *safe = text_printable(text);
    g_autoptr(GString) out = g_string_new(NULL);
    glong at = column;
    for (const char *word = safe; *word;) {
        size_t length = strcspn(word, " \n");
        glong width = g_utf8_strlen(word, (gssize)length);
        if (word != safe && (word[-1] == '\n' || at + 1 + width > WIDTH)) {
            g_string_append_printf(out, "\n%*s", column, "");
            at = column;
        } else if (word != safe) {
            g_string_append_c(out, ' ');
            at++;
        }
        g_string_append_len(out, word, (gssize)length);
        at += width;
        word += length + (word[length] != 0);
    }
    paint(screen, tone, bold, out->str);
    g_string_append_c(screen->out, '\n');
}

static void labelled(const TextReport *screen, int column, const char *label, Tone tone,
                     const char *text) {
    g_autofree char *padded = g_strdup_printf("  %-*s", column - 2, label);
    paint(screen, column == FACT_COLUMN ? TONE_MUTED : TONE_PLAIN, FALSE, padded);
    flow(screen, column, tone, FALSE, text);
}

/* One of several lines under a label. What the headline has said is not said again. */
static void add_item(const TextReport *screen, const char **label, Tone tone, const char *text) {
    if (g_str_equal(text, screen->headline.sentence))
        return;
    labelled(screen, FACT_COLUMN, *label, tone, text);
    *label = "";
}

static void add_sentences(const TextReport *screen, const char *label, Tone tone,
                          const GPtrArray *list) {
    for (guint i = 0; i < list->len; i++)
        add_item(screen, &label, tone, list->pdata[i]);
}

/* Takes `facts`. */
static void add_facts(const TextReport *screen, int column, GArray *facts) {
    ARRAY_EACH(const Fact, fact, facts) {
        labelled(screen, column, fact->label, fact->tone, fact->text);
    }
    g_array_unref(facts);
}

static void add_headline(const TextReport *screen, const Verdict *verdict) {
    const Headline *headline = &screen->headline;
    paint(screen, headline->tone, TRUE, headline->word);
    g_string_append(screen->out, "  ");
    int column = (int)strlen(headline->word) + 2;
    flow(screen, column, TONE_PLAIN, TRUE, headline->sentence);

    g_autofree char *title = facts_title(verdict);
    g_autoptr(GString) line = g_string_new(verdict->scenario ? title : "");
    if (verdict->seed >= 0)
        g_string_append_printf(line, ", seed %" G_GINT64_FORMAT, verdict->seed);
    if (headline->against_scenario)
        g_string_append_printf(line, ": %s", headline->against_scenario);
    if (line->len) {
        g_string_append_printf(screen->out, "%*s", column, "");
        flow(screen, column, TONE_MUTED, FALSE, line->str);
    }
}

static void add_invariants(const TextReport *screen, const Verdict *verdict) {
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        const Judgement *judgement = &verdict->invariants[id];
        if (!judgement->ruling)
            continue;
        Tone tone = facts_tone(judgement->ruling);
        g_autofree char *label = g_strdup_printf("  %s %-*s", facts_mark(tone),
                                                 INVARIANT_COLUMN - 4, invariant_names[id]);
        paint(screen, tone, tone == TONE_BAD, label);
        g_autofree char *violation = facts_violation(judgement);
        flow(screen, INVARIANT_COLUMN, tone == TONE_MUTED ? tone : TONE_PLAIN, FALSE,
             violation ?: facts_ruling(judgement->ruling));
    }
}

static void add_warnings(const TextReport *screen, const Verdict *verdict) {
    add_sentences(screen, "Surprise", TONE_BAD, verdict->mismatches);
    const char *label = "Doubts";
    ARRAY_EACH(const Doubt, doubt, verdict->doubts) {
        add_item(screen, &label, TONE_WARN, doubt->text);
    }
    label = "Findings";
    ARRAY_EACH(const Incident, incident, verdict->incidents) {
        /* `convergence` has said that a node never rejoined. */
        if (!incident->design && incident->text && incident->kind != INCIDENT_NEVER_REJOINED)
            add_item(screen, &label, TONE_WARN, incident->text);
    }
    label = "Caveats";
    ARRAY_EACH(const Caveat, caveat, verdict->caveats) {
        add_item(screen, &label, TONE_WARN, caveat->text);
    }
}

static void add_footer(const TextReport *screen, const Verdict *verdict) {
    const Timing *timing = &verdict->timing;
    if (timing->total) {
        g_autoptr(GString) text = g_string_new(NULL);
        if (verdict->time == LAB_TIME_SKIP)
            g_string_printf(text, "%.1f s, skipping idle time. On the lab's clock %.1f s: ",
                            IN_SECONDS(timing->wall), IN_SECONDS(timing->total));
        else
            g_string_printf(text, "%.1f s in real time: ", IN_SECONDS(timing->total));
        if (timing->queued >= MILLIS(50))
            g_string_append_printf(text, "waiting for other labs %.1f, ",
                                   IN_SECONDS(timing->queued));
        g_string_append_printf(text, "set-up %.1f, steps %.1f, recovery %.1f",
                               IN_SECONDS(timing->setup), IN_SECONDS(timing->steps),
                               IN_SECONDS(timing->recovery));
        labelled(screen, FACT_COLUMN, "Took", TONE_PLAIN, text->str);
    }
    /* A run that was killed has no timing. */
    g_autofree char *time = facts_time(verdict);
    if (verdict->why_real || (verdict->time == LAB_TIME_SKIP && !timing->total))
        labelled(screen, FACT_COLUMN, "Time", verdict->why_real ? TONE_WARN : TONE_PLAIN, time);
    if (verdict->run_dir) {
        g_autofree char *page = g_build_filename(verdict->run_dir, "report.html", NULL);
        g_autofree char *safe = text_printable(page);
        paint(screen, TONE_MUTED, FALSE, "  Report    ");
        g_string_append_printf(screen->out, "%s\n", safe);
    }
}

char *report_text(const Verdict *verdict, ExitStatus status, gboolean colour) {
    TextReport screen = {g_string_new(NULL), colour, facts_headline(verdict, status)};
    add_headline(&screen, verdict);
    g_string_append_c(screen.out, '\n');
    add_facts(&screen, INVARIANT_COLUMN, facts_answers(verdict));
    g_string_append(screen.out, verdict->records ? "\n" : "");
    add_invariants(&screen, verdict);
    g_string_append_c(screen.out, '\n');
    add_warnings(&screen, verdict);
    add_facts(&screen, FACT_COLUMN, facts_measured(verdict));
    add_sentences(&screen, "Advice", TONE_PLAIN, verdict->advice);
    add_footer(&screen, verdict);
    return g_string_free(screen.out, FALSE);
}
