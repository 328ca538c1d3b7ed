#include "lab/assess/gate.h"

#include <math.h>

#include "common/text.h"
#include "lab/assess/cases.h"
#include "lab/matrix/compare.h"
#include "lab/matrix/tally.h"
#include "report/assessment/words.h"
#include "report/matrix.h"

static gboolean read_limit(const Yaml *node, double *seconds, GError **error) {
    Micros length = 0;
    gboolean lifted = node && g_strcmp0(node->text, "any") == 0;
    if (!lifted && !yaml_duration(node, &length, error))
        return error_hint(error, "a limit is a duration, such as 0s or 45s, or 'any'");
    if (node)
        *seconds = lifted ? NAN : IN_SECONDS(length);
    return TRUE;
}

static gboolean read_limits(const Yaml *map, CaseLimits *limits, GError **error) {
    return read_limit(yaml_get(map, "max-loss"), &limits->loss_s, error) &&
           read_limit(yaml_get(map, "max-downtime"), &limits->downtime_s, error);
}

/* A shipped case that --case has left out may keep its limits in the file. */
static gboolean read_case(Assessment *assessment, const Yaml *name, const Yaml *map,
                          GError **error) {
    AssessedCase left_out = {0};
    int index = assess_find_case(assessment, name->text);
    AssessedCase *assessed = index < 0 ? &left_out : assessment_case(assessment, index);
    if (index < 0 && !yaml_choice(name, "case", assess_case_names, &index, error))
        return FALSE;
    CaseLimits own = {NAN, NAN};
    if (!yaml_check_keys(map, STRV("max-loss", "max-downtime"), error) ||
        !read_limits(map, &own, error))
        return FALSE;
    assessed->has_own_limits = case_is_limited(own);
    return read_limits(map, &assessed->limits, error);
}

gboolean gate_read_limits(Assessment *assessment, const char *path, GError **error) {
    g_autoptr(Yaml) file = yaml_load(path, error);
    const Yaml *cases = yaml_get(file, "cases");
    CaseLimits overall = {NAN, NAN}, *limits = &assessment->limits;
    if (!file || !yaml_check_keys(file, STRV("max-loss", "max-downtime", "cases"), error) ||
        !read_limits(file, &overall, error) || (cases && !yaml_expect(cases, YAML_MAP, error)))
        return FALSE;
    limits->loss_s = isnan(limits->loss_s) ? overall.loss_s : limits->loss_s;
    limits->downtime_s = isnan(limits->downtime_s) ? overall.downtime_s : limits->downtime_s;
    ARRAY_EACH(AssessedCase, assessed, assessment->cases) {
        assessed->limits = *limits;
    }
    for (guint i = 0; cases && i < cases->count; i++)
        if (!read_case(assessment, cases->keys[i], cases->items[i], error))
            return FALSE;
    return TRUE;
}

/* An assessment's first cell of each scenario is the cluster as it was given. */
static const Cell *first_cell(const Matrix *matrix, const char *scenario) {
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        if (g_str_equal(cell->name.scenario, scenario))
            return cell;
    }
    return NULL;
}

gboolean gate_read_baseline(Assessment *assessment, const char *folder, GError **error) {
    const Matrix *earlier = arena_take(
        assessment->matrix->arena, compare_merge(STRV(folder), error), (GDestroyNotify)matrix_free);
    if (!earlier)
        return FALSE;
    /* Its pages are not below this assessment's folder. */
    MATRIX_EACH(MatrixRun, run, earlier->runs) {
        run->page = NULL;
    }
    gboolean any = FALSE;
    ARRAY_EACH(AssessedCase, assessed, assessment->cases) {
        assessed->baseline.cell = first_cell(earlier, assessed->given.cell->name.scenario);
        any |= assessed->baseline.cell && assessed->baseline.cell->tally.answered;
    }
    return any || error_set(error, ERROR_INPUT, "%s has figures for none of these cases", folder);
}

const char *gate_failure(const AssessedCase *assessed, const CaseRuns *runs, const MatrixRun **run,
                         Arena *arena) {
    const char *why = NULL;
    *run = case_runs_over(runs, assessed->limits, &why, arena);
    unsigned worse = case_runs_worse(runs, &assessed->baseline);
    if (*run || !worse)
        return why;
    Aspect aspect = g_bit_nth_lsf(worse, -1);
    *run = aspect == ASPECT_LOSS ? runs->loss_s.worst : runs->downtime_s.worst;
    return arena_printf(arena, "worse than the baseline. %s was \"%s\", and is \"%s\"",
                        aspect_headings[aspect],
                        words_of_aspect(&assessed->baseline, aspect, arena).text,
                        words_of_aspect(runs, aspect, arena).text);
}

static const char *why_missing(const CaseRuns *runs, Arena *arena) {
    const char *share =
        arena_printf(arena, "%d of %u runs", (int)runs->missing, runs->cell->seeds->len);
    MATRIX_EACH(const MatrixRun, run, runs->cell->runs) {
        if (run->outcome != MATRIX_REPEATED && !case_run_is_whole(run))
            return arena_printf(
                arena, "%s gave no whole figures. Seed %d: %s", share, (int)run->verdict->seed,
                (char *)arena_take(arena, matrix_run_summary(run->verdict), g_free));
    }
    return arena_printf(arena, "%s were not made", share);
}

static CaseResult judge_failure(AssessedCase *assessed, Arena *arena) {
    const MatrixRun *run = NULL;
    const char *again = gate_failure(assessed, &assessed->in_real_time, &run, arena);
    if (!assessed->given.cell->tally.skipped)
        return CASE_FAILED;
    assessed->why = again ? arena_printf(arena, "%s. It failed in real time too", assessed->why)
                          : arena_printf(arena,
                                         "with idle time skipped, %s. No run in real time "
                                         "has confirmed that",
                                         assessed->why);
    return again ? CASE_FAILED : CASE_INCONCLUSIVE;
}

static CaseResult judge_case(const Assessment *assessment, AssessedCase *assessed) {
    Arena *arena = assessment->matrix->arena;
    const MatrixRun *run = NULL;
    assessed->why = assessed->given.cell->unsupported;
    if (assessed->why && assessed->baseline.downtime_s.spread.n)
        assessed->why = arena_printf(arena, "the baseline could run it, but now %s", assessed->why);
    if (assessed->why)
        return assessed->has_own_limits || assessed->baseline.downtime_s.spread.n
                   ? CASE_INCONCLUSIVE
                   : CASE_CANNOT_RUN;
    assessed->why = gate_failure(assessed, &assessed->given, &run, arena);
    if (assessed->why)
        return judge_failure(assessed, arena);
    if (assessed->given.missing)
        assessed->why = why_missing(&assessed->given, arena);
    else if (assessment->baseline && !assessed->baseline.downtime_s.spread.n)
        assessed->why = "the baseline has no figures for it";
    return assessed->why ? CASE_INCONCLUSIVE : CASE_PASSED;
}

static void refresh(CaseRuns *runs, const AssessedCase *assessed) {
    *runs = case_runs_of(runs->cell, assessed);
}

void gate_judge(Assessment *assessment) {
    tally_update(assessment->matrix, NULL);
    assessment->status = STATUS_OK;
    assessment->gated = assessment->baseline != NULL;
    for (guint i = 0; i < assessment->cases->len; i++) {
        AssessedCase *assessed = assessment_case(assessment, i);
        refresh(&assessed->given, assessed);
        refresh(&assessed->in_real_time, assessed);
        refresh(&assessed->baseline, assessed);
        ARRAY_EACH(TriedChange, tried, assessment->changes) {
            refresh(&tried->after[i], assessed);
        }
        if (assessment->together.after)
            refresh(&assessment->together.after[i], assessed);
        assessed->result = judge_case(assessment, assessed);
        assessment->gated |= case_is_limited(assessed->limits);
        if (assessed->result == CASE_FAILED)
            assessment->status = STATUS_FAILED;
        else if (assessed->result == CASE_INCONCLUSIVE && assessment->status == STATUS_OK)
            assessment->status = STATUS_INCONCLUSIVE;
    }
}
