/* A quick comparison of one statement that needs no database of its own. Making and dropping those
 * is most of the time that a single statement takes. */
#pragma once

#include "oracle/oracle.h"

/* Asks in the servers' given databases, if that can neither change them nor read what a user keeps
 * there. Adds the items and returns TRUE unless there is a difference that might come from those
 * databases. Call oracle_connect first. */
gboolean glance_settles(Oracle *oracle, const Suite *suite, const Script *script, gboolean text,
                        gboolean binary);
