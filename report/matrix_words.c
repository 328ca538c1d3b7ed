#include "report/matrix_words.h"

#include "checker/verdict.h"
#include "common/text.h"
#include "report/matrix_table.h"
#include "report/run/facts.h"

char *matrix_cell_name(const CellName *name) {
    g_autoptr(Arena) arena = arena_new();
    const char *stack = matrix_stack_name(name, arena);
    const char *config = matrix_config_name(name, arena);
    return g_strdup_printf("%s%s%s%s%s", name->scenario, *stack ? " on " : "", stack,
                           *config ? ", " : "", config);
}

static char *summary_of(const Verdict *verdict, guint mismatches) {
    GString *out = g_string_new(ruling_names[verdict->ruling]);
    const char *separator = run_violated_during_stall(verdict) ? " during a stall: " : " ";
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        if (verdict->invariants[id].ruling == RULING_VIOLATED) {
            g_string_append_printf(out, "%s%s", separator, invariant_names[id]);
            separator = ", ";
        }
    }
    if (verdict->lost_clean_acks)
        g_string_append_printf(out, " (%" G_GINT64_FORMAT " lost)", verdict->lost_clean_acks);
    for (guint i = 0; i < mismatches; i++)
        g_string_append_printf(out, "; %s%s", i ? "" : "not as expected: ",
                               (const char *)verdict->mismatches->pdata[i]);
    separator = verdict->ruling == RULING_INCONCLUSIVE ? ": " : "; ";
    ARRAY_EACH(const Doubt, doubt, verdict->doubts) {
        g_string_append_printf(out, "%s%s", separator, doubt->text ?: "");
        separator = "; ";
    }
    if (verdict->status == STATUS_INCONCLUSIVE && !verdict->doubts->len)
        g_string_append_printf(out, ", but %s", facts_headline(verdict, verdict->status).sentence);
    return g_strdelimit(g_string_free(out, FALSE), "\n", ' ');
}

char *matrix_run_summary(const Verdict *verdict) {
    return summary_of(verdict, verdict->mismatches->len);
}

char *matrix_run_outcome(const Verdict *verdict) {
    return summary_of(verdict, 0);
}

char *matrix_run_answers(const Verdict *verdict) {
    g_autoptr(GArray) answers = facts_answers(verdict);
    GString *out = g_string_new(NULL);
    ARRAY_EACH(const Fact, answer, answers) {
        g_string_append_printf(out, "%s%s: %.*s.", out->len ? " " : "", answer->label,
                               (int)strcspn(answer->text, "\n"), answer->text);
    }
    return g_string_free(out, FALSE);
}

static void add_count(GString *out, const char *before, gint64 count, const char *one,
                      const char *many) {
    g_autofree char *words = text_count(count, one, many ?: one);
    if (count)
        g_string_append_printf(out, "%s%s", before, words);
}

char *matrix_headline(const Matrix *matrix) {
    static const char *const words[] = {[STATUS_OK] = "PASSED",
                                        [STATUS_FAILED] = "FAILED",
                                        [STATUS_BAD_INPUT] = "REFUSED",
                                        [STATUS_INCONCLUSIVE] = "INCONCLUSIVE"};
    const RunCounts *totals = &matrix->totals;
    const BaselineResult *baseline = &matrix->baseline;
    guint regressions = baseline->arena ? baseline->regressions->len : 0;
    GString *out = g_string_new(words[matrix->status]);
    g_string_append_c(out, ':');
    add_count(out, " ", regressions, "regression against the baseline.",
              "regressions against the baseline.");
    g_string_append_printf(out, " %d of %d runs as expected", (int)totals->as_expected,
                           (int)(totals->runs + totals->missing));
    add_count(out, " (", totals->violated_as_expected, "with a violation)", NULL);
    add_count(out, ", ", totals->unexpected, "not as expected", NULL);
    add_count(out, ", ", totals->inconclusive, "inconclusive", NULL);
    add_count(out, ", ", totals->missing, "not run", NULL);
    g_string_append_c(out, '.');
    add_count(out, " ", totals->violated_during_stall, "violated during a stall.", NULL);
    add_count(out, " ", totals->unsupported, "cell cannot run.", "cells cannot run.");
    add_count(out, " No regression in ", regressions ? 0 : baseline->compared, "cell.", "cells.");
    return g_string_free(out, FALSE);
}

typedef struct {
    const Matrix *matrix;
    Arena *arena;
    GArray *sections;
} Writing;

/* A section's lines come one after the other. One that it has already is left out. */
static void add_line(Writing *writing, const char *heading, const char *line) {
    GArray *sections = writing->sections;
    if (!sections->len ||
        !g_str_equal(g_array_index(sections, MatrixSection, sections->len - 1).heading, heading))
        ARRAY_ADD(MatrixSection, sections, heading,
                  arena_take(writing->arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref));
    GPtrArray *lines = g_array_index(sections, MatrixSection, sections->len - 1).lines;
    if (!g_ptr_array_find_with_equal_func(lines, line, g_str_equal, NULL))
        g_ptr_array_add(lines, (char *)line);
}

static void add_about(Writing *writing, const char *heading, const CellName *cell,
                      const char *text) {
    g_autofree char *name = matrix_cell_name(cell);
    add_line(writing, heading, arena_printf(writing->arena, "%s: %s", name, text));
}

static void add_remarks(Writing *writing, const char *heading, const GArray *remarks) {
    ARRAY_EACH(const CellRemark, remark, remarks) {
        add_about(writing, heading, &remark->cell, remark->text);
    }
}

static const char *const run_headings[] = {"Not as expected", "Violated during a stall",
                                           "Inconclusive"};

/* Its place among `run_headings`, or -1. */
static int heading_of(const MatrixRun *run) {
    if (run_violated_during_stall(run->verdict))
        return 1;
    return run->outcome == MATRIX_UNEXPECTED ? 0 : run->outcome == MATRIX_INCONCLUSIVE ? 2 : -1;
}

static void add_runs(Writing *writing, int heading) {
    MATRIX_EACH(const MatrixRun, run, writing->matrix->runs) {
        if (heading_of(run) != heading)
            continue;
        g_autofree char *name = matrix_cell_name(&run->cell->name);
        g_autofree char *summary = matrix_run_summary(run->verdict);
        add_line(writing, run_headings[heading],
                 arena_printf(writing->arena, "%s, seed %u: %s", name,
                              (unsigned)MAX(run->verdict->seed, 0), summary));
    }
}

static const char *first_caveat(const Cell *cell, CaveatCode code) {
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        const Caveat *caveat = verdict_caveat(run->verdict, code);
        if (caveat && caveat->text)
            return caveat->text;
    }
    return "";
}

static void add_caveats(Writing *writing, const Cell *cell) {
    const CellTally *tally = &cell->tally;
    for (CaveatCode code = 0; code < CAVEAT_COUNT; code++)
        if (tally->caveats[code])
            add_about(writing, "Caveats", &cell->name,
                      arena_printf(writing->arena, "%s in %d of %d. %s", caveat_names[code],
                                   (int)tally->caveats[code], (int)tally->judged,
                                   first_caveat(cell, code)));
    if (tally->answered == tally->measured)
        return;
    add_about(writing, "Caveats", &cell->name,
              arena_printf(writing->arena,
                           "%d of %d have an earlier release's verdict, and some figures unknown: "
                           "no whole run directory is left",
                           (int)(tally->measured - tally->answered), (int)tally->judged));
}

static void add_time(Writing *writing) {
    int runs = 0, skipped = 0;
    MATRIX_EACH(const Cell, cell, writing->matrix->cells) {
        runs += (int)cell->tally.judged;
        skipped += (int)cell->tally.skipped;
    }
    if (runs)
        add_line(writing, "Time",
                 !skipped ? "Every verdict is from a run in real time."
                 : skipped == runs
                     ? "Every verdict is from a run that skipped idle time. Seconds are the lab's."
                     : arena_printf(writing->arena,
                                    "%d of %d verdicts are from runs that skipped idle time, and "
                                    "the rest from runs in real time.",
                                    skipped, runs));
    MATRIX_EACH(const MatrixRun, run, writing->matrix->runs) {
        if (run->verdict->why_real)
            add_about(writing, "Time", &run->cell->name,
                      arena_printf(writing->arena, "made in real time, though asked to skip: %s",
                                   run->verdict->why_real));
    }
}

static void add_background(Writing *writing) {
    const Matrix *matrix = writing->matrix;
    Arena *arena = writing->arena;
    MATRIX_EACH(const MatrixRun, run, matrix->runs) {
        g_autoptr(GString) versions = g_string_new(NULL);
        const char *program = NULL;
        json_t *version = NULL;
        json_object_foreach (run->versions, program, version)
            g_string_append_printf(versions, "%s %s %s", versions->len ? "," : "", program,
                                   json_string_value(version) ?: "");
        if (versions->len)
            add_line(writing, "Versions",
                     arena_printf(arena, "%s:%s", matrix_stack_name(&run->cell->name, arena),
                                  versions->str));
    }
    MatrixTable table = matrix_table(matrix, arena);
    ARRAY_EACH(const MatrixColumn, column, table.columns) {
        if (column->meaning)
            add_line(writing, "Reading the table",
                     arena_printf(arena, "%s: %s", column->heading, column->meaning));
    }
    const char *const *note = arena_strv(arena, json_to_strv(json_at(matrix->published, "notes")));
    for (; *note; note++)
        add_line(writing, "The published figures", *note);
}

GArray *matrix_sections(const Matrix *matrix, gboolean background, Arena *arena) {
    Writing writing = {matrix, arena, arena_array(arena, sizeof(MatrixSection))};
    add_remarks(&writing, "Regressions", matrix->baseline.regressions);
    for (int heading = 0; heading < (int)G_N_ELEMENTS(run_headings); heading++)
        add_runs(&writing, heading);
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        if (cell->unsupported)
            add_about(&writing, "Cannot run", &cell->name, cell->unsupported);
    }
    add_remarks(&writing, "Beside the baseline", matrix->baseline.notes);
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        add_caveats(&writing, cell);
    }
    add_time(&writing);
    if (background)
        add_background(&writing);
    return writing.sections;
}
