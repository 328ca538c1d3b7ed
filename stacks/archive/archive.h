/* A WAL archive on the local site: a pgBackRest repository on a node of its own, reached over TLS.
 */
#pragma once

#include "common/postgres.h"
#include "stacks/stack.h"

#define ARCHIVE_NODE "archive"

struct Archive {
    Node *node;
    const char *program;
    const char *push_command, *get_command; /* for archive_command and restore_command */
    const Postgres *postgres;               /* once it is prepared */
    int forced_major; /* as which pgBackRest is to take a PostgreSQL that it does not know; or 0 */
};

gboolean archive_is_installed(void);

/* In a stack's `plan`, after its other nodes: adds the node, and sets the deployment's `archive`.
 */
gboolean archive_plan(Deployment *deployment, GError **error);

/* These four do nothing for a deployment without an archive. */

gboolean archive_prepare(Deployment *deployment, const Postgres *postgres, GError **error);

/* Before any instance starts. */
gboolean archive_start(Deployment *deployment, GError **error);

/* Once there is a primary. From then on its WAL is taken. */
gboolean archive_open(Deployment *deployment, GError **error);

/* The base backup from which the restore will start, where the archive's node has no copy yet. */
gboolean archive_back_up(Deployment *deployment, GError **error);

/* Starts a server from that backup on the archive's node, and returns once it has replayed all
 * that it can, along the latest timeline, and accepts the deployment's logins. */
gboolean archive_restore(Deployment *deployment, GError **error);
