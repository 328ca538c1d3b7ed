/* Carries out a matrix's runs, and keeps its folder up to date after each. */
#pragma once

#include "lab/matrix/pool.h"

/* One that grows gets more cells and seeds as its runs come in. */
typedef enum { MATRIX_FIXED, MATRIX_GROWS } MatrixGrowth;

/* The folder under `results` of the newest matrix that has the same cells and seeds. */
char *matrix_find_folder(const char *results, const Matrix *matrix, MatrixGrowth growth,
                         GError **error);

/* Reads the same matrix from `folder`, if there is one. It lasts as long as `matrix`. */
gboolean matrix_read_earlier(const char *folder, const Matrix *matrix, MatrixGrowth growth,
                             Matrix **earlier, GError **error);

/* Moves the runs that have a verdict, and that `matrix` asks for, from `earlier`, which may be
 * NULL. */
void matrix_take_runs(Matrix *matrix, Matrix *earlier);

/* Both of those, for a fixed matrix. */
gboolean matrix_resume(const char *folder, Matrix *matrix, GError **error);

guint matrix_runs_left(const Matrix *matrix);

/* What is said of a run as it ends. Runs that only measure have nothing to be "as expected". */
typedef enum { SAY_VERDICTS, SAY_FIGURES } MatrixSaying;

/* Runs what the matrix lacks. `baseline` may be NULL. */
gboolean matrix_execute(const char *folder, Matrix *matrix, const Matrix *baseline,
                        const PoolLimits *limits, MatrixSaying saying, GError **error);

/* Prints the cells and how often each would run. */
void matrix_preview(Matrix *matrix, gboolean json);
