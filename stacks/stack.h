/* A system under test, as a table of functions. What a stack says of itself is only a claim: the
 * checker believes SQL answers alone. A stack keeps its own default timers. */
#pragma once

#include "common/yaml.h"
#include "history/run_info.h"
#include "site/site.h"

enum { STACK_MAX_INSTANCES = 9 };

typedef struct Stack Stack;

typedef struct {
    const Stack *stack;
    Site *site;
    const char *run_dir; /* set before deploy */

    /* What `plan` interprets. */
    const Yaml *cluster;
    json_t *overrides; /* each --set: dotted key to value */

    /* Filled in by the stack, at the latest in deploy. */
    json_t *versions; /* program to version */
    char *login;      /* conninfo without a host, for clients: no superuser, may create a schema */
    char *admin;      /* the same for the lab's own questions; a superuser where there is one */
    char *service;    /* the stack's own read-write address; NULL if the lab is to route clients */
    gboolean any_node_acks; /* every instance may acknowledge writes: single_acker does not apply */

    /* Optional SQL expressions that say who answered, for servers that lack PostgreSQL's. */
    char *server_sql, *timeline_sql;

    gpointer state; /* the stack's own */
} Deployment;

typedef struct {
    Node *node;
    char address[48]; /* where it accepts SQL, on port 5432; "" if nowhere at present */
    gboolean primary, synchronous;
} Instance;

typedef struct {
    Instance instances[STACK_MAX_INSTANCES];
    int count;
    Node *primary; /* the one that clients are to be sent to, or NULL */

    /* Where this was learnt. A node that cannot connect there keeps its old route. */
    Node *source;
    int source_port;
} Claims;

struct Stack {
    const char *name;
    const char *site; /* a SiteKind's name; a stack has one row for each site that it runs on */
    const char *summary;
    const char *clusters;  /* the shipped folder of its cluster files */
    const Option *options; /* ended by a row with no name; may be NULL */

    /* Regular expressions for the command lines of the HA agent and of the control store. */
    const char *agent_pattern, *store_pattern;

    /* Optional: an HTTP address on each node that answers 200 on the primary alone. */
    int probe_port;
    const char *probe_path;

    /* Checks the cluster file and the overrides, and adds nodes to the site. It changes nothing
     * else and needs nothing installed. */
    gboolean (*plan)(Deployment *deployment, GError **error);

    /* Optional: finds or installs its programs, refuses versions that cannot do what was planned,
     * and exposes their folders. */
    gboolean (*prepare)(Deployment *deployment, GError **error);

    /* Returns once every instance is up and replicating as configured. */
    gboolean (*deploy)(Deployment *deployment, GError **error);

    /* Reads the live settings into `settings`, and fails if they are not the ones asked for. */
    gboolean (*read_settings)(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error);

    /* Asked a few times a second, also during faults and during the stack's other functions: it
     * gives up within two seconds. There is one instance for each database node, in order. */
    gboolean (*claims)(Deployment *deployment, Claims *claims, GError **error);

    /* Optional: whether the stack calls itself whole, else why not. SQL is asked as well. */
    gboolean (*converged)(Deployment *deployment, GError **why_not);

    /* Optional: saves logs and state, without secrets, under stack/ in the run directory. */
    void (*collect)(Deployment *deployment);

    /* Optional: removes what outlives the site, unless `keep`, and frees `state`. It is called
     * whatever failed before it. */
    void (*destroy)(Deployment *deployment, gboolean keep);

    /* Optional abilities. A scenario that needs a missing one is refused before deployment. */
    gboolean (*switchover)(Deployment *deployment, Node *to, GError **error);
    /* Requires `standbys` synchronous standbys from now on; 0 makes replication asynchronous. */
    gboolean (*set_synchronous)(Deployment *deployment, int standbys, GError **error);
    gboolean (*recreate)(Deployment *deployment, Node *node, GError **error);
    gboolean (*delete_pod)(Deployment *deployment, Node *node, GError **error);
    gboolean (*cordon)(Deployment *deployment, Node *node, gboolean cordoned, GError **error);
    /* Moves the operator to `node`, or back to the control plane for NULL. */
    gboolean (*place_operator)(Deployment *deployment, Node *node, GError **error);
};

/* NULL-ended. */
extern const Stack *const stack_table[];

/* `name` is a row's name, or a YAML file that describes a server. With a NULL `site`, the first row
 * of that name. */
const Stack *stack_find(const char *name, const char *site, GError **error);

/* The instance that clients are to be sent to; NULL, with an error, if there is none. */
const Instance *claims_primary(const Claims *claims, GError **error);

/* Frees all that it holds, its site too, and removes nothing that was deployed. */
void deployment_clear(Deployment *deployment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Deployment, deployment_clear)

/* The cluster file as JSON, with the overrides applied. */
json_t *deployment_config(const Deployment *deployment);

/* `base` is the deployment's `login` or `admin`. */
char *deployment_conninfo(const char *base, const char *address);
