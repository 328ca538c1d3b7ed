/* What of a message may be written into a trace: no password, and no result but its OIDs. */
#pragma once

#include "oracle/agenda.h"

/* The message with every password in it replaced. `password` is the one that pglab knows, or NULL.
 * `secret` holds the names of the connection's prepared statements that speak of passwords. */
json_t *redact_sent(const json_t *message, const char *password, GHashTable *secret);

/* As much as a replay needs; NULL if it needs none of it. */
json_t *redact_received(const json_t *message, Topic topic);
