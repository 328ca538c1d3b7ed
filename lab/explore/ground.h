/* The stack and config being explored, and how a schedule becomes a scenario file for them. */
#pragma once

#include "lab/explore/vocabulary.h"

/* Refuses what `run` would refuse of the request, which has no scenario (lab/matrix/cell.h). Then
 * reads the vocabulary, from the user's `faults` file unless that is NULL. Sets *cell to the names
 * of the stack and config. */
Vocabulary *ground_survey(json_t *request, const char *faults, json_t **cell, GError **error);

/* Writes the schedule to `path`, and returns the cell that runs it. */
json_t *ground_cell(const json_t *request, const json_t *schedule, const char *path,
                    GError **error);

/* The keys of a scenario file that stand for the request. */
json_t *ground_scenario_keys(const json_t *request, const json_t *cell);

/* The request as it would be typed in a shell, without secrets. */
char *ground_arguments(const json_t *request);
