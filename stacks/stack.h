/* A system under test, as a table of functions. What a stack says of itself is only a claim: the
 * checker believes SQL answers alone. A stack keeps its own default timers. */
#pragma once

#include "common/yaml.h"
#include "history/run_info.h"
#include "site/site.h"

enum { STACK_MAX_INSTANCES = 9, STACK_SQL_PORT = 5432, PART_MAX_PORTS = 3 };

typedef struct Stack Stack;
typedef struct Archive Archive;
typedef struct ClaimsQueue ClaimsQueue;

/* One of a stack's programs, as faults and reports must know it. */
typedef struct {
    const char *name;    /* PART_POSTGRES, PART_AGENT or PART_STORE; NULL ends a table */
    const char *pattern; /* a regular expression for its command lines; PostgreSQL needs none */
    int ports[PART_MAX_PORTS + 1]; /* where it listens, ended by 0 */
    const char *log_words;  /* a regular expression for its log lines that are worth showing */
    Restart restart;        /* as in the systemd unit that the program ships */
    gboolean bypasses_libc; /* it reads the time straight from the kernel, as Go programs do */
} Part;

/* The row of a stock server. Its systemd units have no Restart=. */
#define POSTGRES_PART \
    { .name = PART_POSTGRES, .ports = {STACK_SQL_PORT}, .log_words = POSTGRES_LOG_WORDS }
#define POSTGRES_LOG_WORDS                                                           \
    "promot|new timeline|rewind|diverge|shutdown request\\b|ready to accept|PANIC|"  \
    "not properly shut down|terminated by signal|No space left|replication timeout|" \
    "started streaming|synchronous standby|synchronous_standby_names|synchronous replication$"

typedef struct {
    const Stack *stack;
    Site *site;
    const char *run_dir; /* set before deploy */

    /* What `plan` interprets. */
    const Yaml *cluster;
    GPtrArray *more_files; /* Yaml: the cluster's other files, or NULL */
    gboolean users_files;  /* they are not shipped ones */
    json_t *overrides;     /* each --set: dotted key to value */

    /* Filled in by `plan`, where they apply. */
    const Part *parts;   /* if they are not the stack's own; ask deployment_part */
    GArray *differences; /* Difference: how the lab differs from the cluster file; NULL for none */
    json_t *kept_files;  /* the files without secrets, if they are not in the lab's own format */
    Micros zone_delay;   /* of each packet between two zones */
    Archive *archive;    /* see stacks/archive/archive.h */
    const char *never_rolls; /* why, if a rolling update would wait for an administrator */

    /* Filled in by `read_settings`, from the live settings. */
    Remedies remedies;
    GArray *changes;              /* SettingChange: see offer.h */
    const char *never_fails_over; /* why, if its design or its settings rule a failover out */
    GArray *design;               /* DesignRule, or NULL */
    const char *crash_words;      /* see RunInfo */
    Timers later_timers;          /* once a step has changed the settings that they come from */

    /* Filled in by the stack, at the latest in deploy. */
    json_t *versions; /* program to version */
    char *login;      /* conninfo without a host, for clients: no superuser, may create a schema */
    char *admin;      /* the same for the lab's own questions; a superuser where there is one */
    const char *bindir; /* PostgreSQL's programs, if they are on this machine */
    char *service; /* the stack's own read-write address; NULL if the lab is to route clients */
    gboolean any_node_acks; /* every instance may acknowledge writes: single_acker does not apply */

    /* Optional SQL expressions that say who answered, for servers that lack PostgreSQL's. */
    char *server_sql, *timeline_sql;

    gpointer state; /* the stack's own */
    Arena *arena;   /* see deployment_arena */
    ClaimsQueue *asking;
} Deployment;

typedef struct {
    Node *node;
    char address[48]; /* where it accepts SQL; "" if nowhere at present */
    gboolean primary, synchronous;
} Instance;

typedef struct {
    Node *node;
    int port;
} ClaimSource;

typedef struct {
    Instance instances[STACK_MAX_INSTANCES];
    int count;
    Node *primary; /* the one that clients are to be sent to, or NULL */

    /* Each place that would tell a router the same, such as the members of the control store that
     * have a quorum; at least one. A node that can connect to none keeps its old route. */
    ClaimSource sources[STACK_MAX_INSTANCES];
    int source_count;
} Claims;

/* A watch does not show that a source has gone silent. */
#define CLAIMS_SHELF_LIFE SECONDS(1)

/* How the settings of a running cluster are changed. `settings` has the dotted keys of --set. */
typedef struct {
    /* Before deployment. It refuses all that names a command, a file or an address. */
    gboolean (*check)(const char *key, const json_t *value, gboolean of_node, GError **error);

    /* Of one node, or with NULL of the cluster. */
    gboolean (*change)(Deployment *deployment, Node *node, json_t *settings, GError **error);
    gboolean (*is_done)(Deployment *deployment, const Instance *instance, json_t *settings,
                        GError **why_not);
} Reloading;

/* How a running cluster's programs are replaced by other releases. */
typedef struct {
    const char *const *programs;

    /* After `prepare`: finds or installs a release, and exposes it. The result has its "version".
     */
    json_t *(*find)(Deployment *deployment, const char *program, const char *release,
                    GError **error);

    /* Restarts the node on them. `found` has such a result for each program that is to change. */
    gboolean (*apply)(Deployment *deployment, Node *node, const json_t *found, GError **error);
} Upgrading;

/* What is done to a stack whose instances are pods, each with an address of its own. */
typedef struct {
    /* Deletes a node's instance pod with no grace. */
    gboolean (*remove)(Deployment *deployment, Node *node, GError **error);
    /* Asks once for that pod's eviction, which a disruption budget may refuse. */
    gboolean (*evict)(Deployment *deployment, Node *node, GError **error);
    /* Asks for the eviction of all the stack's pods there, and says whether none is left. */
    gboolean (*drain)(Deployment *deployment, Node *node, GError **why_not);
    /* Gives the order to replace every instance's pod in turn. */
    gboolean (*roll)(Deployment *deployment, GError **error);
} PodControl;

struct Stack {
    const char *name;
    const char *site; /* a SiteKind's name; a stack has one row for each site that it runs on */
    const char *summary;
    const char *clusters;  /* the shipped folder of its cluster files */
    const char *api_group; /* of its manifests, each of whose objects is a cluster file; or NULL */
    const Option *options; /* ended by a row with no name; may be NULL */
    gboolean node_files;   /* it takes a file for each node, and the last of a repeated key */
    const char *cached;    /* a regular expression for its folders in the cache, or NULL */

    /* Where its release is named, if anywhere: an option, or else a key of --set. */
    const char *release_option, *release_key;

    const Part *parts;          /* PART_POSTGRES is among them */
    const char *parameters;     /* where --set has PostgreSQL's; NULL if it cannot run `cdc` */
    const char *rewind_pattern; /* for a log line that means a rewind; NULL if it never rewinds */

    /* Optional: an HTTP address on each node that answers 200 on the primary alone. */
    int probe_port;
    const char *probe_path;

    /* Its primary may go on when its lock has expired, and then keeps the label of a Service. */
    gboolean outlives_lock;

    /* Checks the cluster file and the overrides, and adds nodes to the site: one named `control`,
     * even an empty one, unless the control store is on the database nodes. It changes nothing else
     * and needs nothing installed. */
    gboolean (*plan)(Deployment *deployment, GError **error);

    /* Optional: the checks of the cluster file that need its programs, which it may install. It
     * also follows a `plan` that added its nodes and then failed. `prepare` includes it. */
    gboolean (*examine)(Deployment *deployment, GError **error);

    /* Optional: finds or installs its programs, refuses versions that cannot do what was planned,
     * and exposes their folders. */
    gboolean (*prepare)(Deployment *deployment, GError **error);

    /* Returns once every instance is up and replicating as configured. */
    gboolean (*deploy)(Deployment *deployment, GError **error);

    /* Reads the live settings into `settings`, and fails if they are not the ones asked for. From
     * them it works out the timers, and the deployment's `remedies` and `never_fails_over`. */
    gboolean (*read_settings)(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error);

    /* Begins to find out who holds which role, and calls claims_answer within two seconds. It never
     * turns the loop and changes nothing. It is asked ten times a second, also during faults and
     * during the stack's other functions, but never while an answer is due. So it should keep its
     * connections open. Only claims_ask calls it. */
    void (*claims)(Deployment *deployment);

    /* Optional: whether the stack has been watching since its last claims, and seen no change. It
     * is then asked for them only once in CLAIMS_SHELF_LIFE. */
    gboolean (*claims_unchanged)(const Deployment *deployment);

    /* Optional: waits until a key of the control store changes, to a value that matches `wanted`
     * unless that is NULL. Gives the value, which is "" for a key that is gone, and the moment. */
    char *(*await_key)(Deployment *deployment, const char *key, const GRegex *wanted,
                       Micros timeout, Micros *moment, GError **error);

    /* Optional: whether the stack calls itself whole, else why not. It changes nothing. */
    gboolean (*converged)(Deployment *deployment, GError **why_not);

    /* Optional: a node whose instance has left the primary's history, and which the stack will
     * never bring back; or NULL. */
    const Node *(*diverged)(Deployment *deployment);

    /* Optional: saves logs and state, without secrets, under stack/ in the run directory. */
    void (*collect)(Deployment *deployment);

    /* Optional: removes what outlives the site, unless `keep`, and frees `state`. It is called
     * whatever failed before it. */
    void (*destroy)(Deployment *deployment, gboolean keep);

    /* Optional abilities. A scenario that needs a missing one is refused before deployment. */
    gboolean (*switchover)(Deployment *deployment, Node *to, GError **error);
    /* Gives the order, and returns before the stack acts on it. */
    gboolean (*begin_switchover)(Deployment *deployment, Node *to, GError **error);
    /* Where `switchover` only gives the order: waits until the stack has carried it out. */
    gboolean (*await_switchover)(Deployment *deployment, Node *to, GError **error);
    /* Requires `standbys` synchronous standbys from now on; 0 makes replication asynchronous. */
    gboolean (*set_synchronous)(Deployment *deployment, int standbys, GError **error);
    /* Gives the order to restart the node's PostgreSQL; it need not wait for the outcome. */
    gboolean (*restart)(Deployment *deployment, Node *node, GError **error);
    /* Promotes `to` without the primary's help. */
    gboolean (*failover)(Deployment *deployment, Node *to, GError **error);
    /* Returns once the stack has stopped, or again begun, to act by itself. */
    gboolean (*set_paused)(Deployment *deployment, gboolean paused, GError **error);
    const Reloading *reloading;
    const Upgrading *upgrading;
    gboolean (*recreate)(Deployment *deployment, Node *node, GError **error);
    gboolean (*delete_pod)(Deployment *deployment, Node *node, GError **error);
    gboolean (*cordon)(Deployment *deployment, Node *node, gboolean cordoned, GError **error);
    const PodControl *pods;
    /* Moves the operator to `node`, or back to the control plane for NULL. */
    gboolean (*place_operator)(Deployment *deployment, Node *node, GError **error);
};

/* NULL-ended. */
const Stack *const *stack_table(void);

/* `name` is a row's name, or a YAML file that describes a server or an operator. With a NULL
 * `site`, the first row of that name. */
const Stack *stack_find(const char *name, const char *site, GError **error);

/* The name of the stack whose manifests one of these files or folders has, or NULL. */
const char *stack_of_files(const char *const *paths);

/* Gets the claims, which have one instance for each database node, in order; or NULL and an error.
 */
typedef void (*ClaimsDone)(const Claims *claims, const GError *error, gpointer data);

/* Asks the stack. `done` is called once, from the loop, and may ask again. Whoever asks while an
 * answer is due gets the next one, so no answer is older than its question. */
void claims_ask(Deployment *deployment, ClaimsDone done, gpointer data);

/* Takes back the questions that were asked with this `data`. */
void claims_forget(Deployment *deployment, gpointer data);

/* As claims_ask, for straight-line code: it runs the loop while it waits. */
gboolean claims_get(Deployment *deployment, Claims *claims, GError **error);

/* The last claims, if the stack's `claims_unchanged` vouches for them; else NULL. */
const Claims *claims_recent(const Deployment *deployment);

/* What the stack has said so far, for when it cannot say or names nobody. */
typedef struct {
    Claims claims;               /* its last answer */
    Node *primary, *synchronous; /* the last that it named as such, or NULL */
    Micros failed;               /* when it last could not answer; 0 if it has since */
} ClaimsMemory;

/* NULL until it has answered. */
const ClaimsMemory *claims_memory(const Deployment *deployment);

/* As claims_get, but content with those. For who polls: they may lack a change just made. */
gboolean claims_get_recent(Deployment *deployment, Claims *claims, GError **error);

/* As claims_get, for the instance that clients are to be sent to; it is a failure if there is none.
 */
gboolean claims_get_primary(Deployment *deployment, Instance *primary, GError **error);

/* The end of a stack's `claims`: with the claims, or with NULL and an error. */
void claims_answer(Deployment *deployment, const Claims *claims, const GError *error);

/* The instance that clients are to be sent to; NULL, with an error, if there is none. */
const Instance *claims_primary(const Claims *claims, GError **error);

/* The part of this name, or NULL if this deployment has none. */
const Part *deployment_part(const Deployment *deployment, const char *name);

/* The port on which its instances accept SQL. */
int deployment_sql_port(const Deployment *deployment);

/* The `log_words` of all its parts, as one regular expression. */
const char *deployment_log_words(Deployment *deployment);

/* Starts a program as a service of `part`, with that part's restart policy. Call node_expect_end
 * before the stack's own code stops it, or it counts as having ended by itself. */
gboolean deployment_start(const Deployment *deployment, Node *node, const char *name,
                          const char *part, NodeCommand command, GError **error);

/* Adds to `differences`, and copies the texts. They may hold no secret and no command. */
void deployment_differs(Deployment *deployment, Difference difference);

/* Sets `never_fails_over` if there is only one instance. */
void deployment_note_lone_instance(Deployment *deployment);

/* For what lasts as long as the deployment. */
Arena *deployment_arena(Deployment *deployment);

/* Frees all that it holds, its site too, and removes nothing that was deployed. */
void deployment_clear(Deployment *deployment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Deployment, deployment_clear)

/* The cluster file as JSON, with the overrides applied. */
json_t *deployment_config(const Deployment *deployment);

/* `base` is the deployment's `login` or `admin`. */
char *deployment_conninfo(const char *base, const char *address);
