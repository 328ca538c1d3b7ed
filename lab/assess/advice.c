#include "lab/assess/advice.h"

#include <math.h>

#include "lab/assess/cases.h"
#include "report/significance.h"

/* Where every run did harm, two that do none are beyond luck. */
enum { FEW_SEEDS = 2 };

static const struct {
    Aspect aspect;
    Harm harm;
} aims[] = {
    [AIM_LOSS] = {ASPECT_LOSS, HARM_LOSS},
    [AIM_DOWNTIME] = {ASPECT_DOWNTIME, HARM_DOWN_THROUGHOUT},
    [AIM_STORE_DOWNTIME] = {ASPECT_DOWNTIME, HARM_DOWN_THROUGHOUT},
    [AIM_RECOVERY] = {ASPECT_RECOVERY, HARM_NO_RECOVERY},
    [AIM_SPLIT_BRAIN] = {ASPECT_SPLIT_BRAIN, HARM_TWO_PRIMARIES},
};

static int seeds_given(const AssessedCase *assessed) {
    return (int)assessed->given.cell->seeds->len;
}

static gboolean runs_are_dear(const AssessedCase *assessed) {
    return seeds_given(assessed) < 2 * FEW_SEEDS;
}

/* For figures that are only shown, and decide nothing. */
static int seeds_for_a_look(const AssessedCase *assessed) {
    return MIN(seeds_given(assessed), runs_are_dear(assessed) ? 1 : FEW_SEEDS);
}

static int seeds_for_timers(const Assessment *assessment, int index) {
    const AssessedCase *assessed = assessment_case(assessment, index);
    if (assessment->crash < 0 || assessment->blip < 0)
        return 0;
    if (index == assessment->crash && isnan(assessed->limits.downtime_s))
        return seeds_for_a_look(assessed);
    return index == assessment->crash || index == assessment->blip ? seeds_given(assessed) : 0;
}

/* None where even a perfect cure could be put down to luck. */
static int seeds_for_cure(const AssessedCase *assessed, Rate harm) {
    int all = seeds_given(assessed), seeds = harm.runs == harm.of ? MIN(FEW_SEEDS, all) : all;
    return rate_is_higher(harm, (Rate){.runs = 0, .of = seeds}) ? seeds : 0;
}

static TriedChange new_trial(const Assessment *assessment, SettingChange change) {
    CaseRuns *after = g_new0(CaseRuns, assessment->cases->len);
    return (TriedChange){change, .after = arena_take(assessment->matrix->arena, after, g_free)};
}

/* With the same seeds as before, so that the faults strike at the same moments. */
static void try_on(Assessment *assessment, const RunSpec *given, TriedChange *tried, int index,
                   int seeds) {
    const AssessedCase *assessed = assessment_case(assessment, index);
    RunSpec spec = *given;
    g_auto(GStrv) pairs = setting_change_pairs(&tried->change);
    for (char **pair = pairs; *pair; pair++)
        run_spec_set(&spec, "set", *pair, NULL);
    Cell *cell = assess_cell(assessment, assessed, &spec, NULL, NULL);
    if (cell)
        assess_add_seeds(cell, g_array_index(assessed->given.cell->seeds, gint64, 0), seeds);
    tried->after[index].cell = cell;
}

static void try_change(Assessment *assessment, const RunSpec *spec, const SettingChange *change) {
    TriedChange tried = new_trial(assessment, *change);
    gboolean any = FALSE, needed = FALSE, timers = change->aim == AIM_TIMERS;
    for (int i = 0; i < (int)assessment->cases->len; i++) {
        const AssessedCase *assessed = assessment_case(assessment, i);
        if (change->aim == AIM_STORE_DOWNTIME && !assessed->reaches_store)
            continue;
        /* Every loss has the same cure, so one case can show it. */
        if (change->aim == AIM_LOSS && any && runs_are_dear(assessed))
            continue;
        Rate harm = timers ? (Rate){0} : assessed->given.harms[aims[change->aim].harm];
        int seeds = timers ? seeds_for_timers(assessment, i) : seeds_for_cure(assessed, harm);
        if (seeds)
            try_on(assessment, spec, &tried, i, seeds);
        any |= seeds > 0;
        needed |= harm.runs > 0;
    }
    if (!any)
        tried.why_not = "what it might cure was too rare for a trial to tell; raise --repeat";
    if (any || needed)
        g_array_append_val(assessment->changes, tried);
}

void advice_try_each(Assessment *assessment, const RunSpec *spec) {
    const MatrixRun *sample = assessment_sample_run(assessment);
    RunInfo info;
    if (!sample || !sample->verdict->run_dir ||
        !run_info_read(&info, sample->verdict->run_dir, assessment->matrix->arena, NULL))
        return;
    ARRAY_EACH(const SettingChange, change, info.changes) {
        if (json_object_size(change->set))
            try_change(assessment, spec, change);
        else
            assessment->timers = change->title;
    }
}

/* Why it is not recommended, or NULL. No gain makes up for lost writes or a split brain. */
static const char *objection(const Assessment *assessment, const TriedChange *tried) {
    Arena *arena = assessment->matrix->arena;
    gboolean helped = FALSE, seen = FALSE;
    const char *refusal = NULL;
    for (guint i = 0; i < assessment->cases->len; i++) {
        const AssessedCase *assessed = assessment_case(assessment, i);
        const CaseRuns *after = &tried->after[i];
        if (case_runs_worse(after, &assessed->given) &
            (1U << ASPECT_LOSS | 1U << ASPECT_SPLIT_BRAIN))
            return arena_printf(arena, "it made the case %s less safe", assessed->name);
        refusal = refusal ?: after->cell ? after->cell->unsupported : NULL;
        seen |= after->downtime_s.spread.n > 0;
        helped |= tried->change.aim == AIM_TIMERS ||
                  (!after->missing && (case_runs_worse(&assessed->given, after) &
                                       1U << aims[tried->change.aim].aspect));
    }
    if (!seen)
        return arena_printf(arena, "it could not be tried here%s%s", refusal ? ": " : "",
                            refusal ?: "");
    return helped ? NULL : "it was tried, and not seen to help";
}

/* Timers are a trade, so they are recommended only to meet a limit: the slowest that do. */
static TriedChange *choose_timers(const Assessment *assessment) {
    if (assessment->crash < 0)
        return NULL;
    g_autoptr(Arena) arena = arena_new();
    const AssessedCase *crash = assessment_case(assessment, assessment->crash);
    CaseLimits limits = {NAN, crash->limits.downtime_s};
    const char *why = NULL;
    TriedChange *chosen = NULL;
    double slowest = 0;
    ARRAY_EACH(TriedChange, tried, assessment->changes) {
        const CaseRuns *after = &tried->after[assessment->crash];
        double median = after->downtime_s.spread.median;
        if (tried->change.aim == AIM_TIMERS && !tried->why_not && !after->missing &&
            median > slowest &&
            after->downtime_s.spread.max < crash->given.downtime_s.spread.median &&
            !case_runs_over(after, limits, &why, arena)) {
            chosen = tried;
            slowest = median;
        }
    }
    return case_runs_over(&crash->given, limits, &why, arena) ? chosen : NULL;
}

void advice_try_together(Assessment *assessment, const RunSpec *spec) {
    ARRAY_EACH(TriedChange, tried, assessment->changes) {
        tried->why_not = tried->why_not ?: objection(assessment, tried);
    }
    const TriedChange *timers = choose_timers(assessment);
    json_t *set = arena_json(assessment->matrix->arena, json_object());
    ARRAY_EACH(TriedChange, tried, assessment->changes) {
        tried->recommended = tried->change.aim == AIM_TIMERS ? tried == timers : !tried->why_not;
        if (tried->recommended)
            json_object_update(set, tried->change.set);
    }
    assessment->advised = TRUE;
    if (!json_object_size(set))
        return;
    assessment->together = new_trial(assessment, (SettingChange){.set = set});
    for (int i = 0; i < (int)assessment->cases->len; i++) {
        int seeds = seeds_for_a_look(assessment_case(assessment, i));
        if (seeds)
            try_on(assessment, spec, &assessment->together, i, seeds);
    }
}
