#include "lab/matrix/compare.h"

#include <math.h>

#include "checker/run.h"
#include "common/file.h"
#include "common/text.h"
#include "common/yaml.h"
#include "lab/matrix/baseline.h"
#include "lab/matrix/cell.h"
#include "lab/matrix/store.h"
#include "lab/matrix/tally.h"

enum { DEEPEST_FOLDER = 3 };

typedef struct {
    Matrix *matrix;
    GHashTable *seen; /* real paths and run ids, so that nothing counts twice */
    gboolean titled;
} MatrixMerge;

static gboolean has(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static gboolean is_run(const char *path) {
    return has(path, "run.json") || has(path, "events.jsonl") || has(path, "history");
}

/* Only a matrix that ran labs has timed them. */
static gboolean is_comparison(const Matrix *matrix) {
    return isnan(matrix->total_s);
}

gboolean compare_wanted(const char *const *paths) {
    return paths[1] || !is_run(paths[0]);
}

static gboolean first_sight(MatrixMerge *merge, const char *path) {
    char *real = realpath(path, NULL);
    return !real || g_hash_table_add(merge->seen, real);
}

static void add_seeds(GArray *known, const GArray *seeds) {
    g_autoptr(GHashTable) have = g_hash_table_new(NULL, NULL);
    ARRAY_EACH(const gint64, seed, known) {
        g_hash_table_add(have, GSIZE_TO_POINTER(*seed));
    }
    ARRAY_EACH(const gint64, seed, seeds) {
        if (g_hash_table_add(have, GSIZE_TO_POINTER(*seed)))
            g_array_append_val(known, *seed);
    }
}

static gboolean add_cell(MatrixMerge *merge, const Cell *cell, GError **error) {
    Cell *known = matrix_cell(merge->matrix, &cell->name);
    if (!cell_reads_the_same(cell, known)) {
        error_set(error, ERROR_INPUT, "its %s ran with other files or settings than an earlier one",
                  known->name.scenario);
        return error_hint(error, "to set one against the other, use --baseline");
    }
    known->description = known->description ?: cell->description;
    known->unsupported = known->unsupported ?: cell->unsupported;
    known->digest = known->digest ?: cell->digest;
    known->files_digest = known->files_digest ?: cell->files_digest;
    /* A shard names the other shards' seeds too, so that one that is missing shows. */
    add_seeds(known->seeds, cell->all_seeds ?: cell->seeds);
    return TRUE;
}

static void add_run(MatrixMerge *merge, const CellName *cell, const MatrixRun *run) {
    const char *run_dir = run->verdict->run_dir;
    gboolean fresh = !run->id || g_hash_table_add(merge->seen, g_strdup(run->id));
    if ((!run_dir || first_sight(merge, run_dir)) && fresh)
        matrix_add_run(merge->matrix, matrix_cell(merge->matrix, cell), run);
}

static gboolean add_matrix(MatrixMerge *merge, const char *path, gboolean named, GError **error) {
    Matrix *matrix =
        arena_take(merge->matrix->arena, store_read(path, error), (GDestroyNotify)matrix_free);
    if (!matrix)
        return FALSE;
    /* An earlier comparison may hold runs that have since been thrown away. */
    if (!named && is_comparison(matrix))
        return TRUE;
    if (!merge->titled)
        merge->matrix->title = matrix->title;
    merge->titled = TRUE;
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        if (!add_cell(merge, cell, error))
            return error_context(error, "%s", path);
    }
    store_judge_afresh(matrix);
    MATRIX_EACH(const MatrixRun, run, matrix->runs) {
        add_run(merge, &run->cell->name, run);
    }
    return TRUE;
}

/* Judged afresh, so that a comparison never disagrees with `pglab check`. */
static gboolean add_run_dir(MatrixMerge *merge, const char *run_dir, GError **error) {
    Arena *arena = merge->matrix->arena;
    Verdict *verdict =
        arena_take(arena, checker_judge_run(run_dir, error), (GDestroyNotify)verdict_free);
    if (!verdict)
        return FALSE;
    /* The verdict says so if run.json is damaged. */
    RunInfo info;
    if (!run_info_read(&info, run_dir, arena, NULL))
        info = run_info_from_json(NULL, arena);
    RunSpec spec = run_spec_from_command(info.command, arena);
    g_autofree char *folder_name = g_path_get_basename(run_dir);
    Cell cell = {.name = {.scenario = info.scenario ?: folder_name,
                          .stack = info.stack,
                          .site = info.site,
                          .config = info.cluster,
                          .variant = cell_variant(&spec, arena)},
                 .description = info.description};
    add_run(
        merge, &cell.name,
        &(MatrixRun){.verdict = verdict, .attempts = -1, .load = NAN, .versions = info.versions});
    return add_cell(merge, &cell, error);
}

/* Counts in *found what it takes up. */
static gboolean add_path(MatrixMerge *merge, const char *path, int depth, int *found,
                         GError **error) {
    g_autofree char *inner = g_build_filename(path, "matrix.json", NULL);
    gboolean is_file = depth == 0 && !g_file_test(path, G_FILE_TEST_IS_DIR);
    if (is_file || has(path, "matrix.json") || is_run(path)) {
        ++*found;
        return is_run(path) ? add_run_dir(merge, path, error)
                            : add_matrix(merge, is_file ? path : inner, depth == 0, error);
    }
    g_auto(GStrv) names = file_list(path);
    for (char **name = names; *name && depth < DEEPEST_FOLDER; name++) {
        g_autofree char *child = g_build_filename(path, *name, NULL);
        if (!g_file_test(child, G_FILE_TEST_IS_SYMLINK) && !has(child, "explore.json") &&
            !add_path(merge, child, depth + 1, found, error))
            return FALSE;
    }
    return TRUE;
}

Matrix *compare_merge(const char *const *paths, GError **error) {
    g_autoptr(Matrix) matrix = matrix_new("Runs side by side");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    MatrixMerge merge = {matrix, seen, FALSE};
    for (; *paths; paths++) {
        int found = 0;
        if (!add_path(&merge, *paths, 0, &found, error))
            return NULL;
        if (!found) {
            error_set(error, ERROR_INPUT, "%s holds no run directory and no matrix.json", *paths);
            return NULL;
        }
    }
    tally_update(matrix, NULL);
    return g_steal_pointer(&matrix);
}

gboolean compare_load_baseline(const char *path, const Matrix *matrix, Matrix **baseline,
                               GError **error) {
    if (!path)
        return TRUE;
    *baseline = compare_merge(STRV(path), error);
    if (!*baseline || !baseline_check(matrix, *baseline, error))
        return error_context(error, "--baseline");
    return TRUE;
}

static gboolean add_published(Matrix *matrix, GError **error) {
    g_autoptr(Yaml) figures = yaml_load_named("file", "lab/matrix", "published", error);
    if (figures) {
        matrix->published = arena_json(matrix->arena, yaml_to_json(figures));
        matrix->title = "Results";
    }
    return figures != NULL;
}

/* A matrix's own folder is the record of its runs; an earlier comparison can be made again. */
static gboolean check_out(const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, "matrix.json", NULL);
    g_autoptr(Matrix) earlier = store_read(path, NULL);
    if (!earlier || is_comparison(earlier))
        return file_make_dir(folder, error);
    error_set(error, ERROR_INPUT, "%s holds a matrix, which this would replace", folder);
    return error_hint(error, "choose another --out");
}

ExitStatus compare_paths(const char *const *paths, const CompareOptions *options, GError **error) {
    g_autoptr(Matrix) matrix = compare_merge(paths, error);
    g_autoptr(Matrix) baseline = NULL;
    if (!matrix || !compare_load_baseline(options->baseline, matrix, &baseline, error) ||
        (options->published && !add_published(matrix, error)))
        return STATUS_BAD_INPUT;
    g_autofree char *folder =
        options->out ? g_strdup(options->out) : store_new_folder("results", "comparison", error);
    if (!folder || !check_out(folder, error) || !store_write(folder, matrix, baseline, error))
        return STATUS_BAD_INPUT;
    store_print(folder, matrix, options->json);
    return matrix->status;
}
