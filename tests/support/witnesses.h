/* Checks the witnesses of a transaction report against the history itself. It is slow and plain on
 * purpose, and shares no code with the checker. */
#pragma once

#include "common/json.h"

/* The transactions of a JSON Lines history, plain or gzipped, in the order of their invocations:
 * each has `process`, `type`, `value`, `called`, `line` and, if it had one, `pglab`. */
json_t *witnesses_load(const char *path);

/* Aborts unless every anomaly is true of the history, and every type has one. */
void witnesses_verify(const json_t *txns, const json_t *report);

/* Whether the report's array `field` has the string. */
gboolean report_lists(const json_t *report, const char *field, const char *name);
