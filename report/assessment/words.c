#include "report/assessment/words.h"

#include <math.h>

#include "common/text.h"
#include "common/yaml.h"

const char *const aspect_headings[ASPECT_COUNT] = {
    [ASPECT_LOSS] = "Data lost",
    [ASPECT_DOWNTIME] = "Downtime",
    [ASPECT_RECOVERY] = "Recovers",
    [ASPECT_SPLIT_BRAIN] = "Split brain",
    [ASPECT_NEEDLESS_FAILOVER] = "Needless failovers",
};

static const Phrase unknown = {.text = "unknown", .tone = "warn"};

const char *words_of_seconds(double seconds, Arena *arena) {
    return arena_printf(arena, "%.*f s", seconds > 0 && seconds < 9.95, seconds);
}

double rate_ruled_out(gint64 runs) {
    return ceil(100 * (1 - pow(0.05, 1 / (double)runs)));
}

static const char *page_of(const MatrixRun *run) {
    return run ? run->page : NULL;
}

static const char *share(Rate rate, Arena *arena) {
    return arena_printf(arena, "%d of %d", (int)rate.runs, (int)rate.of);
}

static const char *writes(double count, Arena *arena) {
    return arena_take(arena, text_count((guint64)round(count), "write", "writes"), g_free);
}

static Phrase never(const CaseRuns *runs, Harm harm, const char *text, Arena *arena) {
    gint64 of = runs->harms[harm].of;
    if (!of)
        return unknown;
    return (Phrase){.text = arena_printf(arena, "%s in %d", text, (int)of),
                    .link = page_of(runs->downtime_s.typical),
                    .note = arena_printf(arena, "rules out %s above %.0f%%",
                                         harm == HARM_NO_RECOVERY ? "a failure rate" : "a rate",
                                         rate_ruled_out(of)),
                    .tone = "good"};
}

static Phrase words_of_loss(const CaseRuns *runs, Arena *arena) {
    Rate rate = runs->harms[HARM_LOSS];
    if (!rate.runs)
        return never(runs, HARM_LOSS, "never", arena);
    return (Phrase){.text = arena_printf(arena, "%s: up to %s, %s", share(rate, arena),
                                         words_of_seconds(runs->loss_s.spread.max, arena),
                                         writes(runs->lost_writes.spread.max, arena)),
                    .link = page_of(runs->loss_s.worst),
                    .note = arena_printf(arena, "median %s, %s",
                                         words_of_seconds(runs->loss_s.spread.median, arena),
                                         writes(runs->lost_writes.spread.median, arena)),
                    .note_link = page_of(runs->loss_s.typical),
                    .tone = "bad"};
}

static const char *what_ended_it(const CaseRuns *runs, Arena *arena) {
    static const char *const words[ENDED_BY_COUNT] = {[ENDED_BY_NONE] = "none",
                                                      [ENDED_BY_FAILOVER] = "a failover",
                                                      [ENDED_BY_ITSELF] =
                                                          "the same primary went on",
                                                      [ENDED_BY_HEAL] = "the fault's end",
                                                      [ENDED_BY_NEVER] = "the run's end"};
    const CellTally *tally = &runs->cell->tally;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int how = ENDED_BY_COUNT; how-- > 0;) {
        if (tally->ended_by[how])
            g_string_append_printf(text, "%s%s%s", text->len ? ", " : "",
                                   how == ENDED_BY_NONE ? "" : "until ", words[how]);
        if (tally->ended_by[how] && tally->ended_by[how] < tally->answered)
            g_string_append_printf(text, " in %d", (int)tally->ended_by[how]);
    }
    return arena_text(arena, text->str);
}

static Phrase words_of_downtime(const CaseRuns *runs, Arena *arena) {
    const Spread *down = &runs->downtime_s.spread;
    Rate throughout = runs->harms[HARM_DOWN_THROUGHOUT];
    if (!down->n)
        return unknown;
    Phrase phrase = {.link = page_of(runs->downtime_s.worst),
                     .note = what_ended_it(runs, arena),
                     .note_link = page_of(runs->downtime_s.typical)};
    const char *median = words_of_seconds(down->median, arena);
    const char *worst = words_of_seconds(down->max, arena);
    if (throughout.runs) {
        gboolean for_good = runs->cell->tally.ended_by[ENDED_BY_NEVER] > 0;
        phrase.text = arena_printf(arena, "%s: %s", share(throughout, arena),
                                   for_good ? "even after the fault" : "the whole fault");
        phrase.link = page_of(runs->shown_by[HARM_DOWN_THROUGHOUT]);
        phrase.note = arena_printf(arena, "median %s here; a longer fault means more", median);
        phrase.tone = "bad";
    } else if (down->max == 0) {
        phrase = (Phrase){.text = "none", phrase.link, .note = "not one second", .tone = "good"};
    } else if (g_str_equal(words_of_seconds(down->min, arena), worst)) {
        phrase.text = median;
    } else {
        phrase.text = arena_printf(arena, "%s (%.*f to %s)", median,
                                   down->min > 0 && down->min < 9.95, down->min, worst);
    }
    return phrase;
}

static Phrase words_of_recovery(const CaseRuns *runs, Arena *arena) {
    Rate rate = runs->harms[HARM_NO_RECOVERY];
    if (!rate.runs)
        return never(runs, HARM_NO_RECOVERY, "by itself", arena);
    const MatrixRun *run = runs->shown_by[HARM_NO_RECOVERY];
    const Judgement *invariants = run->verdict->invariants;
    return (Phrase){.text = arena_printf(arena, "%s: needs a person", share(rate, arena)),
                    .link = run->page,
                    .note = invariants[INVARIANT_RECOVERY].text
                                ?: invariants[INVARIANT_CONVERGENCE].text,
                    .tone = "bad"};
}

static Phrase words_of_split_brain(const CaseRuns *runs, Arena *arena) {
    Harm harm = runs->harms[HARM_SPLIT_BRAIN].runs ? HARM_SPLIT_BRAIN : HARM_TWO_PRIMARIES;
    gboolean both_wrote = harm == HARM_SPLIT_BRAIN;
    if (!runs->harms[harm].runs)
        return never(runs, harm, "never", arena);
    return (Phrase){
        .text = arena_printf(arena, "%s: %s", share(runs->harms[harm], arena),
                             both_wrote ? "yes" : "two primaries, one taking writes"),
        .link = page_of(runs->shown_by[harm]),
        .note = arena_printf(arena, "%s; for up to %s",
                             both_wrote ? "two servers took writes" : "only one took writes",
                             words_of_seconds(runs->two_primaries_s.spread.max, arena)),
        .note_link = page_of(runs->two_primaries_s.worst),
        .tone = both_wrote ? "bad" : "warn"};
}

static Phrase words_of_needless_failovers(const CaseRuns *runs, Arena *arena) {
    Rate rate = runs->harms[HARM_NEEDLESS_FAILOVER];
    if (!rate.runs)
        return never(runs, HARM_NEEDLESS_FAILOVER, "never", arena);
    return (Phrase){.text = share(rate, arena),
                    .link = page_of(runs->shown_by[HARM_NEEDLESS_FAILOVER]),
                    .tone = "warn"};
}

Phrase words_of_aspect(const CaseRuns *runs, Aspect aspect, Arena *arena) {
    static Phrase (*const wordings[ASPECT_COUNT])(const CaseRuns *, Arena *) = {
        [ASPECT_LOSS] = words_of_loss,
        [ASPECT_DOWNTIME] = words_of_downtime,
        [ASPECT_RECOVERY] = words_of_recovery,
        [ASPECT_SPLIT_BRAIN] = words_of_split_brain,
        [ASPECT_NEEDLESS_FAILOVER] = words_of_needless_failovers};
    return wordings[aspect](runs, arena);
}

Phrase words_of_result(const Assessment *assessment, Arena *arena) {
    int results[CASE_CANNOT_RUN + 1] = {0};
    int lost = 0, split = 0, stuck = 0;
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        const Rate *harms = assessed->given.harms;
        results[assessed->result]++;
        lost += harms[HARM_LOSS].runs > 0;
        split += harms[HARM_SPLIT_BRAIN].runs > 0;
        stuck += harms[HARM_NO_RECOVERY].runs > 0;
    }
    int ran = (int)assessment->cases->len - results[CASE_CANNOT_RUN];
    g_autofree char *cases = text_count(ran, "case", "cases");
    g_autoptr(GString) text = g_string_new(NULL);
    if (assessment->status == STATUS_FAILED)
        g_string_printf(text, "FAILED in %d of %s.", results[CASE_FAILED], cases);
    else if (assessment->status != STATUS_OK)
        g_string_printf(text, "INCONCLUSIVE in %d of %s.", results[CASE_INCONCLUSIVE], cases);
    else
        g_string_printf(text, "%s in %s.", assessment->gated ? "PASSED" : "ASSESSED", cases);
    if (lost)
        g_string_append_printf(text, " Acknowledged writes were lost in %d.", lost);
    else if (!results[CASE_INCONCLUSIVE])
        g_string_append(text, " No run lost an acknowledged write.");
    if (split)
        g_string_append_printf(text, " Two servers took writes in %d.", split);
    if (stuck)
        g_string_append_printf(text, " It needed a person in %d.", stuck);
    const char *tone = lost || split || stuck || assessment->status != STATUS_OK ? "warn" : "good";
    return (Phrase){.text = arena_text(arena, text->str),
                    .tone = assessment->status == STATUS_FAILED ? "bad" : tone};
}

const char *words_of_change(const SettingChange *change, Arena *arena) {
    g_autoptr(json_t) tree = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (change->set, key, value)
        json_put(tree, key, json_deep_copy(value));
    return arena_take(arena, yaml_from_json(tree), g_free);
}

/* What the table has no column for, such as a gap in the WAL archive. */
static void add_other_violations(Document *document, const Assessment *assessment,
                                 const CaseRuns *changed) {
    const char *heading = "Also seen:";
    for (guint i = 0; i < assessment->cases->len; i++) {
        const AssessedCase *assessed = assessment_case(assessment, i);
        const CaseRuns *runs = changed ? &changed[i] : &assessed->given;
        const MatrixRun *run = runs->shown_by[HARM_OTHER];
        if (!run)
            continue;
        if (heading)
            document_say(document, BLOCK_PARAGRAPH, "%s", heading);
        heading = NULL;
        document_add(document, BLOCK_ITEM,
                     (Phrase){arena_printf(document->arena, "%s, in %d of %d runs: %s.",
                                           assessed->title, (int)runs->harms[HARM_OTHER].runs,
                                           (int)runs->harms[HARM_OTHER].of,
                                           case_other_violation(run->verdict)),
                              .link = run->page});
    }
}

void add_case_table(Document *document, const Assessment *assessment, const CaseRuns *runs) {
    GArray *table = document_add_table(
        document, STRV("Case", aspect_headings[ASPECT_LOSS], aspect_headings[ASPECT_DOWNTIME],
                       aspect_headings[ASPECT_RECOVERY], aspect_headings[ASPECT_SPLIT_BRAIN]));
    for (guint i = 0; i < assessment->cases->len; i++) {
        const AssessedCase *assessed = assessment_case(assessment, i);
        const CaseRuns *shown = runs ? &runs[i] : &assessed->given;
        if (!shown->cell || !shown->cell->seeds->len)
            continue;
        ARRAY_ADD(Phrase, table, .text = assessed->title);
        for (Aspect aspect = 0; aspect <= ASPECT_SPLIT_BRAIN; aspect++) {
            Phrase phrase = words_of_aspect(shown, aspect, document->arena);
            g_array_append_val(table, phrase);
        }
    }
    add_other_violations(document, assessment, runs);
}

void add_comparison(Document *document, GArray **table, const AssessedCase *assessed,
                    const CaseRuns *before, const CaseRuns *after) {
    unsigned worse = case_runs_worse(after, before), better = case_runs_worse(before, after);
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (!((worse | better) >> aspect & 1))
            continue;
        gboolean is_worse = (worse >> aspect & 1) != 0;
        if (!*table)
            *table = document_add_table(document, STRV("Case", "What", "Before", "After", "Is"));
        Phrase row[] = {{.text = assessed->title},
                        {.text = aspect_headings[aspect]},
                        words_of_aspect(before, aspect, document->arena),
                        words_of_aspect(after, aspect, document->arena),
                        {.text = is_worse ? "worse" : "better", .tone = is_worse ? "bad" : "good"}};
        row[2].tone = row[3].tone = NULL;
        g_array_append_vals(*table, row, G_N_ELEMENTS(row));
    }
}
