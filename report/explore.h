/* An exploration's explore.json, for a terminal. */
#pragma once

#include "common/json.h"

/* The counts of its findings, runs and sequences, in a line. */
char *explore_headline(const json_t *record);

char *explore_text(const json_t *record);
