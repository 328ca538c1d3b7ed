/* What the tests of explore share. */
#pragma once

#include "tests/support/testing.h"

#define FROZEN "{pause: {node: primary, process: agent}}"
#define KILLED "{kill: {node: primary}}"

json_t *schedules_json(const char *yaml);

/* A VocabularyCheck for a stack that can do anything. */
gboolean schedules_allow(const json_t *schedule, gpointer data, GError **error);
