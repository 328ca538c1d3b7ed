/* A WAL archive on the local site: a pgBackRest repository on a node of its own, reached over TLS.
 */
#pragma once

#include "stacks/stack.h"

#define ARCHIVE_NODE "archive"

struct Archive {
    Node *node;
    const char *program;
    const char *push_command, *get_command; /* for archive_command and restore_command */
    const char *bindir;                     /* PostgreSQL's, once it has started */
};

gboolean archive_is_installed(void);

/* In a stack's `plan`, after its other nodes: adds the node, and sets the deployment's `archive`.
 */
gboolean archive_plan(Deployment *deployment, GError **error);

/* These three do nothing for a deployment without an archive. */

gboolean archive_prepare(Deployment *deployment, GError **error);

/* Before any instance starts. */
gboolean archive_start(Deployment *deployment, const char *bindir, GError **error);

/* Once the cluster is whole: the base backup, from which the restore will start. */
gboolean archive_back_up(Deployment *deployment, GError **error);

/* Restores that backup on the archive's node, and returns once the server there has replayed all
 * that it can, along the latest timeline, and accepts the deployment's logins. */
gboolean archive_restore(Deployment *deployment, GError **error);
