/* A switchover by hand, for stacks that have no command of their own for it. It loses nothing. */
#pragma once

#include "stacks/postgres/streaming.h"

/* Stops the primary, which is given in `old`, and returns once `to` has replayed all of its WAL.
 * If `to` cannot get that, it fails and leaves the primary running. */
gboolean switchover_begin(Deployment *deployment, Node *to, Node **old, GError **error);

/* After the promotion: points every other instance at `primary`, and starts `old`. */
gboolean switchover_end(Deployment *deployment, Node *old, Node *primary, GError **error);

/* Promotes `to`, and points the standbys that answer at it. Nothing fences the old primary. */
gboolean switchover_force(Deployment *deployment, Node *to, GError **error);
