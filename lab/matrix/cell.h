/* Makes a matrix's cell of a run's spec. */
#pragma once

#include "lab/run/spec.h"
#include "report/matrix_model.h"

enum { CELL_MOST_SEED = 1000000000 };

/* Checks the spec as `run` would, and sets the cell's name, digests and a copy of the spec, all in
 * the arena. A cell that its stack cannot do has the reason in `unsupported`, and no digests.
 * The copy runs the scenario by its name, also if it was checked as `parsed`. */
gboolean cell_describe(Cell *cell, const RunSpec *spec, Arena *arena, GError **error);

/* The matrix's cell of that name. A new one is made like `described`, with no seeds. */
Cell *cell_enter(Matrix *matrix, const Cell *described);

/* Asks for --time skip, unless the spec has a time or its site cannot skip. */
void cell_prefer_skipping(RunSpec *spec);

/* What planning cannot check: that this machine can have a local site, and a user's cluster file
 * and --set, which need the stack's programs and may install them. The second is for each of a
 * matrix's clusters. */
gboolean cell_examine(const RunSpec *spec, GError **error);
gboolean cell_examine_all(const Matrix *matrix, GError **error);

/* The spec's options in a line, without secrets: how it differs from its config. */
const char *cell_variant(const RunSpec *spec, Arena *arena);

gboolean cell_is_local(const Cell *cell);
