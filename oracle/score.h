/* The number of each level, the effort behind it, and the ratchet that keeps it from falling. */
#pragma once

#include "oracle/oracle.h"

enum { LEVELS = 5 };

typedef struct {
    const char *name, *about, *verbs;
} Level;

extern const Level score_levels[LEVELS];

/* Adds the levels and the exclusions that were used to the results, as tables and as facts. */
void score_summarise(Oracle *oracle);

/* The file as it stands; empty if there is none yet. */
GKeyFile *score_read_ratchet(const char *path, GError **error);

/* Compares the summarised results with the ratchet and sets oracle->ratchet. If nothing fell,
 * the file gets the new numbers. */
gboolean score_apply_ratchet(Oracle *oracle, GKeyFile *ratchet, const char *path, GError **error);
