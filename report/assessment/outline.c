/* An assessment for people, from its headline to its small print. */
#include <math.h>

#include "common/text.h"
#include "report/assessment/words.h"

static const char *what_was_run(const Assessment *assessment, Arena *arena) {
    const MatrixRun *sample = assessment_sample_run(assessment);
    g_autofree char *runs = text_count(assessment->matrix->runs->len, "run", "runs");
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "pglab built this cluster in a lab, and broke it under load in %s", runs);
    const char *program = NULL, *before = ", with ";
    json_t *version = NULL;
    json_object_foreach (sample ? sample->versions : NULL, program, version) {
        g_string_append_printf(text, "%s%s %s", before, program, json_string_value(version) ?: "");
        before = ", ";
    }
    return arena_printf(arena, "%s. Each figure leads to the run behind it.", text->str);
}

static void add_tiles(Document *document, const Assessment *assessment) {
    const AssessedCase *lossiest = NULL, *slowest = NULL;
    double most_lost = 0, longest = 0;
    int throughout = 0, split = 0, unsure = 0;
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        const CaseRuns *runs = &assessed->given;
        gboolean ended = !runs->harms[HARM_DOWN_THROUGHOUT].runs;
        throughout += !ended;
        split += runs->harms[HARM_SPLIT_BRAIN].runs > 0;
        unsure += runs->missing > 0;
        if (runs->loss_s.spread.max > most_lost) {
            most_lost = runs->loss_s.spread.max;
            lossiest = assessed;
        }
        if (ended && runs->downtime_s.spread.max > longest) {
            longest = runs->downtime_s.spread.max;
            slowest = assessed;
        }
    }
    Arena *arena = document->arena;
    const char *fine = unsure ? "muted" : "good";
    GArray *tiles = document_add_tiles(document);
    ARRAY_ADD(Phrase, tiles, lossiest ? words_of_seconds(most_lost, arena) : "None seen",
              .note =
                  arena_printf(arena, "Most data lost (RPO). %s", lossiest ? lossiest->title : ""),
              .tone = lossiest ? "bad" : fine);
    if (slowest)
        ARRAY_ADD(Phrase, tiles, words_of_seconds(longest, arena),
                  .note = arena_printf(arena, "Longest downtime that the cluster ended (RTO). %s",
                                       slowest->title));
    ARRAY_ADD(Phrase, tiles, arena_take(arena, text_count(throughout, "case", "cases"), g_free),
              .note = "Down for the whole fault, however long", .tone = throughout ? "bad" : fine);
    ARRAY_ADD(Phrase, tiles, arena_take(arena, text_count(split, "case", "cases"), g_free),
              .note = "Split brain: two servers take writes", .tone = split ? "bad" : fine);
}

static void add_reading(Document *document, const Assessment *assessment) {
    gint64 fewest = G_MAXINT64;
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        if (assessed->given.harms[HARM_LOSS].of)
            fewest = MIN(fewest, assessed->given.harms[HARM_LOSS].of);
    }
    if (fewest < G_MAXINT64)
        document_say(
            document, BLOCK_PARAGRAPH,
            "Downtime is the median, then the range. \"Never in %d\" runs rules out a rate "
            "above %.0f%%; --repeat 20, one above %.0f%%.",
            (int)fewest, rate_ruled_out(fewest), rate_ruled_out(20));
}

static void add_results(Document *document, const Assessment *assessment, CaseResult result,
                        const char *heading) {
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        if (assessed->result != result)
            continue;
        if (heading)
            document_say(document, BLOCK_HEADING, "%s", heading);
        heading = NULL;
        const MatrixRun *repeated = assessed->in_real_time.downtime_s.worst;
        document_add(document, BLOCK_ITEM,
                     (Phrase){arena_printf(document->arena, "%s (%s): %s.", assessed->title,
                                           assessed->name, assessed->why),
                              .link = repeated ? repeated->page : NULL});
    }
}

static void add_baseline(Document *document, const Assessment *assessment) {
    if (!assessment->baseline)
        return;
    document_say(document, BLOCK_HEADING, "Against %s", assessment->baseline);
    GArray *table = NULL;
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        add_comparison(document, &table, assessed, &assessed->baseline, &assessed->given);
    }
    if (!table)
        document_say(document, BLOCK_PARAGRAPH, "No figure differs by more than luck.");
}

static void add_differences(Document *document, const Assessment *assessment) {
    const MatrixRun *sample = assessment_sample_run(assessment);
    const GArray *differences = sample ? sample->verdict->differences : NULL;
    if (!differences || !differences->len)
        return;
    /* The weighty ones come first, and a terminal shows only those. */
    GArray *table = NULL;
    gboolean weighty = FALSE;
    ARRAY_EACH(const Difference, difference, differences) {
        if (!table || weighty != difference->may_change_verdict) {
            weighty = difference->may_change_verdict;
            document->background = !weighty;
            document_say(document, BLOCK_HEADING, "%s",
                         weighty ? "Where the lab differs from your cluster, and it may matter"
                                 : "Where the lab differs, and it should not matter");
            table = document_add_table(document, STRV("Setting", "Yours", "In the lab"));
        }
        Phrase row[] = {{.text = difference->key ?: ""},
                        {.text = difference->yours ?: ""},
                        {.text = difference->lab ?: ""}};
        g_array_append_vals(table, row, G_N_ELEMENTS(row));
    }
    document->background = FALSE;
}

static void add_case(Document *document, const AssessedCase *assessed) {
    g_autoptr(GString) caveats = g_string_new(NULL);
    gboolean said[CAVEAT_COUNT] = {[CAVEAT_DIFFERENCES] = TRUE};
    MATRIX_EACH(const MatrixRun, run, assessed->given.cell->runs) {
        ARRAY_EACH(const Caveat, caveat, run->verdict->caveats) {
            if (!said[caveat->code] && caveat->text)
                g_string_append_printf(caveats, " Seed %d: %s%s", (int)run->verdict->seed,
                                       caveat->text,
                                       g_str_has_suffix(caveat->text, ".") ? "" : ".");
            said[caveat->code] = TRUE;
        }
    }
    document_add(
        document, BLOCK_ITEM,
        (Phrase){arena_printf(document->arena, "%s (%s). %s", assessed->title, assessed->name,
                              assessed->detail),
                 .note = caveats->len ? arena_text(document->arena, caveats->str + 1) : NULL});
}

static void add_method(Document *document, const Assessment *assessment) {
    int skipped = 0;
    MATRIX_EACH(const MatrixRun, run, assessment->matrix->runs) {
        skipped += run->verdict->time == LAB_TIME_SKIP;
    }
    document->background = TRUE;
    document_say(document, BLOCK_HEADING, "How this was measured");
    document_say(document, BLOCK_PARAGRAPH,
                 "Each run starts a new cluster, and its seed decides when the fault strikes. Data "
                 "is lost when a write that a client saw acknowledged is missing at the end. The "
                 "number of writes follows from the lab's load, so go by the seconds. A rate is "
                 "ruled out with 95%% confidence. The lab's database is small: a large one takes "
                 "longer to restart and to rewind.%s",
                 skipped
                     ? arena_printf(document->arena,
                                    " %d runs skipped idle time; the stack kept its own timers.",
                                    skipped)
                     : "");
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        if (assessed->result != CASE_CANNOT_RUN && assessed->given.cell)
            add_case(document, assessed);
    }
    document_add(document, BLOCK_PARAGRAPH, (Phrase){"Every run", .link = "matrix.html"});
}

static char *render(const Assessment *assessment, char *(*form)(const Document *)) {
    g_autoptr(Arena) arena = arena_new();
    Document document = document_new(assessment->matrix->title, arena);
    Phrase result = words_of_result(assessment, arena);
    result.note = what_was_run(assessment, arena);
    document_add(&document, BLOCK_BANNER, result);
    add_tiles(&document, assessment);
    add_case_table(&document, assessment, NULL);
    add_reading(&document, assessment);
    add_results(&document, assessment, CASE_FAILED, "Failed");
    add_results(&document, assessment, CASE_INCONCLUSIVE, "Inconclusive");
    add_results(&document, assessment, CASE_CANNOT_RUN, "Not run");
    add_baseline(&document, assessment);
    add_advice(&document, assessment);
    add_timers(&document, assessment);
    add_differences(&document, assessment);
    add_method(&document, assessment);
    return form(&document);
}

char *assessment_text(const Assessment *assessment) {
    return render(assessment, document_text);
}

char *assessment_markdown(const Assessment *assessment) {
    return render(assessment, document_markdown);
}

char *assessment_html(const Assessment *assessment) {
    return render(assessment, document_html);
}
