/* Many runs side by side: run directories, matrices and shards, merged into one matrix. */
#pragma once

#include "report/matrix_model.h"

typedef struct {
    const char *out;      /* the folder to write; NULL for a new one under results/ */
    const char *baseline; /* or NULL */
    gboolean json;
    gboolean published; /* with pg-ha-lab's published figures */
} CompareOptions;

/* FALSE for exactly one run directory, which has a page of its own. */
gboolean compare_wanted(const char *const *paths);

/* A tallied matrix. Each path is a run directory, a matrix's folder or its matrix.json, or a folder
 * of any of these. */
Matrix *compare_merge(const char *const *paths, GError **error);

/* Reads --baseline for this matrix. For a NULL `path` it succeeds and leaves *baseline alone. */
gboolean compare_load_baseline(const char *path, const Matrix *matrix, Matrix **baseline,
                               GError **error);

/* Merges, writes and prints. The status is that of `matrix`. */
ExitStatus compare_paths(const char *const *paths, const CompareOptions *options, GError **error);
