/* Which zone each node is in, for every stack: `nodes.NAME.zone` and
 * `zone_latency`, in a cluster file or with --set. */
#pragma once

#include "stacks/stack.h"

#define ZONE_KEY "zone"
#define ZONE_LATENCY_KEY "zone_latency"

/* After the stack's `plan`: reads those keys, and places the nodes that they leave out. */
gboolean zones_plan(Deployment *deployment, GError **error);

/* For a stack whose files have another place for a node's zone. */
gboolean zones_assign(Node *node, const Yaml *zone, GError **error);
