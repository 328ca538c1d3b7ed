/* What a matrix's runs add up to. */
#pragma once

#include "report/matrix_model.h"

/* Works out each run's outcome, each cell's tally, the totals and the exit status. The matrix is
 * compared with `baseline`, which is tallied already, unless that is NULL. */
void tally_update(Matrix *matrix, const Matrix *baseline);

/* Whether the cell has a run of this seed in which the machine did not stall. */
gboolean tally_has_calm_run(const Cell *cell, gint64 seed);
