#include "lab/matrix/execute.h"

#include <math.h>
#include <stdio.h>

#include "common/file.h"
#include "common/progress.h"
#include "common/text.h"
#include "lab/matrix/store.h"
#include "lab/matrix/tally.h"
#include "lab/run/spec.h"
#include "report/matrix.h"

typedef struct {
    const char *folder;
    Matrix *matrix;
    const Matrix *baseline;
    MatrixSaying saying;
    GArray *jobs;                   /* PoolJob */
    guint next_real, next_skipping; /* no such job is left before these places */
    guint ended;
    Micros began, last_ended;
} Execution;

static gboolean same_seeds(const GArray *seeds, const GArray *others, MatrixGrowth growth) {
    guint shared = MIN(seeds->len, others->len);
    return (growth == MATRIX_GROWS || seeds->len == others->len) &&
           (!shared || memcmp(seeds->data, others->data, shared * sizeof(gint64)) == 0);
}

/* Whether one matrix may go on from the other. */
static gboolean same_plan(const Matrix *matrix, const Matrix *earlier, MatrixGrowth growth) {
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        const Cell *old = matrix_find(earlier, &cell->name);
        if (!old || !same_seeds(cell->seeds, old->seeds, growth) || !cell->digest != !old->digest ||
            !cell_reads_the_same(cell, old))
            return FALSE;
    }
    return growth == MATRIX_GROWS ? g_str_equal(matrix->title, earlier->title)
                                  : matrix->cells->len == earlier->cells->len;
}

char *matrix_find_folder(const char *results, const Matrix *matrix, MatrixGrowth growth,
                         GError **error) {
    g_auto(GStrv) names = file_list(results);
    for (guint i = g_strv_length(names); i-- > 0;) {
        g_autofree char *path = g_build_filename(results, names[i], "matrix.json", NULL);
        g_autoptr(Matrix) earlier = store_read(path, NULL);
        if (earlier && same_plan(matrix, earlier, growth))
            return g_path_get_dirname(path);
    }
    error_set(error, ERROR_INPUT, "%s holds no matrix with the same cells and files", results);
    error_hint(error, "repeat the interrupted command with --resume, or start anew without it");
    return NULL;
}

gboolean matrix_read_earlier(const char *folder, const Matrix *matrix, MatrixGrowth growth,
                             Matrix **earlier, GError **error) {
    g_autofree char *path = g_build_filename(folder, "matrix.json", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    *earlier = arena_take(matrix->arena, store_read(path, error), (GDestroyNotify)matrix_free);
    if (!*earlier)
        return FALSE;
    if (!same_plan(matrix, *earlier, growth)) {
        error_set(error, ERROR_INPUT, "%s holds a matrix with other cells, seeds or files", folder);
        return error_hint(error, "give the same options, --time among them, or another --out");
    }
    store_judge_afresh(*earlier);
    tally_update(*earlier, NULL);
    return TRUE;
}

void matrix_take_runs(Matrix *matrix, Matrix *earlier) {
    if (!earlier)
        return;
    MATRIX_EACH(MatrixRun, run, earlier->runs) {
        Cell *cell = run->cell ? matrix_find(matrix, &run->cell->name) : NULL;
        if (!cell || !cell_has_seed(cell, run->verdict->seed) ||
            !cell_reads_the_same(cell, run->cell))
            continue;
        if (run->outcome != MATRIX_INCONCLUSIVE || run_violated_during_stall(run->verdict))
            matrix_add_run(matrix, cell, run);
        run->cell = NULL;
    }
}

gboolean matrix_resume(const char *folder, Matrix *matrix, GError **error) {
    Matrix *earlier = NULL;
    if (!matrix_read_earlier(folder, matrix, MATRIX_FIXED, &earlier, error))
        return FALSE;
    matrix_take_runs(matrix, earlier);
    return TRUE;
}

/* Every cell once before any twice, so that an unfinished matrix already says something of each. */
static GArray *list_jobs(const Matrix *matrix) {
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(PoolJob));
    for (guint round = 0, rounds = 1; round < rounds; round++) {
        MATRIX_EACH(Cell, cell, matrix->cells) {
            rounds = MAX(rounds, cell->seeds->len);
            if (round >= cell->seeds->len)
                continue;
            gint64 seed = g_array_index(cell->seeds, gint64, round);
            if (!tally_has_calm_run(cell, seed))
                ARRAY_ADD(PoolJob, jobs, .cell = cell, .seed = (guint32)seed);
        }
    }
    return jobs;
}

guint matrix_runs_left(const Matrix *matrix) {
    g_autoptr(GArray) jobs = list_jobs(matrix);
    return jobs->len;
}

/* Moves *place to the next job of this kind, if there is one. */
static gboolean find_job(const GArray *jobs, guint *place, gboolean skipping) {
    while (*place < jobs->len &&
           run_spec_skips(g_array_index(jobs, PoolJob, *place).cell->spec) != skipping)
        ++*place;
    return *place < jobs->len;
}

/* Real time comes first: those runs take long, and leave the cores to the others. */
static gboolean next(PoolJob *job, PoolRoom room, gpointer data) {
    Execution *execution = data;
    guint *place = NULL;
    if (room.real && find_job(execution->jobs, &execution->next_real, FALSE))
        place = &execution->next_real;
    else if (room.skipping && find_job(execution->jobs, &execution->next_skipping, TRUE))
        place = &execution->next_skipping;
    if (place)
        *job = g_array_index(execution->jobs, PoolJob, (*place)++);
    return place != NULL;
}

static gboolean save(gpointer data, GError **error) {
    const Execution *execution = data;
    double seconds = IN_SECONDS(micros_max(clock_now() - execution->began, MILLIS(1)));
    execution->matrix->total_s = round(seconds * 10) / 10;
    execution->matrix->runs_per_hour = round(execution->ended * 3600 / seconds);
    return store_write(execution->folder, execution->matrix, execution->baseline, error);
}

static json_t *versions_of(const char *run_dir, Arena *owner) {
    g_autoptr(Arena) arena = arena_new();
    RunInfo info;
    if (!run_dir || !run_info_read(&info, run_dir, arena, NULL))
        return NULL;
    return arena_json(owner, json_incref(info.versions));
}

static gboolean done(const PoolJob *job, const MatrixRun *ended, gpointer data,
                     GError **error G_GNUC_UNUSED) {
    Execution *execution = data;
    Arena *arena = execution->matrix->arena;
    execution->ended += !job->again;
    execution->last_ended = clock_now();
    MatrixRun *run = matrix_add_run(execution->matrix, job->cell, ended);
    run->id = arena_take(arena, g_uuid_string_random(), g_free);
    run->versions = versions_of(run->verdict->run_dir, arena);
    g_autofree char *name = matrix_cell_name(&job->cell->name);
    g_autofree char *summary = matrix_run_summary(run->verdict);
    g_autofree char *answers = matrix_run_answers(run->verdict);
    g_autofree char *verdict =
        execution->saying == SAY_FIGURES && *answers && !run->verdict->doubts->len
            ? g_strdup("")
            : g_strconcat(": ", summary, run->verdict->status == STATUS_OK ? ", as expected" : "",
                          NULL);
    progress_say("[%u/%u] %s, seed %u%s%s%s", execution->ended, execution->jobs->len, name,
                 job->seed, verdict, *answers ? "\n      " : "", answers);
    return TRUE;
}

static char *status(guint running, gpointer data) {
    const Execution *execution = data;
    guint ended = execution->ended, all = execution->jobs->len;
    double seconds = IN_SECONDS(clock_now() - execution->began);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%d:%02d  %u of %u done", (int)seconds / 60, (int)seconds % 60, ended,
                    all);
    /* Labs that began together end together, so the first round says little of the rate. */
    if (ended >= 2 * running) {
        double left = IN_SECONDS(execution->last_ended - execution->began) * all / ended - seconds;
        if (left >= 60)
            g_string_append_printf(line, ", about %.0f min left", left / 60);
    }
    return g_string_free(line, FALSE);
}

void matrix_preview(Matrix *matrix, gboolean json) {
    g_autoptr(GString) list = g_string_new(NULL);
    guint runs = 0;
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        g_autofree char *name = matrix_cell_name(&cell->name);
        runs += cell->seeds->len;
        g_string_append_printf(list, "%4u  %s%s%s\n", cell->seeds->len, name,
                               cell->unsupported ? ": cannot run: " : "", cell->unsupported ?: "");
    }
    g_string_append_printf(list, "%4u  runs in all", runs);
    tally_update(matrix, NULL);
    g_autofree char *text = json ? matrix_json(matrix) : text_printable(list->str);
    puts(text);
}

gboolean matrix_execute(const char *folder, Matrix *matrix, const Matrix *baseline,
                        const PoolLimits *limits, MatrixSaying saying, GError **error) {
    g_autoptr(GArray) jobs = list_jobs(matrix);
    Execution execution = {folder, matrix, baseline, saying, jobs, .began = clock_now()};
    g_autofree char *runs = g_build_filename(folder, "runs", NULL);
    PoolSpec pool = {.limits = limits,
                     .results = runs,
                     .arena = matrix->arena,
                     .next = next,
                     .done = done,
                     .save = save,
                     .status = status,
                     .data = &execution};
    if (pool_run(&pool, error))
        return TRUE;
    return error_hint(error, "%s has the runs so far; add --resume to the same command to go on",
                      folder);
}
