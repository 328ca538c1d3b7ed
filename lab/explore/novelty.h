/* The sequences of roles and timelines that runs have gone through, and a schedule for each. */
#pragma once

#include "common/json.h"

typedef struct Novelty Novelty;

Novelty *novelty_new(void);
void novelty_free(Novelty *novelty);

/* `sequence` is a verdict's: "n1 primary t1", "n1 down", ... Returns whether it is new, whatever
 * its nodes are called. */
gboolean novelty_add(Novelty *novelty, json_t *schedule, const char *const *sequence);

/* A schedule to vary, borrowed; NULL if there is none. The fewer runs have reached its sequence and
 * the less it has been picked, the likelier. */
const json_t *novelty_pick(Novelty *novelty, GRand *rand);
