/* The parts of the Patroni stack that go through its REST API and SQL, and so serve every site.
 * They find the instances by the stack's `claims`, and expect the deployment's `state` to begin
 * with its PatroniConfig. */
#pragma once

#include "stacks/patroni/config.h"

enum { PATRONI_API_PORT = 8008 };
#define PATRONI_PATTERN "(^|[ /])patroni( |$)"

gboolean patroni_converged(Deployment *deployment, GError **why_not);
gboolean patroni_read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                               GError **error);
gboolean patroni_switchover(Deployment *deployment, Node *to, GError **error);
gboolean patroni_set_synchronous(Deployment *deployment, int standbys, GError **error);
gboolean patroni_recreate(Deployment *deployment, Node *node, GError **error);
