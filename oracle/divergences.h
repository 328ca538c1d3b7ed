/* What a server that imitates a major is known to do otherwise: N/divergences.txt in --lists. */
#pragma once

#include "oracle/oracle.h"

/* Of every major, as {"17": {"regress/regress-merge": "the reason"}}. `lists` may be NULL. */
json_t *divergences_read(const char *lists, GError **error);

/* Takes the listed failures out of the score, and publishes the list with it. */
void divergences_apply(Oracle *oracle, const json_t *divergences);
