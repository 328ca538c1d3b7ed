/* The stack and config being explored, and how a schedule becomes a scenario for them. In each
 * function, `spec` has no scenario. */
#pragma once

#include "lab/explore/vocabulary.h"
#include "lab/matrix/cell.h"

/* Refuses what `run` would refuse of the spec, and sets the names of the stack and config in *name.
 * Then reads the vocabulary, from the user's `faults` file unless that is NULL. */
Vocabulary *subject_vocabulary(const RunSpec *spec, const char *faults, CellName *name,
                               Arena *arena, GError **error);

/* The spec with what --against gives: a release of Patroni, or one KEY=VALUE of --set. */
gboolean subject_against(const RunSpec *spec, const CellName *name, const char *against,
                         RunSpec *other, GError **error);

/* Writes the schedule to `path`, and returns the cell that runs it, which the arena owns. */
Cell *subject_cell(const RunSpec *spec, const json_t *schedule, const char *path, Arena *arena,
                   GError **error);

/* The keys of a scenario file that stand for the spec. */
json_t *subject_scenario_keys(const RunSpec *spec, const CellName *name);

/* The command that runs `file` with this seed, as it would be typed in a shell, without secrets. */
char *subject_command(const RunSpec *spec, const char *file, guint32 seed);
