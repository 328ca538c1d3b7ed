/* Compares a matrix with an earlier one. Both must be updated tallies. */
#pragma once

#include "common/json.h"

/* Refuses a baseline that has a verdict for none of the matrix's cells: it would gate nothing. */
gboolean baseline_check(const json_t *matrix, const json_t *baseline, GError **error);

/* Sets the matrix's `baseline`: the number of cells `compared`, and the `regressions` and `notes`,
 * each with its `cell` and `text`. */
void baseline_compare(json_t *matrix, const json_t *baseline);
