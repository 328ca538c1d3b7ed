/* A plot is a schedule in which `fault: ROLE` stands for any lasting fault that names that role. */
#pragma once

#include "common/json.h"

/* Draws each such fault from `faults`, an array of rows of variants. NULL if one has no match. */
json_t *plot_fill(const json_t *plot, const json_t *faults, GRand *rand);
