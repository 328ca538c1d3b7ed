/* The runner's side of the workload `cdc`. The consumer is connected from before the first write
 * until after the last, since a stack may drop a slot that nobody is using. */
#pragma once

#include "lab/run/run.h"

/* Finds or makes the slot, starts the consumer, and waits until changes reach it. `conninfos` are
 * the clients', by node. A cluster that has a logical slot gets this unless a workload was named.
 */
gboolean change_stream_start(Run *run, const Claims *claims, const char *const *conninfos,
                             GError **error);

/* Waits until the consumer has all that the final primary can give it, and stops it. */
gboolean change_stream_finish(Run *run, Node *primary, GError **error);
