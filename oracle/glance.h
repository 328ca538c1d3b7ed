/* A quick comparison of one query that needs no database of its own. Making and dropping those is
 * most of the time that a single statement takes. */
#pragma once

#include "oracle/oracle.h"

/* Asks in the servers' given databases, if the oracle shows that the query can neither read nor
 * change anything in them. Adds the item and returns TRUE only if all answers agree: a difference
 * might come from those databases. Call oracle_connect first. */
gboolean glance_agrees(Oracle *oracle, const Suite *suite, const Script *script, gboolean text,
                       gboolean binary);
