/* A run's report for a terminal. */
#include "common/text.h"
#include "report/run.h"
#include "report/run/facts.h"

enum { WIDTH = 100, INVARIANT_COLUMN = 20, FACT_COLUMN = 12 };

typedef struct {
    GString *out;
    gboolean colour;
} Screen;

static void paint(const Screen *screen, Tone tone, gboolean bold, const char *text) {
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
static void flow(const Screen *screen, int column, Tone tone, gboolean bold, const char *text) {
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

static void labelled(const Screen *screen, const char *label, Tone tone, const char *text) {
    g_autofree char *padded = g_strdup_printf("  %-*s", FACT_COLUMN - 2, label);
    paint(screen, TONE_MUTED, FALSE, padded);
    flow(screen, FACT_COLUMN, tone, FALSE, text);
}

static void labelled_list(const Screen *screen, const char *label, Tone tone, const json_t *list) {
    g_autofree char *text = facts_join(list, "\n");
    if (*text)
        labelled(screen, label, tone, text);
}

static void add_verdict(const Screen *screen, const json_t *report) {
    const char *verdict = facts_text(report, "verdict");
    g_autofree char *word = g_ascii_strup(verdict, -1);
    paint(screen, facts_tone(verdict), TRUE, word);
    g_string_append(screen->out, "  ");
    int column = (int)strlen(word) + 2;
    flow(screen, column, TONE_PLAIN, TRUE, facts_text(report, "summary"));

    g_autofree char *title = facts_title(report);
    g_autoptr(GString) line = g_string_new(json_at(report, "scenario") ? title : "");
    if (json_is_integer(json_at(report, "seed")))
        g_string_append_printf(line, ", seed %lld", json_integer_value(json_at(report, "seed")));
    if (json_is_true(json_at(report, "expected")))
        g_string_append(line, ": as the scenario expects");
    if (line->len) {
        g_string_append_printf(screen->out, "%*s", column, "");
        flow(screen, column, TONE_MUTED, FALSE, line->str);
    }
}

static void add_invariants(const Screen *screen, const json_t *report) {
    const char *name;
    json_t *value;
    json_object_foreach (json_at(report, "invariants"), name, value) {
        const char *outcome = json_string_value(value);
        Tone tone = facts_tone(outcome);
        g_autofree char *label =
            g_strdup_printf("  %s %-*s", facts_mark(outcome), INVARIANT_COLUMN - 4, name);
        paint(screen, tone, tone == TONE_BAD, label);
        g_autofree char *violation = facts_violation(report, name);
        const char *text = violation            ? violation
                           : tone == TONE_GOOD  ? "holds"
                           : tone == TONE_MUTED ? "does not apply"
                                                : "inconclusive";
        flow(screen, INVARIANT_COLUMN, tone == TONE_MUTED ? tone : TONE_PLAIN, FALSE, text);
    }
}

static void add_footer(const Screen *screen, const json_t *report) {
    const json_t *timing = json_at(report, "timing");
    if (timing) {
        g_autofree char *text =
            g_strdup_printf("%.1f s: set-up %.1f, steps %.1f, recovery %.1f",
                            facts_number(timing, "total_s"), facts_number(timing, "setup_s"),
                            facts_number(timing, "steps_s"), facts_number(timing, "recovery_s"));
        labelled(screen, "Took", TONE_PLAIN, text);
    }
    if (json_text_at(report, "run_dir")) {
        g_autofree char *page =
            g_build_filename(facts_text(report, "run_dir"), "report.html", NULL);
        g_autofree char *safe = text_printable(page);
        paint(screen, TONE_MUTED, FALSE, "  Report    ");
        g_string_append_printf(screen->out, "%s\n", safe);
    }
}

char *report_text(const json_t *report, gboolean colour) {
    Screen screen = {g_string_new(NULL), colour};
    add_verdict(&screen, report);
    g_string_append_c(screen.out, '\n');
    add_invariants(&screen, report);
    g_string_append_c(screen.out, '\n');
    labelled_list(&screen, "Surprise", TONE_BAD, json_at(report, "mismatches"));
    labelled_list(&screen, "Doubts", TONE_WARN, json_at(report, "reasons"));
    g_autoptr(GArray) facts = facts_measured(report);
    for (guint i = 0; i < facts->len; i++) {
        const Fact *fact = &g_array_index(facts, Fact, i);
        labelled(&screen, fact->label, fact->tone, fact->text);
    }
    labelled_list(&screen, "Advice", TONE_PLAIN, json_at(report, "advice"));
    add_footer(&screen, report);
    return g_string_free(screen.out, FALSE);
}
