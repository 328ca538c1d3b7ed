/* A matrix's folder: matrix.json, which is also what a resumed matrix starts from, the same as
 * Markdown, JUnit XML and HTML, and the run directories under runs/. */
#pragma once

#include "report/matrix_model.h"

/* A name for a new folder, such as "results/matrix-20270102-153000", which is made. */
char *store_new_folder(const char *parent, const char *kind, GError **error);

/* Keeps other pglabs out of the folder until the descriptor is closed. Returns -1 on failure. */
int store_lock(const char *folder, GError **error);

/* Reads a matrix.json, and finds its runs again if the folder has moved. */
Matrix *store_read(const char *path, GError **error);

/* Judges each run again whose directory is still there and whole. That gives the figures that an
 * earlier release did not, and the verdict that `pglab check` gives now. */
void store_judge_afresh(Matrix *matrix);

/* Updates the tally, compares it with `baseline` unless that is NULL, and writes every form. */
gboolean store_write(const char *folder, Matrix *matrix, const Matrix *baseline, GError **error);

/* Prints the written matrix on standard output. */
void store_print(const char *folder, const Matrix *matrix, gboolean json);
