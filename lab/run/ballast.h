/* Rows that only take room, for a database of a given size. */
#pragma once

#include "lab/run/run.h"

gboolean ballast_fill(Run *run, const Instance *primary, GError **error);

/* Gives the standbys time to replay all that the primary has written so far. */
gboolean ballast_await_standbys(Run *run, const Instance *primary, GError **error);
