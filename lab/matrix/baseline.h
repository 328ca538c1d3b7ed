/* Compares a matrix with an earlier one, whose cells are tallied. */
#pragma once

#include "report/matrix_model.h"

/* Refuses a baseline that has a verdict for none of the matrix's cells: it would gate nothing. */
gboolean baseline_check(const Matrix *matrix, const Matrix *baseline, GError **error);

/* The caller frees the result's arena. Its names are borrowed from both matrices. */
BaselineResult baseline_compare(const Matrix *matrix, const Matrix *baseline);
