/* The order in which to try every fault once. */
#pragma once

#include "common/json.h"

/* Each different fault of the rows, in rounds that take one from each row that has any left. A
 * fault that its row repeats tends to come early. */
json_t *sweep_order(const json_t *rows, GRand *rand);
