/* etcd on the local site's control nodes, through its JSON gateway. */
#pragma once

#include "stacks/poll.h"

enum { ETCD_PORT = 2379, ETCD_PEER_PORT = 2380 };

/* The restart policy is that of etcd's contrib/systemd/etcd.service. */
#define ETCD_PART                                                                                \
    {                                                                                            \
        .name = PART_STORE, .pattern = "(^|/)etcd --name", .ports = {ETCD_PORT, ETCD_PEER_PORT}, \
        .log_words = "elected leader|lost leader",                                               \
        .restart = {.when = RESTART_ALWAYS, .delay = SECONDS(10)}, .bypasses_libc = TRUE         \
    }

/* The program's path; its version is added to `versions`. */
char *etcd_find(Site *site, json_t *versions, GError **error);

/* Starts a member on each control node, without waiting for them. */
gboolean etcd_start(const Deployment *deployment, const char *program, GError **error);

/* Asks a member for the keys below `prefix`, in a read that needs a quorum. */
Call *etcd_begin_read(Node *member, const char *prefix);

/* Ends when the member knows of a change below `prefix` that its `reply` to a read lacks. */
Call *etcd_begin_watch(Node *member, const char *prefix, const json_t *reply, Micros timeout);

/* Of a read's reply: the keys, without the prefix, and their values; and the store's revision. */
json_t *etcd_values(const json_t *reply, const char *prefix);
gint64 etcd_revision(const json_t *reply);

/* The values, from the first member that answers. */
json_t *etcd_read(const Site *site, const char *prefix, GError **error);

gboolean etcd_put(Node *member, const char *key, const char *value, GError **error);
