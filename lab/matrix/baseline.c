#include "lab/matrix/baseline.h"

#include "checker/verdict.h"
#include "report/significance.h"

/* The measures that may not rise. */
typedef struct {
    const char *words;
    MeasureId id;
} Limit;

static const Limit limits[] = {
    {"seconds of lost writes", MEASURE_LOSS_WINDOW},
    {"lost acknowledged writes", MEASURE_LOST_ACKS},
    {"seconds with two primaries", MEASURE_TWO_PRIMARIES},
    {"seconds of downtime", MEASURE_DOWNTIME},
    {"seconds with two ackers", MEASURE_DUAL_ACK},
    {"seconds to the takeover", MEASURE_TAKEOVER},
    {"seconds of the longest outage", MEASURE_LONGEST_GAP},
};

/* A cell that cannot run lacks the names that its scenario would have chosen. */
static gboolean agree(const Cell *cell, const char *name, const char *other) {
    return g_str_equal(name, other) || (!*name && cell->unsupported);
}

static gboolean alike(const Cell *cell, const CellName *other) {
    const CellName *name = &cell->name;
    return agree(cell, name->scenario, other->scenario) && agree(cell, name->stack, other->stack) &&
           agree(cell, name->site, other->site) && agree(cell, name->config, other->config);
}

static char *without_time(const char *variant) {
    g_autoptr(GString) words = g_string_new(NULL);
    g_string_printf(words, " %s ", variant);
    g_string_replace(words, " time=skip ", " ", 1);
    return g_strdup(g_strstrip(words->str));
}

/* The same cell; or the same but for its time; or else the only one that differs in its variant
 * alone, as after an upgrade. */
static const Cell *counterpart(const Cell *cell, const Matrix *matrix) {
    const Cell *similar = NULL, *other_time = NULL;
    int count = 0;
    g_autofree char *own = without_time(cell->name.variant);
    MATRIX_EACH(const Cell, other, matrix->cells) {
        if (!alike(cell, &other->name))
            continue;
        if (g_str_equal(cell->name.variant, other->name.variant))
            return other;
        g_autofree char *theirs = without_time(other->name.variant);
        other_time = g_str_equal(own, theirs) ? other : other_time;
        similar = other;
        count++;
    }
    return other_time ?: count == 1 ? similar : NULL;
}

gboolean baseline_check(const Matrix *matrix, const Matrix *baseline, GError **error) {
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        const Cell *old = counterpart(cell, baseline);
        if (old && old->tally.judged)
            return TRUE;
    }
    error_set(error, ERROR_INPUT, "the baseline has a verdict for none of this matrix's cells");
    return error_hint(error, "cells are matched by scenario, stack, site and config");
}

typedef struct {
    BaselineResult *result;
    const Cell *cell;
    const CellTally *now, *before;
} CellPair;

static void remark(GArray *list, const Cell *cell, const char *text) {
    ARRAY_ADD(CellRemark, list, .cell = cell->name, .text = text);
}

/* Returns whether it rose at all. */
static gboolean compare_rates(const CellPair *pair, const char *what, Rate now, Rate before) {
    if (!rate_rose(now, before))
        return FALSE;
    gboolean worse = rate_is_higher(now, before);
    remark(worse ? pair->result->regressions : pair->result->notes, pair->cell,
           arena_printf(pair->result->arena, "%s in %d of %d runs, against %d of %d%s", what,
                        (int)now.runs, (int)now.of, (int)before.runs, (int)before.of,
                        worse ? "" : ": too few runs to tell"));
    return TRUE;
}

static void compare_violations(const CellPair *pair) {
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        g_autofree char *what = g_strdup_printf("%s is violated", invariant_names[id]);
        compare_rates(pair, what, (Rate){pair->now->violations[id], pair->now->judged},
                      (Rate){pair->before->violations[id], pair->before->judged});
    }
}

static Rate no_failover(const CellTally *tally) {
    return (Rate){tally->answered - tally->failed_over, tally->answered};
}

static Rate down_until_heal(const CellTally *tally) {
    return (Rate){tally->measures[MEASURE_DOWNTIME_BOUND].n, tally->answered};
}

static Rate down_for_good(const CellTally *tally) {
    return (Rate){tally->ended_by[ENDED_BY_NEVER], tally->answered};
}

static Rate lacking(const CellTally *tally, MeasureId id) {
    gint64 of = measure_is_answer(id) ? tally->answered : tally->measured;
    gint64 have = tally->measures[id].n;
    if (id == MEASURE_DOWNTIME)
        have += tally->measures[MEASURE_DOWNTIME_BOUND].n;
    return (Rate){of - have, of};
}

/* What came in the baseline, and no longer does: a failover, an end to the downtime, a figure. */
static void compare_course(const CellPair *pair) {
    const CellTally *now = pair->now, *before = pair->before;
    gboolean told = compare_rates(pair, "no failover came", no_failover(now), no_failover(before));
    compare_rates(pair, "clients were down to the end", down_for_good(now), down_for_good(before));
    if (now->ended_by[ENDED_BY_HEAL])
        compare_rates(pair, "clients were down for as long as the fault lasted",
                      down_until_heal(now), down_until_heal(before));
    for (MeasureId id = 0; id < MEASURE_COUNT; id++) {
        /* These come and go with the exact downtime, and with the takeover. */
        if (id == MEASURE_DOWNTIME_BOUND || id == MEASURE_OLD_PRIMARY_ACK ||
            (id == MEASURE_TAKEOVER && told))
            continue;
        g_autofree char *what = g_strdup_printf("there is no %s", measure_names[id]);
        compare_rates(pair, what, lacking(now, id), lacking(before, id));
    }
}

/* A time that lasted as long as the fault says how long the scenario waits, not how slow the stack
 * is. And the gap between any acks only stands in for a downtime that is unknown. */
static gboolean is_comparable(const CellPair *pair, MeasureId id) {
    gboolean bound_now = down_until_heal(pair->now).runs > 0;
    gboolean bound_before = down_until_heal(pair->before).runs > 0;
    if (id == MEASURE_LONGEST_GAP)
        return !(pair->now->answered && pair->before->answered) && !bound_now && !bound_before;
    return !(bound_before && (id == MEASURE_DOWNTIME || id == MEASURE_TAKEOVER));
}

static void compare_measures(const CellPair *pair) {
    for (const Limit *limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++) {
        const Spread *now = &pair->now->measures[limit->id];
        const Spread *before = &pair->before->measures[limit->id];
        if (is_comparable(pair, limit->id) && spread_is_higher(now, before, limit->id))
            remark(pair->result->regressions, pair->cell,
                   arena_printf(pair->result->arena, "%s rose from %.0f to %.0f at the median",
                                limit->words, before->median, now->median));
    }
}

static void compare_cell(const CellPair *pair) {
    compare_violations(pair);
    compare_course(pair);
    compare_measures(pair);
    if (!pair->now->skipped != !pair->before->skipped)
        remark(pair->result->notes, pair->cell,
               pair->now->skipped ? "it skipped idle time, and the baseline was in real time"
                                  : "it was in real time, and the baseline skipped idle time");
    if (!pair->now->answered || !pair->before->answered)
        remark(pair->result->notes, pair->cell,
               arena_printf(pair->result->arena,
                            "the loss window, two primaries and downtime are unknown %s, and were "
                            "not compared",
                            pair->now->answered ? "in the baseline" : "here"));
}

BaselineResult baseline_compare(const Matrix *matrix, const Matrix *baseline) {
    Arena *arena = arena_new();
    BaselineResult result = {.arena = arena,
                             .regressions = arena_array(arena, sizeof(CellRemark)),
                             .notes = arena_array(arena, sizeof(CellRemark))};
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        const Cell *old = counterpart(cell, baseline);
        gboolean had_verdict = old && old->tally.judged;
        if (had_verdict && cell->unsupported)
            remark(result.regressions, cell, "it ran before, and no longer can");
        if (!cell->tally.judged)
            continue;
        if (!had_verdict) {
            remark(result.notes, cell, "the baseline has no verdict for it");
            continue;
        }
        result.compared++;
        compare_cell(&(CellPair){&result, cell, &cell->tally, &old->tally});
    }
    MATRIX_EACH(const Cell, cell, baseline->cells) {
        if (!counterpart(cell, matrix))
            remark(result.notes, cell, "only the baseline has it");
    }
    return result;
}
