/* Carries out a matrix's runs, and keeps its folder up to date after each. */
#pragma once

#include "lab/matrix/pool.h"

/* The folder under `results` of the newest matrix that has the same cells and seeds. */
char *matrix_find_folder(const char *results, const Matrix *matrix, GError **error);

/* Takes over the runs that have a verdict from the same matrix in `folder`, if there is one. */
gboolean matrix_resume(const char *folder, Matrix *matrix, GError **error);

/* Runs what the matrix lacks. `baseline` may be NULL. */
gboolean matrix_execute(const char *folder, Matrix *matrix, const Matrix *baseline,
                        const PoolLimits *limits, GError **error);

/* Prints the cells and how often each would run. */
void matrix_preview(Matrix *matrix, gboolean json);
