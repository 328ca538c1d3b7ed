/* Patroni as a service of a local node, and its upgrade. */
#pragma once

#include "stacks/stack.h"

/* Starts Patroni on the node's patroni.yml. */
gboolean patroni_start_service(Deployment *deployment, Node *node, const char *const *argv,
                               const char *const *env, GError **error);

/* New packages, and then `systemctl restart patroni`. */
extern const Upgrading patroni_upgrading;
