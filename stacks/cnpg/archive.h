/* A WAL archive for a Cluster: the operator's own Barman Cloud, and an object store of the lab's
 * on the control plane, which runs from the instances' image. */
#pragma once

#include "stacks/stack.h"

/* Starts the store, and points `spec` at it. For an image without Barman Cloud it notes that as a
 * difference instead, unless --set asked for the archive. */
gboolean cnpg_archive_start(Deployment *deployment, const char *image, json_t *spec,
                            GError **error);

/* Waits until the primary has archived WAL, if `spec` has an archive. */
gboolean cnpg_archive_await(Deployment *deployment, const json_t *spec, GError **error);
