/* etcd on the local site's control nodes, through its JSON gateway. */
#pragma once

#include "site/site.h"

enum { ETCD_PORT = 2379 };

/* The program's path; its version is added to `versions`. */
char *etcd_find(Site *site, json_t *versions, GError **error);

/* Starts a member on each control node, without waiting for them. */
gboolean etcd_start(Site *site, const char *program, GError **error);

/* The keys below `prefix`, without it, and their values: a read that needs a quorum. */
json_t *etcd_read(Node *member, const char *prefix, GError **error);

gboolean etcd_put(Node *member, const char *key, const char *value, GError **error);
