/* What a kind of fault provides, and what the nemesis offers it. Beside this header, network.h
 * merges a fault's rules with the others', ping.h measures links, victims.h handles processes,
 * operation.h runs SQL and waits for an effect, and quantity.h reads percentages, rates and signed
 * durations. */
#pragma once

#include "common/error.h"
#include "common/text.h"
#include "site/agent.h"
#include "stacks/stack.h"

typedef struct Nemesis Nemesis;
typedef struct Roles Roles;
typedef struct Fault Fault;
typedef struct NetEffect NetEffect;
typedef struct Victims Victims;
typedef struct Firing Firing;

typedef struct {
    const char *name, *summary;
    const char *const *keys; /* its own; the nemesis adds the common ones */
    unsigned traits;         /* FaultTrait: all that the checker knows of it */
    size_t state_size;

    /* The step takes `node`, `order` and `gap`, and makes one fault for each node. */
    gboolean each_node;

    /* `apply` needs nothing of the stack's programs, so a trigger holds them until it is done. */
    gboolean instant;

    /* Reads the step into the fault's state, text and nodes, changing nothing. It runs once with
     * guessed roles, as the check before deployment, and again when the step comes. Bad values go
     * through yaml_error, and what cannot be done here through fault_refuse. */
    gboolean (*plan)(Fault *fault, Roles *roles, GError **error);

    /* Optional, given the guessed plan: finds or installs programs, before there are nodes. A lab
     * that skips time cannot fetch them later. */
    gboolean (*install)(Fault *fault, GError **error);

    /* Optional, given the guessed plan: before deployment, and right after it. */
    gboolean (*prepare)(Fault *fault, GError **error);
    gboolean (*begin)(Fault *fault, GError **error);

    /* The fault is among the active ones during `apply`, and no longer during `heal`, which also
     * follows an `apply` that failed. `heal` leaves what other active faults need. A kind without
     * it is an operation. */
    gboolean (*apply)(Fault *fault, GError **error);
    gboolean (*heal)(Fault *fault, GError **error);

    /* Shows that it took effect or, if not `applied`, that it lifted. Says what it saw in `seen`,
     * or ends in fault_unmeasured. It looks at the effect, not at a command's exit status. */
    gboolean (*probe)(Fault *fault, gboolean applied, GString *seen, GError **error);

    /* Optional: its part in a node's agent, reached through fault_do. It shares its loop with the
     * clients, so blocking work goes through agent_in_thread. On kind a node outlives its agent, so
     * undo every change in agent_at_exit. */
    void (*on_node)(Request *request, json_t *args);
} FaultKind;

struct Fault {
    const FaultKind *kind;
    Nemesis *nemesis;
    Deployment *deployment;
    Yaml *args;
    int number;
    const char *name;  /* the step's `name`, or NULL */
    gboolean recorded; /* its coming is among the events */

    Node *node;       /* with each_node */
    GPtrArray *nodes; /* those that it hits */
    GString *text;    /* "kill the agent on n1" */
    gpointer state;   /* state_size zeroed bytes */

    Victims *victims; /* points into `state`, if it hits processes */

    /* For its events; see FaultEvent. */
    GArray *cuts;
    gboolean whole;
    unsigned traits; /* besides its kind's */
    const char *statement;
    char *refusal, *mismatch;
    json_t *details;
    Micros strike_began, strike_ended; /* see fault_struck */
    gboolean unmeasured;

    /* What other faults must reckon with. */
    NetEffect *net; /* points into `state` */
    guint ended;    /* the ProcessKinds that it has ended on `node` */
    guint frozen;   /* and those that it has frozen */
    gboolean off;   /* the site has switched `node` off */
};

struct Nemesis {
    Deployment *deployment;
    void (*record)(const Event *event, gpointer data);
    gpointer record_data;
    guint32 seed;
    GRand *random;
    GPtrArray *checked;   /* the guessed plans */
    GHashTable *healable; /* their names and kinds */
    GHashTable *endings;  /* and each set of ProcessKinds that one of them ends */
    GPtrArray *active;    /* the oldest first */
    json_t *labels;       /* label to node names, as the steps run */
    json_t *guessed_labels;
    json_t *installed; /* by `install`, under keys of its own */
    GHashTable *done;  /* for nemesis_first_time */
    int faults, pings; /* how many there were */
    Firing *firing;    /* of the trigger that holds programs now, or NULL */
    gboolean allows_misses;
};

void firing_free(Firing *firing);

/* NULL-ended. */
extern const FaultKind *const fault_table[];
const FaultKind *fault_kind_find(const char *name);

Fault *fault_new(Nemesis *nemesis, const FaultKind *kind, const Yaml *args, Node *node);
void fault_free(Fault *fault);

/* Each of these records its events. */
gboolean fault_apply(Fault *fault, GError **error);
gboolean fault_probe(Fault *fault, gboolean applied, GError **error);

/* Heals these active faults in order, going on after a failure, then probes and frees them. */
gboolean faults_heal(GPtrArray *faults, GError **error);

/* In `apply` or `heal`: something happened to the cluster between these times. The event spans all
 * such times; without any, it spans the whole function. */
void fault_struck(Fault *fault, Micros began, Micros ended);

/* The same for an agent's result, if that says when the agent acted. */
void fault_struck_on_node(Fault *fault, const json_t *result);

/* Ends a probe that could measure nothing, and says why. Returns TRUE. */
gboolean fault_unmeasured(Fault *fault, GString *seen, const char *why);

/* Whether another active fault of the same kind is on its node. */
gboolean fault_has_twin(const Fault *fault);

/* Whether it is an operation with `may_fail`: an attempt, whose failure ends nothing. */
gboolean fault_may_fail(const Fault *fault);

/* Has the kind's on_node do `action` on the fault's node. Takes `args`, which may be NULL, and adds
 * the node's `dir`. */
gboolean fault_do(Fault *fault, const char *action, json_t *args, GError **error);

/* The same on all nodes at once, the first time that it is asked for. */
gboolean fault_do_everywhere(Fault *fault, const char *action, GError **error);

/* Fails with ERROR_UNSUPPORTED at the step's line. */
gboolean fault_refuse(const Fault *fault, GError **error, const char *why, ...) G_GNUC_PRINTF(3, 4);

/* Refuses the fault on a site that lacks `own_programs`. */
gboolean fault_needs_local_site(const Fault *fault, const char *because, GError **error);

/* True once for each `key`: for preparations that several steps share. */
gboolean nemesis_first_time(Nemesis *nemesis, const char *key);

/* What the active faults have done to a node. */
typedef struct {
    guint ended, frozen;
    gboolean off;
} NodeHarm;
NodeHarm nemesis_harm_to(const Nemesis *nemesis, const Node *node);

/* How long a node's agent may take over one request. */
#define FAULT_CALL_TIMEOUT SECONDS(30)
