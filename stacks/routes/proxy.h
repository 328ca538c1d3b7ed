/* What HAProxy and PgBouncer share: one runs on each database node, beside its clients. */
#pragma once

#include "stacks/routes/login.h"

/* Not on the node's disk, so that a disk fault is the database's alone. */
#define PROXY_CONFIG "/tmp/router/config"
#define PROXY_PORT "6432"

/* Finds the program, whose Debian package has the same name, and records its version. */
gboolean proxy_prepare(Deployment *deployment, const char *name, const char *version_flag,
                       GError **error);

/* Writes PROXY_CONFIG, starts `name` with `args`, and waits until it leads only to instances that
 * accept writes. Returns the clients' conninfo. */
char *proxy_start(Deployment *deployment, Node *node, const char *name, const char *const *args,
                  const char *config, GError **error);
