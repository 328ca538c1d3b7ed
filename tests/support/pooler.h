/* A real PgBouncer in transaction mode. Everything lasts until the end of the test case. */
#pragma once

#include "suite/target.h"

/* In front of `server`. `databases` is the one name that it knows, or "*". It hands out its three
 * connections in turn, as a busy pooler does. */
const Target *pooler_start(const Target *server, const char *databases);

/* What sessions have left on those connections: settings, roles, prepared statements, locks,
 * channels and temporary tables. "" if there is nothing. */
const char *pooler_leftovers(const Target *pooled);
