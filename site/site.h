/* Where nodes live. A site makes the nodes that a stack asks for and gives each an agent. */
#pragma once

#include "site/node.h"

/* A setting from outside the cluster's configuration: --NAME on `run`, or $PGLAB_NAME. */
typedef struct {
    const char *name, *value_name, *help;
} Option;

/* `pglab doctor` sets this among the options: nothing may then be installed. */
#define OPTION_DRY_RUN "dry-run"

typedef struct Site Site;

typedef struct {
    const char *name;
    const Option *options; /* ended by a row with no name; may be NULL */

    /* The lab starts every program itself, in a sandbox of its own. So it can move their clock,
     * preload libraries into them, stop them at a trigger, and add programs beside them. */
    gboolean own_programs;
    gboolean side_by_side;   /* several labs can run at once, and `check` is cheap */
    gboolean data_in_memory; /* the nodes' disks take this machine's memory */

    /* Refuses, changing nothing, what this machine or user cannot do. */
    gboolean (*check)(Site *site, GError **error);

    /* Fills in and attaches every node. It may add nodes that host nothing. */
    gboolean (*start)(Site *site, GError **error);

    /* Also called after a failed start, or none. */
    void (*stop)(Site *site);

    /* Optional: for sites where signals to a node's processes cannot freeze or kill all of it. */
    gboolean (*freeze)(Site *site, Node *node, gboolean frozen, GError **error);
    gboolean (*power)(Site *site, Node *node, gboolean on, GError **error);

    /* Optional: for a site that runs the control store itself, and would start it again at once.
     * Once it is no longer held, this waits until it answers. */
    gboolean (*hold_store)(Site *site, gboolean held, GError **error);

    /* Optional: how a person gets a shell on a node, for --keep. The nodes of a site that has this
     * end with the runner. */
    char *(*shell_hint)(Site *site, const Node *node);
} SiteKind;

struct Site {
    const SiteKind *kind;
    GPtrArray *nodes;
    GPtrArray *exposed; /* this machine's folders that programs on the nodes must be able to read */
    gboolean sealed;    /* they see nothing else of its files but the system's own */
    json_t *options;    /* every Option that was given, by name */
    NodeSink sink;
    gpointer sink_data;
    gpointer state; /* the kind's own */
};

extern const SiteKind site_local;

Site *site_new(const SiteKind *kind, json_t *options);
void site_free(Site *site);

Node *site_add_node(Site *site, const char *name, gboolean database, gboolean control);

/* Adds the database nodes n1, n2, ... */
void site_add_databases(Site *site, int count);

/* By its name, or else its alias. */
Node *site_node(const Site *site, const char *name);

/* All names and aliases; and the zones, in the order of their first nodes. For g_strfreev. */
char **site_node_names(const Site *site);
char **site_zones(const Site *site);

/* The nodes that host an instance, or the control store, in order. The nodes are borrowed. */
GPtrArray *site_databases(const Site *site);
GPtrArray *site_controls(const Site *site);

void site_expose(Site *site, const char *folder);
