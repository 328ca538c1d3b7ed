#include "lab/assess/assess.h"

#include <math.h>

#include "common/file.h"
#include "common/process.h"
#include "common/progress.h"
#include "lab/assess/advice.h"
#include "lab/assess/cases.h"
#include "lab/assess/gate.h"
#include "lab/matrix/cell.h"
#include "lab/matrix/execute.h"
#include "lab/matrix/store.h"
#include "lab/run/plan.h"

enum { ROUNDS = 3 };

static const char *const round_names[ROUNDS] = {
    "the cases", "changes that might help, and failures again in real time",
    "what helped, together"};

void assess_free(Assessment *assessment) {
    matrix_free(assessment->matrix);
    g_free(assessment);
}

/* The cluster by itself, so that its own problems are told once, and not as a case's. */
static gboolean check_cluster(RunSpec *spec, gboolean *local, GError **error) {
    cell_prefer_skipping(spec);
    RunSpec thorough = *spec;
    thorough.thorough = TRUE;
    g_autoptr(Plan) plan = plan_create(&thorough, error);
    *local = plan && plan->deployment.site->kind->side_by_side;
    return plan != NULL;
}

static gboolean add_cells(Assessment *assessment, const AssessRequest *request, const RunSpec *spec,
                          gboolean is_baseline, GError **error) {
    const char *reason = NULL;
    gboolean any = FALSE;
    ARRAY_EACH(AssessedCase, assessed, assessment->cases) {
        Cell *cell =
            assess_cell(assessment, assessed, spec, is_baseline ? "baseline" : NULL, error);
        if (!cell)
            return FALSE;
        assess_add_seeds(cell, request->seed, request->repeat);
        (is_baseline ? &assessed->baseline : &assessed->given)->cell = cell;
        reason = cell->unsupported;
        any |= !reason;
    }
    return any || error_set(error, ERROR_UNSUPPORTED, "no case can run: %s", reason);
}

/* An earlier assessment, or another cluster, which then runs with the same options. */
static gboolean add_baseline(Assessment *assessment, const AssessRequest *request, GError **error) {
    const char *path = request->baseline;
    g_autofree char *folder =
        g_str_has_suffix(path, ".json") ? g_path_get_dirname(path) : g_strdup(path);
    g_autofree char *record = g_build_filename(folder, "assessment.json", NULL);
    if (g_file_test(record, G_FILE_TEST_EXISTS))
        return gate_read_baseline(assessment, folder, error);
    RunSpec spec = request->spec;
    spec.cluster = path;
    spec.more_clusters = NULL;
    gboolean local = FALSE;
    return check_cluster(&spec, &local, error) &&
           add_cells(assessment, request, &spec, TRUE, error);
}

/* As many as take five minutes, with the advice that doubles them. Labs that are not local run one
 * at a time, for minutes each. */
static int default_repeats(const AssessRequest *request, gboolean local) {
    if (!local)
        return 2;
    return request->no_advice || process_usable_cores() >= 4 ? 5 : 3;
}

Assessment *assess_plan(AssessRequest *request, GError **error) {
    gboolean local = FALSE;
    if (!check_cluster(&request->spec, &local, error))
        return NULL;
    request->repeat = request->repeat ?: default_repeats(request, local);
    request->seed = request->seed ?: 1;
    g_autofree char *name = g_path_get_basename(request->spec.cluster);
    g_autofree char *title = g_strdup_printf("What failures do to %s", name);
    Matrix *matrix = matrix_new(title);
    g_autoptr(Assessment) assessment = g_new(Assessment, 1);
    *assessment = (Assessment){.matrix = matrix,
                               .cluster = arena_text(matrix->arena, name),
                               .baseline = arena_text(matrix->arena, request->baseline),
                               .limits = request->limits,
                               .cases = arena_array(matrix->arena, sizeof(AssessedCase)),
                               .changes = arena_array(matrix->arena, sizeof(TriedChange))};
    if (!assess_add_cases(assessment, request->cases, error) ||
        (request->limits_file && !gate_read_limits(assessment, request->limits_file, error)) ||
        !add_cells(assessment, request, &request->spec, FALSE, error))
        return NULL;
    if (request->baseline && !add_baseline(assessment, request, error)) {
        error_context(error, "--baseline");
        return NULL;
    }
    return g_steal_pointer(&assessment);
}

/* First the run that shows the failure best; if that does not again, all of them. */
static void repeat_failures(Assessment *assessment, const AssessRequest *request, gboolean all) {
    RunSpec spec = request->spec;
    spec.time = lab_time_names[LAB_TIME_REAL];
    ARRAY_EACH(AssessedCase, assessed, assessment->cases) {
        const MatrixRun *run = NULL;
        if (assessed->result == CASE_FAILED ||
            !gate_failure(assessed, &assessed->given, &run, assessment->matrix->arena))
            continue;
        Cell *cell = assess_cell(assessment, assessed, &spec, NULL, NULL);
        assessed->in_real_time.cell = cell;
        if (cell && all)
            assess_add_seeds(cell, request->seed, request->repeat);
        else if (cell && run)
            assess_add_seeds(cell, run->verdict->seed, 1);
    }
}

void assess_grow(Assessment *assessment, const AssessRequest *request, int round) {
    gate_judge(assessment);
    repeat_failures(assessment, request, round == ROUNDS);
    if (!request->no_advice)
        (round == ROUNDS ? advice_try_together : advice_try_each)(assessment, &request->spec);
}

static gboolean write_forms(const Assessment *assessment, const char *folder, GError **error) {
    static const struct {
        const char *name;
        char *(*render)(const Assessment *assessment);
    } forms[] = {{"assessment.json", assessment_json},
                 {"assessment.md", assessment_markdown},
                 {"assessment.xml", assessment_junit},
                 {"assessment.html", assessment_html}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *path = g_build_filename(folder, forms[i].name, NULL);
        g_autofree char *text = forms[i].render(assessment);
        if (!file_write(path, text, -1, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean run_rounds(Assessment *assessment, const AssessRequest *request, const char *folder,
                           const PoolLimits *limits, GError **error) {
    Matrix *matrix = assessment->matrix, *earlier = NULL;
    if (!matrix_read_earlier(folder, matrix, MATRIX_GROWS, &earlier, error))
        return FALSE;
    for (int round = 1; round <= ROUNDS; round++) {
        if (round > 1)
            assess_grow(assessment, request, round);
        matrix_take_runs(matrix, earlier);
        guint left = matrix_runs_left(matrix);
        if (!left)
            continue;
        progress_say("Round %d of %d, %s: %u to run, into %s.", round, ROUNDS,
                     round_names[round - 1], left, folder);
        if (!matrix_execute(folder, matrix, NULL, limits, SAY_FIGURES, error))
            return FALSE;
    }
    return store_write(folder, matrix, NULL, error);
}

gboolean assess_run(Assessment *assessment, const AssessRequest *request, const char *folder,
                    const PoolLimits *limits, GError **error) {
    Micros began = clock_now();
    gboolean ran = run_rounds(assessment, request, folder, limits, error);
    assessment->wall_s = round(IN_SECONDS(clock_now() - began));
    gate_judge(assessment);
    return write_forms(assessment, folder, ran ? error : NULL) && ran;
}
