/* Patroni's control store on the local site: a member on each control node, and how the lab reads
 * the cluster's keys from it. */
#pragma once

#include "stacks/patroni/install.h"
#include "stacks/patroni/state.h"
#include "stacks/poll.h"

#define PATRONI_SCOPE "pglab"
#define STORE_KEYS "/service/" PATRONI_SCOPE "/"

typedef struct {
    const char *name;  /* as the lab's key `store` has it */
    const char *title; /* for sentences */
    const char
        *section; /* of patroni.yml, which also names Patroni's module and its extra on PyPI */
    const char *how_to_install;
    Part part; /* its first port is the clients' */

    /* Optional: whether `find` can succeed. It runs nothing. */
    gboolean (*is_available)(void);

    /* Its program's path. It exposes that to the nodes, and records the version. */
    char *(*find)(Deployment *deployment, GError **error);

    /* Starts every member, without waiting for them. */
    gboolean (*start)(const Deployment *deployment, const char *program,
                      const PatroniProgram *patroni, GError **error);

    /* The `section` for the Patroni on this node. */
    json_t *(*settings)(const Deployment *deployment, const Node *node);

    /* Asks a member for all keys, in a read that needs a quorum. */
    Call *(*begin_read)(Node *member);

    /* Of that read's reply: the keys, without STORE_KEYS, and their values; and how new it is.
     * Where that misses a deletion, each watch ends at once until the next write. */
    json_t *(*values)(const json_t *reply);
    gint64 (*revision)(const json_t *reply);

    /* Ends when the member knows of a change that its `reply` lacks. */
    Call *(*begin_watch)(Node *member, const json_t *reply, Micros timeout);

    /* `value` is JSON. */
    Call *(*begin_put)(Node *member, const char *key, const char *value);
} Store;

extern const Store store_etcd, store_etcd_v2, store_consul, store_zookeeper;

/* The one that the lab's key names; else the files', if it is available; else etcd. */
const Store *patroni_store_choose(const PatroniConfig *config);

/* The one that this section of a patroni.yml is for, or NULL. */
const Store *patroni_store_of_section(const char *section);

/* Reads the lab's key `store`. */
gboolean patroni_store_read_choice(PatroniConfig *config, const Yaml *value, GError **error);

/* "ADDRESS:PORT" of each member. */
json_t *patroni_store_hosts(const Store *store, const Site *site);

/* The values, from the first member that answers. */
json_t *patroni_store_read(const Store *store, const Site *site, GError **error);

gboolean patroni_store_put(const Store *store, Node *member, const char *key, const char *value,
                           GError **error);

/* The text that the base64 at `field` stands for. */
char *patroni_store_decode(const json_t *entry, const char *field);
