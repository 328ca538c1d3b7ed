/* The section on what to change: the lines, and the figures before and after. */
#include <math.h>

#include "report/assessment/words.h"

static void add_comparisons(Document *document, const Assessment *assessment,
                            const TriedChange *tried) {
    GArray *table = NULL;
    for (guint i = 0; i < assessment->cases->len; i++) {
        const AssessedCase *assessed = assessment_case(assessment, i);
        add_comparison(document, &table, assessed, &assessed->given, &tried->after[i]);
    }
}

/* Of the cases that both have, since a case may set the network's latency. */
static void add_commit_latency(Document *document, const Assessment *assessment,
                               const TriedChange *tried) {
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < assessment->cases->len; i++) {
        const Spread *given = &assessment_case(assessment, i)->given.commit_ms.spread;
        const Spread *changed = &tried->after[i].commit_ms.spread;
        if (given->n && changed->n) {
            g_array_append_val(before, given->median);
            g_array_append_val(after, changed->median);
        }
    }
    if (before->len)
        document_say(document, BLOCK_PARAGRAPH,
                     "A commit took %.1f ms in the lab before, and %.1f ms after.%s",
                     spread_of(before).median, spread_of(after).median,
                     tried->change.aim == AIM_LOSS
                         ? " In production, add a round trip to a standby and its disk's flush."
                         : "");
}

static void add_change(Document *document, const Assessment *assessment, const TriedChange *tried,
                       int number) {
    const SettingChange *change = &tried->change;
    document_say(document, BLOCK_SUBHEADING, "%d. %s", number, change->title);
    document_say(document, BLOCK_PARAGRAPH, "%s:", change->place);
    document_say(document, BLOCK_CODE, "%s", words_of_change(change, document->arena));
    add_comparisons(document, assessment, tried);
    document->background = change->aim != AIM_LOSS;
    add_commit_latency(document, assessment, tried);
    document->background = FALSE;
}

static void add_costs(Document *document, const Assessment *assessment) {
    gboolean any = FALSE;
    for (guint i = 0; i < assessment->cases->len; i++) {
        const AssessedCase *assessed = assessment_case(assessment, i);
        const CaseRuns *after = &assessment->together.after[i];
        unsigned worse = case_runs_worse(after, &assessed->given);
        for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
            if (!(worse >> aspect & 1))
                continue;
            Phrase now = words_of_aspect(after, aspect, document->arena);
            const char *text = arena_printf(
                document->arena, "It costs: %s. %s was \"%s\", and is \"%s\".", assessed->title,
                aspect_headings[aspect],
                words_of_aspect(&assessed->given, aspect, document->arena).text, now.text);
            document_add(document, BLOCK_ITEM, (Phrase){text, .link = now.link});
        }
        const char *why = NULL;
        const MatrixRun *over = case_runs_over(after, assessed->limits, &why, document->arena);
        if (over)
            document_add(document, BLOCK_ITEM,
                         (Phrase){arena_printf(document->arena, "Over its limit: %s: %s.",
                                               assessed->title, why),
                                  .link = over->page});
        else if (after->missing)
            document_say(document, BLOCK_ITEM, "Not known: %s: a run was inconclusive.",
                         assessed->title);
        any |= worse || over || after->missing;
    }
    if (!any)
        document_say(document, BLOCK_PARAGRAPH, "No case was seen to get worse.");
}

static void add_together(Document *document, const Assessment *assessment) {
    g_autoptr(GString) options = g_string_new(NULL);
    g_auto(GStrv) pairs = setting_change_pairs(&assessment->together.change);
    for (char **pair = pairs; *pair; pair++)
        g_string_append_printf(options, "%s--set %s", options->len ? " " : "", *pair);
    document_say(document, BLOCK_SUBHEADING, "Every case, with all that is recommended");
    add_case_table(document, assessment, assessment->together.after);
    add_costs(document, assessment);
    document_say(document, BLOCK_PARAGRAPH, "To assess that in full, add to the same command:");
    document_say(document, BLOCK_CODE, "%s", options->str);
}

void add_advice(Document *document, const Assessment *assessment) {
    if (!assessment->advised)
        return;
    document_say(document, BLOCK_HEADING, "What to change");
    int number = 0;
    ARRAY_EACH(const TriedChange, tried, assessment->changes) {
        if (tried->recommended)
            add_change(document, assessment, tried, ++number);
    }
    if (!number)
        document_say(document, BLOCK_PARAGRAPH, "pglab has seen no change help.");
    if (assessment->together.after)
        add_together(document, assessment);
    document->background = number > 0;
    gboolean headed = FALSE;
    ARRAY_EACH(const TriedChange, tried, assessment->changes) {
        if (!tried->why_not)
            continue;
        if (!headed)
            document_say(document, BLOCK_SUBHEADING, "Not recommended");
        headed = TRUE;
        document_say(document, BLOCK_ITEM, "%s: %s.", tried->change.title, tried->why_not);
    }
    document->background = FALSE;
}
