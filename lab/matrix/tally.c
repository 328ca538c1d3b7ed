#include "lab/matrix/tally.h"

#include <math.h>

#include "lab/matrix/baseline.h"

gboolean tally_has_calm_run(const Cell *cell, gint64 seed) {
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        if (run->verdict->seed == seed && !run_stalled(run->verdict))
            return TRUE;
    }
    return FALSE;
}

/* A repeat stands for a stalled run, but never for a violation that the run proved. */
static MatrixOutcome outcome_of(const MatrixRun *run) {
    const Verdict *verdict = run->verdict;
    gboolean decided = verdict->status == STATUS_OK || verdict->status == STATUS_FAILED;
    gboolean stands = decided && verdict->ruling == RULING_VIOLATED;
    if (!stands && run_stalled(verdict) && tally_has_calm_run(run->cell, verdict->seed))
        return MATRIX_REPEATED;
    if (!decided)
        return MATRIX_INCONCLUSIVE;
    return verdict->status == STATUS_OK ? MATRIX_AS_EXPECTED : MATRIX_UNEXPECTED;
}

static void count_run(RunCounts *counts, const MatrixRun *run) {
    counts->runs += run->outcome != MATRIX_REPEATED;
    counts->as_expected += run->outcome == MATRIX_AS_EXPECTED;
    counts->unexpected += run->outcome == MATRIX_UNEXPECTED;
    counts->inconclusive += run->outcome == MATRIX_INCONCLUSIVE;
    counts->violated_as_expected +=
        run->outcome == MATRIX_AS_EXPECTED && run->verdict->ruling == RULING_VIOLATED;
    counts->violated_during_stall += run_violated_during_stall(run->verdict);
}

static gint64 count_missing(const Cell *cell) {
    g_autoptr(GHashTable) seeds = g_hash_table_new(g_int64_hash, g_int64_equal);
    ARRAY_EACH(gint64, seed, cell->seeds) {
        g_hash_table_add(seeds, seed);
    }
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        g_hash_table_remove(seeds, &run->verdict->seed);
    }
    return g_hash_table_size(seeds);
}

static MatrixOutcome worst_outcome(const RunCounts *counts, MatrixOutcome if_empty) {
    if (counts->unexpected)
        return MATRIX_UNEXPECTED;
    if (counts->inconclusive || counts->missing)
        return MATRIX_INCONCLUSIVE;
    return counts->runs ? MATRIX_AS_EXPECTED : if_empty;
}

static void count_verdict(CellTally *tally, const Verdict *verdict) {
    if (!run_is_judged(verdict))
        return;
    tally->judged++;
    tally->skipped += verdict->time == LAB_TIME_SKIP;
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        tally->violations[id] += verdict->invariants[id].ruling == RULING_VIOLATED;
    for (CaveatCode code = 0; code < CAVEAT_COUNT; code++)
        tally->caveats[code] += verdict_caveat(verdict, code) != NULL;
    tally->measured += run_is_measured(verdict);
    if (!run_is_measured(verdict) || !run_has_answers(verdict))
        return;
    tally->answered++;
    tally->failed_over += verdict_failed_over(verdict);
    tally->ended_by[verdict->downtime.ended_by] += !isnan(verdict->downtime.seconds);
}

static Spread measure(const Cell *cell, MeasureId id) {
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        double number = measure_of(run->verdict, id);
        if (run_is_measured(run->verdict) && !isnan(number))
            g_array_append_val(numbers, number);
    }
    return spread_of(numbers);
}

static void update_cell(Cell *cell, RunCounts *totals) {
    CellTally tally = {.counts.missing = count_missing(cell)};
    MATRIX_EACH(MatrixRun, run, cell->runs) {
        run->outcome = outcome_of(run);
        count_run(&tally.counts, run);
        count_run(totals, run);
        count_verdict(&tally, run->verdict);
    }
    for (MeasureId id = 0; id < MEASURE_COUNT; id++)
        tally.measures[id] = measure(cell, id);
    tally.outcome =
        worst_outcome(&tally.counts, cell->unsupported ? MATRIX_UNSUPPORTED : MATRIX_ELSEWHERE);
    totals->missing += tally.counts.missing;
    totals->unsupported += tally.outcome == MATRIX_UNSUPPORTED;
    cell->tally = tally;
}

static ExitStatus status_of(const Matrix *matrix) {
    if (matrix->totals.unexpected || (matrix->baseline.arena && matrix->baseline.regressions->len))
        return STATUS_FAILED;
    MATRIX_EACH(const MatrixRun, run, matrix->runs) {
        if (run->verdict->status == STATUS_BAD_INPUT)
            return STATUS_BAD_INPUT;
    }
    return matrix->outcome == MATRIX_AS_EXPECTED ? STATUS_OK : STATUS_INCONCLUSIVE;
}

void tally_update(Matrix *matrix, const Matrix *baseline) {
    matrix->totals = (RunCounts){0};
    MATRIX_EACH(Cell, cell, matrix->cells) {
        update_cell(cell, &matrix->totals);
    }
    matrix->outcome =
        worst_outcome(&matrix->totals, matrix->shard ? MATRIX_AS_EXPECTED : MATRIX_INCONCLUSIVE);
    BaselineResult result = baseline ? baseline_compare(matrix, baseline) : (BaselineResult){0};
    g_clear_pointer(&matrix->baseline.arena, arena_free);
    matrix->baseline = result;
    matrix->status = status_of(matrix);
}
