/* What HAProxy and PgBouncer share: each runs on the database nodes. */
#pragma once

#include "stacks/routes/login.h"

enum { PROXY_PORT = 6432 };

/* Where a node's own clients find their proxy. */
#define PROXY_ADDRESS "127.0.0.1"

extern const Route route_haproxy, route_pgbouncer;

/* Finds the program, whose Debian package has the same name, and records its version. */
gboolean proxy_prepare(Deployment *deployment, const char *name, const char *version_flag,
                       GError **error);

/* Writes `config` to a file, and starts `name` with `args` and that file's path. */
gboolean proxy_start(Node *node, const char *name, const char *const *args, const char *config,
                     GError **error);

/* Waits until the node's proxy leads only to instances that accept writes. Returns the clients'
 * conninfo. */
char *proxy_await(Deployment *deployment, Node *node, const char *name, GError **error);

/* Sends clients to `port` of the instance that passes the health check. */
gboolean haproxy_start(Deployment *deployment, Node *node, const Claims *claims, int port,
                       GError **error);

/* Listens on the address `listen`, and pools connections to the address `server`. */
gboolean pgbouncer_start(Deployment *deployment, Node *node, const char *listen, const char *server,
                         GError **error);
