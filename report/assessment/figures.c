/* What a case's runs add up to, and how that compares with limits and with other runs. */
#include <math.h>

#include "report/assessment.h"
#include "report/significance.h"

static Maybe violates(const Verdict *verdict, InvariantId id) {
    Ruling ruling = verdict->invariants[id].ruling;
    if (ruling == RULING_VIOLATED)
        return MAYBE_YES;
    return ruling == RULING_HOLDS || ruling == RULING_NOT_APPLICABLE ? MAYBE_NO : MAYBE_UNKNOWN;
}

static Maybe either(Maybe one, Maybe other) {
    if (one == MAYBE_YES || other == MAYBE_YES)
        return MAYBE_YES;
    return one == MAYBE_NO ? other : MAYBE_UNKNOWN;
}

/* A run with a doubt proves what it saw, but not that nothing happened. */
static Maybe is_positive(const Verdict *verdict, double figure) {
    if (figure > 0)
        return MAYBE_YES;
    return run_is_measured(verdict) && !isnan(figure) ? MAYBE_NO : MAYBE_UNKNOWN;
}

/* A brief fault is part of its case, so an outage that ends with it is exact. */
static gboolean was_down_throughout(const Verdict *verdict, const AssessedCase *assessed) {
    ARRAY_EACH(const Outage, outage, verdict->outages) {
        if (outage->ended_by == ENDED_BY_NEVER ||
            (outage->ended_by == ENDED_BY_HEAL && assessed->lasting))
            return TRUE;
    }
    return FALSE;
}

const char *case_other_violation(const Verdict *verdict) {
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        if (verdict->invariants[id].ruling == RULING_VIOLATED && id != INVARIANT_DURABILITY &&
            id != INVARIANT_SINGLE_ACKER && id != INVARIANT_RECOVERY && id != INVARIANT_CONVERGENCE)
            return verdict->invariants[id].text ?: "an invariant is violated";
    return NULL;
}

static Maybe shows(const Verdict *verdict, Harm harm, const AssessedCase *assessed) {
    gboolean timed = run_is_measured(verdict) && !isnan(verdict->downtime.seconds);
    switch (harm) {
    case HARM_LOSS:
        return is_positive(verdict, verdict->loss_window_s);
    case HARM_DOWN_THROUGHOUT:
        return timed ? MAYBE(was_down_throughout(verdict, assessed)) : MAYBE_UNKNOWN;
    case HARM_NO_RECOVERY:
        return either(violates(verdict, INVARIANT_RECOVERY),
                      violates(verdict, INVARIANT_CONVERGENCE));
    case HARM_TWO_PRIMARIES:
        return either(violates(verdict, INVARIANT_SINGLE_ACKER),
                      is_positive(verdict, verdict->two_primaries_s));
    case HARM_SPLIT_BRAIN:
        return violates(verdict, INVARIANT_SINGLE_ACKER);
    case HARM_OTHER:
        return is_positive(verdict, case_other_violation(verdict) != NULL);
    default:
        return timed && !assessed->lasting && !assessed->orders_failover
                   ? MAYBE(verdict->failovers->len)
                   : MAYBE_UNKNOWN;
    }
}

static gboolean counts(const MatrixRun *run) {
    return run->outcome != MATRIX_REPEATED && run_is_judged(run->verdict);
}

static double loss_s(const Verdict *verdict) {
    return is_positive(verdict, verdict->loss_window_s) ? verdict->loss_window_s : NAN;
}

static double lost_writes(const Verdict *verdict) {
    return isnan(loss_s(verdict)) ? NAN : (double)verdict->lost_clean_acks;
}

static double downtime_s(const Verdict *verdict) {
    return run_is_measured(verdict) ? verdict->downtime.seconds : NAN;
}

static double two_primaries_s(const Verdict *verdict) {
    return is_positive(verdict, verdict->two_primaries_s) ? verdict->two_primaries_s : NAN;
}

static double commit_ms(const Verdict *verdict) {
    return verdict->commit_latency_ms;
}

static CaseFigure figure_of(const Cell *cell, double (*read)(const Verdict *)) {
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        double number = read(run->verdict);
        if (counts(run) && !isnan(number))
            g_array_append_val(numbers, number);
    }
    CaseFigure figure = {spread_of(numbers), NULL, NULL};
    double nearest = INFINITY;
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        double number = counts(run) ? read(run->verdict) : NAN;
        if (number == figure.spread.max && !figure.worst)
            figure.worst = run;
        if (fabs(number - figure.spread.median) < nearest) {
            nearest = fabs(number - figure.spread.median);
            figure.typical = run;
        }
    }
    return figure;
}

gboolean case_run_is_whole(const MatrixRun *run) {
    return counts(run) && !isnan(downtime_s(run->verdict)) && !isnan(loss_s(run->verdict));
}

static gboolean has_whole_figures(const Cell *cell, gint64 seed) {
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        if (run->verdict->seed == seed && case_run_is_whole(run))
            return TRUE;
    }
    return FALSE;
}

CaseRuns case_runs_of(const Cell *cell, const AssessedCase *assessed) {
    if (!cell)
        return (CaseRuns){0};
    CaseRuns runs = {.cell = cell,
                     .loss_s = figure_of(cell, loss_s),
                     .lost_writes = figure_of(cell, lost_writes),
                     .downtime_s = figure_of(cell, downtime_s),
                     .two_primaries_s = figure_of(cell, two_primaries_s),
                     .commit_ms = figure_of(cell, commit_ms)};
    ARRAY_EACH(const gint64, seed, cell->seeds) {
        runs.missing += !has_whole_figures(cell, *seed);
    }
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        for (Harm harm = 0; counts(run) && harm < HARM_COUNT; harm++) {
            Maybe shown = shows(run->verdict, harm, assessed);
            runs.harms[harm].of += shown != MAYBE_UNKNOWN;
            runs.harms[harm].runs += shown == MAYBE_YES;
            if (shown == MAYBE_YES && !runs.shown_by[harm])
                runs.shown_by[harm] = run;
        }
    }
    return runs;
}

static gboolean more_often(const CaseRuns *now, const CaseRuns *before, Harm harm) {
    return rate_is_higher(now->harms[harm], before->harms[harm]);
}

unsigned case_runs_worse(const CaseRuns *now, const CaseRuns *before) {
    /* Such seconds say how long the scenario waits, and not how slow the stack is. */
    gboolean exact =
        !now->harms[HARM_DOWN_THROUGHOUT].runs && !before->harms[HARM_DOWN_THROUGHOUT].runs;
    const gboolean worse[ASPECT_COUNT] = {
        [ASPECT_LOSS] =
            more_often(now, before, HARM_LOSS) ||
            spread_is_higher(&now->loss_s.spread, &before->loss_s.spread, MEASURE_LOSS_WINDOW),
        [ASPECT_DOWNTIME] =
            more_often(now, before, HARM_DOWN_THROUGHOUT) ||
            (exact && spread_is_higher(&now->downtime_s.spread, &before->downtime_s.spread,
                                       MEASURE_DOWNTIME)),
        [ASPECT_RECOVERY] = more_often(now, before, HARM_NO_RECOVERY),
        [ASPECT_SPLIT_BRAIN] = more_often(now, before, HARM_TWO_PRIMARIES) ||
                               more_often(now, before, HARM_SPLIT_BRAIN),
        [ASPECT_NEEDLESS_FAILOVER] = more_often(now, before, HARM_NEEDLESS_FAILOVER),
    };
    unsigned bits = 0;
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        bits |= (unsigned)worse[aspect] << aspect;
    return bits;
}

const MatrixRun *case_runs_over(const CaseRuns *runs, CaseLimits limits, const char **why,
                                Arena *arena) {
    if (runs->loss_s.spread.max > limits.loss_s) {
        *why = arena_printf(arena, "%.1f s of acknowledged writes were lost; the limit is %g s",
                            runs->loss_s.spread.max, limits.loss_s);
        return runs->loss_s.worst;
    }
    if (runs->harms[HARM_DOWN_THROUGHOUT].runs && !isnan(limits.downtime_s)) {
        *why = arena_printf(
            arena, "writes were down for at least as long as the fault lasted; the limit is %g s",
            limits.downtime_s);
        return runs->shown_by[HARM_DOWN_THROUGHOUT];
    }
    if (runs->downtime_s.spread.max > limits.downtime_s) {
        *why = arena_printf(arena, "writes were down for %.1f s; the limit is %g s",
                            runs->downtime_s.spread.max, limits.downtime_s);
        return runs->downtime_s.worst;
    }
    return NULL;
}

const MatrixRun *assessment_sample_run(const Assessment *assessment) {
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        if (assessed->given.downtime_s.typical)
            return assessed->given.downtime_s.typical;
    }
    return NULL;
}
