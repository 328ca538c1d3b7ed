/* The document of a matrix, matrix.json: its `cells` and its `runs`, and what they add up to. */
#pragma once

#include "common/error.h"
#include "common/json.h"

json_t *tally_new(const char *title);

/* What tells cells apart, as a new object. Each run has it as its `cell`. */
json_t *tally_identity(const json_t *cell);

/* The identity as a string, for g_free. */
char *tally_key(const json_t *cell);

/* Works out each cell's counts, medians and ranges, and the totals. */
void tally_update(json_t *matrix);

/* Of an updated matrix. */
ExitStatus tally_status(const json_t *matrix);

/* The median, min and max of an array of numbers, and their count `n`. NULL if it is empty. */
json_t *tally_spread(const json_t *numbers);
