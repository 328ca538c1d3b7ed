/* Which cases an assessment has, and their cells in its matrix. */
#pragma once

#include "lab/run/spec.h"
#include "report/assessment.h"

/* The shipped ones, NULL-ended, in the order in which they are shown. */
extern const char *const assess_case_names[];

/* Adds the cases of these names or scenario files, or for none the shipped ones. */
gboolean assess_add_cases(Assessment *assessment, const char *const *names, GError **error);

/* The index of the case with this name, or -1. */
int assess_find_case(const Assessment *assessment, const char *name);

/* The cell that runs the case on the cluster of `spec`, added with no seeds if it is new. `config`
 * may be NULL, or renames the cluster. A case that the stack cannot do gives a cell that says so.
 */
Cell *assess_cell(Assessment *assessment, const AssessedCase *assessed, const RunSpec *spec,
                  const char *config, GError **error);

/* Gives the cell `count` seeds from `first`, but for those that it has. */
void assess_add_seeds(Cell *cell, gint64 first, int count);
