#include "lab/matrix/compare.h"

#include "checker/run.h"
#include "common/file.h"
#include "common/text.h"
#include "common/yaml.h"
#include "lab/matrix/baseline.h"
#include "lab/matrix/cell.h"
#include "lab/matrix/pool.h"
#include "lab/matrix/store.h"
#include "lab/matrix/tally.h"

enum { DEEPEST_FOLDER = 3 };

typedef struct {
    json_t *matrix;
    json_t *cells;    /* by key */
    GHashTable *seen; /* real paths and run ids, so that nothing counts twice */
    gboolean titled;
} Merge;

static gboolean has(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static gboolean is_run(const char *path) {
    return has(path, "run.json") || has(path, "events.jsonl") || has(path, "history");
}

/* Only a matrix that ran labs has timed them. */
static gboolean is_comparison(const json_t *matrix) {
    return !json_at(matrix, "timing");
}

gboolean compare_wanted(const char *const *paths) {
    return paths[1] || !is_run(paths[0]);
}

static gboolean first_sight(Merge *merge, const char *path) {
    char *real = realpath(path, NULL);
    return !real || g_hash_table_add(merge->seen, real);
}

static gboolean add_cell(Merge *merge, json_t *cell, GError **error) {
    g_autofree char *key = tally_key(cell);
    json_t *known = json_object_get(merge->cells, key);
    if (!known) {
        known = tally_identity(cell);
        json_object_set_new(known, "seeds", json_array());
        json_object_set_new(merge->cells, key, known);
        json_array_append(json_at(merge->matrix, "cells"), known);
    }
    const json_t *digest = json_at(cell, "digest");
    if (digest && json_at(known, "digest") && !json_equal(digest, json_at(known, "digest"))) {
        error_set(error, ERROR_INPUT, "its %s ran with other files or settings than an earlier one",
                  json_text_at(known, "scenario"));
        return error_hint(error, "to set one against the other, use --baseline");
    }
    g_autoptr(json_t) facts =
        json_pack("{s:s*, s:s*, s:s*}", "description", json_text_at(cell, "description"), "digest",
                  json_text_at(cell, "digest"), "unsupported", json_text_at(cell, "unsupported"));
    json_object_update_missing(known, facts);
    /* A shard names the other shards' seeds too, so that one that is missing shows. */
    json_t *seeds = json_at(cell, "all_seeds") ?: json_at(cell, "seeds");
    if (!json_equal(json_at(known, "seeds"), seeds))
        json_array_extend(json_at(known, "seeds"), seeds);
    return TRUE;
}

static gboolean add_run(Merge *merge, json_t *run, GError **error) {
    const char *run_dir = json_text_at(run, "run_dir");
    const char *id = json_text_at(run, "id");
    gboolean fresh = !id || g_hash_table_add(merge->seen, g_strdup(id));
    if ((!run_dir || first_sight(merge, run_dir)) && fresh)
        json_array_append(json_at(merge->matrix, "runs"), run);
    return add_cell(merge, json_at(run, "cell"), error);
}

static gboolean add_matrix(Merge *merge, const char *path, gboolean named, GError **error) {
    g_autoptr(json_t) matrix = store_read(path, error);
    if (!matrix)
        return FALSE;
    /* An earlier comparison may hold runs that have since been thrown away. */
    if (!named && is_comparison(matrix))
        return TRUE;
    if (!merge->titled)
        json_object_set(merge->matrix, "title", json_at(matrix, "title"));
    merge->titled = TRUE;
    gboolean ok = TRUE;
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (json_at(matrix, "cells"), index, item)
        ok = ok && add_cell(merge, item, error);
    json_array_foreach (json_at(matrix, "runs"), index, item)
        ok = ok && add_run(merge, item, error);
    return ok || error_context(error, "%s", path);
}

/* Judged afresh, so that a comparison never disagrees with `pglab check`. */
static json_t *report_of(const char *run_dir, GError **error) {
    g_autoptr(Verdict) verdict = checker_judge_run(run_dir, error);
    if (!verdict)
        return NULL;
    json_t *report = verdict_to_json(verdict);
    json_object_set_new(report, "exit", json_integer(verdict->status));
    pool_set_aside_if_stalled(report);
    return report;
}

static gboolean add_run_dir(Merge *merge, const char *run_dir, GError **error) {
    g_autofree char *path = g_build_filename(run_dir, "run.json", NULL);
    g_autofree char *name = g_path_get_basename(run_dir);
    g_autoptr(json_t) asked = json_read_file(path, NULL);
    g_autoptr(json_t) run = report_of(run_dir, error);
    if (!run)
        return FALSE;
    g_autoptr(json_t) request = cell_request_of(json_at(asked, "command"));
    g_autoptr(json_t) cell = json_pack(
        "{s:o, s:s*, s:s*, s:s*, s:o, s:s*}", "scenario",
        json_text(json_text_at(asked, "scenario") ?: name), "stack", json_text_at(asked, "stack"),
        "site", json_text_at(asked, "site"), "config", json_text_at(asked, "cluster"), "variant",
        cell_variant(request), "description", json_text_at(asked, "description"));
    json_object_update_new(run, json_pack("{s:o, s:O*, s:O*}", "cell", tally_identity(cell), "seed",
                                          json_at(asked, "seed"), "versions",
                                          json_at(asked, "versions")));
    return add_cell(merge, cell, error) && add_run(merge, run, error);
}

/* Counts in *found what it takes up. */
static gboolean add_path(Merge *merge, const char *path, int depth, int *found, GError **error) {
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

json_t *compare_merge(const char *const *paths, GError **error) {
    g_autoptr(json_t) matrix = tally_new("Runs side by side");
    g_autoptr(json_t) cells = json_object();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Merge merge = {matrix, cells, seen, FALSE};
    for (; *paths; paths++) {
        int found = 0;
        if (!add_path(&merge, *paths, 0, &found, error))
            return NULL;
        if (!found) {
            error_set(error, ERROR_INPUT, "%s holds no run directory and no matrix.json", *paths);
            return NULL;
        }
    }
    tally_update(matrix);
    return g_steal_pointer(&matrix);
}

gboolean compare_load_baseline(const char *path, const json_t *matrix, json_t **baseline,
                               GError **error) {
    return !path ||
           ((*baseline = compare_merge(STRV(path), error)) &&
            baseline_check(matrix, *baseline, error)) ||
           error_context(error, "--baseline");
}

static gboolean add_published(json_t *matrix, GError **error) {
    g_autoptr(Yaml) figures = yaml_load_named("file", "lab/matrix", "published", error);
    if (figures) {
        json_object_set_new(matrix, "published", yaml_to_json(figures));
        json_object_set_new(matrix, "title", json_string("Results"));
    }
    return figures != NULL;
}

/* A matrix's own folder is the record of its runs; an earlier comparison can be made again. */
static gboolean check_out(const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, "matrix.json", NULL);
    g_autoptr(json_t) earlier = store_read(path, NULL);
    if (is_comparison(earlier))
        return file_make_dir(folder, error);
    error_set(error, ERROR_INPUT, "%s holds a matrix, which this would replace", folder);
    return error_hint(error, "choose another --out");
}

ExitStatus compare_paths(const char *const *paths, const CompareOptions *options, GError **error) {
    g_autoptr(json_t) matrix = compare_merge(paths, error);
    g_autoptr(json_t) baseline = NULL;
    if (!matrix || !compare_load_baseline(options->baseline, matrix, &baseline, error) ||
        (options->published && !add_published(matrix, error)))
        return STATUS_BAD_INPUT;
    g_autofree char *folder =
        options->out ? g_strdup(options->out) : store_new_folder("results", "comparison", error);
    if (!folder || !check_out(folder, error) || !store_write(folder, matrix, baseline, error))
        return STATUS_BAD_INPUT;
    store_print(folder, matrix, options->json);
    return tally_status(matrix);
}
