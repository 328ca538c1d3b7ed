/* Standbys that have left the primary's history, which only a rewind or a new copy can mend. */
#pragma once

#include "stacks/stack.h"

/* Whether a server on `timeline` that has replayed up to `lsn` is past the point at which the
 * timeline whose history file is `history` left it. */
gboolean timeline_is_past_fork(const char *history, gint64 timeline, const char *lsn);

/* The node of a standby that provably is, or NULL. Needs a superuser. */
const Node *timeline_find_diverged(Deployment *deployment);
