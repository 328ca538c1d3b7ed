/* Settings of a running Patroni cluster: the dynamic configuration, as `patronictl edit-config`
 * changes it, and a node's own file, which is edited and reloaded. */
#pragma once

#include "stacks/stack.h"

/* On the kind site a node's file is not the lab's to edit. */
extern const Reloading patroni_reloading_local, patroni_reloading_kube;

/* As `patronictl pause --wait` and `resume --wait`, which do not wait for members that are down. */
gboolean patroni_set_paused(Deployment *deployment, gboolean paused, GError **error);

/* Changes a node's patroni.yml on the local site. `settings` has dotted keys; null removes one. */
gboolean patroni_edit_file(Node *node, json_t *settings, GError **error);
