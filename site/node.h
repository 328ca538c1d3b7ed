/* The runner's handle on one node and its agent. Calls run the main loop while they wait. */
#pragma once

#include <gio/gio.h>

#include "common/clock.h"
#include "common/json.h"

/* Every agent accepts TCP connections on this port. */
enum { NODE_PROBE_PORT = 7654 };

typedef struct AgentChannel AgentChannel;

typedef struct {
    char *name;        /* "n1", "control" */
    gboolean database; /* hosts an instance, and clients */
    gboolean control;  /* hosts the control store, or a member of it */
    char *zone;        /* NULL if it is in none */
    char *alias;       /* its name in the user's files, if that is another; else NULL */

    /* Filled in by the site. */
    char *address;   /* IPv4 */
    char **networks; /* every address and range that is this node's, as CIDRs of both families */
    char *host;      /* the site's own name for it, if it has one */
    char *dir;       /* its disk: a folder that its services may write in */
    AgentChannel *channel;
} Node;

/* Gets what agents append to the run directory. */
typedef void (*NodeSink)(const char *file, const char *line, size_t length, gpointer data);

/* Greets the agent on the process's pipes, and gives it the node's name and the run's clock. */
gboolean node_attach(Node *node, GSubprocess *agent, NodeSink sink, gpointer data, GError **error);

/* Ends the stream, on which the agent lifts its faults and exits, and waits for that. */
void node_detach(Node *node);

/* Asks for an agent's operation. These take `args`, which may be NULL. */
json_t *node_call(Node *node, const char *op, json_t *args, Micros timeout, GError **error);
gboolean node_do(Node *node, const char *op, json_t *args, GError **error);

/* Several at once: begin each, then finish each. A call that nobody waits for is forgotten. */
typedef struct Call Call;
Call *node_begin(Node *node, const char *op, json_t *args);
json_t *call_finish(Call *call, Micros timeout, GError **error);
void call_forget(Call *call);

/* Ends a call without waiting. `done` is called once, from the loop, with a borrowed result, or
 * with NULL and an error: the agent's, or ERROR_TIMEOUT. Until then, call_forget takes it back. */
typedef void (*CallDone)(json_t *result, const GError *error, gpointer data);
void call_then(Call *call, Micros timeout, CallDone done, gpointer data);

/* Finishes and removes every call in `calls`. Fails with the first failure. */
gboolean calls_finish(GPtrArray *calls, Micros timeout, GError **error);

/* What becomes of a service that ends by itself, in the terms of a systemd unit. */
typedef struct {
    enum { RESTART_NO, RESTART_ON_FAILURE, RESTART_ALWAYS } when; /* Restart= */
    Micros delay;       /* RestartSec=; 0 for systemd's 100 ms */
    gboolean unlimited; /* StartLimitBurst=0; otherwise five starts in 10 s are the most */
} Restart;

/* Of `when`, as systemd spells them. */
extern const char *const restart_names[];

typedef struct {
    const char *const *argv;
    const char *const *env; /* "NAME=value", on top of a small fixed environment */
    const char *input;
    gboolean privileged; /* as the node's root; otherwise as the user that runs PostgreSQL */
    Restart restart;     /* of a service */
} NodeCommand;

/* Runs a program to its end; the result is {"out": ...}, and a failure unless it exits 0. */
Call *node_begin_exec(Node *node, const NodeCommand *command, Micros timeout);
char *node_exec(Node *node, const NodeCommand *command, Micros timeout, GError **error);

/* The parts of a node that a fault can name. */
#define PART_AGENT "agent"       /* the HA agent */
#define PART_POSTGRES "postgres" /* the database server */
#define PART_STORE "store"       /* the control store */
#define PART_ROUTER "router"     /* a proxy or pooler in front of the clients */

/* Starts a long-running program as a part of the node. Its output goes to stack/NODE-NAME.log, each
 * line stamped with the run's clock. site/service.h says when it starts again; with a NULL `part`
 * it never does, as befits a server that an HA agent adopts. */
gboolean node_start_service(Node *node, const char *name, const char *part,
                            const NodeCommand *command, GError **error);

/* Says that the lab is about to end a service by other means than a fault, or no longer is. */
gboolean node_expect_end(Node *node, const char *name, gboolean expected, GError **error);

/* Sends a service SIGTERM, and waits for its end. */
gboolean node_stop_service(Node *node, const char *name, Micros timeout, GError **error);

/* Starts the services of `part` that are down, as an administrator would. No heal may use this. */
gboolean node_revive(Node *node, const char *part, GError **error);

/* Writes or appends to a file, making its folders, all owned by the user that runs PostgreSQL. */
gboolean node_write_file(Node *node, const char *path, const char *text, gboolean append,
                         GError **error);

/* Runs statements on a new connection from this node. The last one's rows come back as an array of
 * objects, each value a string or null. */
Call *node_begin_sql(Node *node, const char *conninfo, const char *sql, Micros timeout);
json_t *node_sql(Node *node, const char *conninfo, const char *sql, Micros timeout, GError **error);

/* The same for a question that changes nothing and is asked often: the agent keeps the session. */
Call *node_begin_kept_sql(Node *node, const char *conninfo, const char *sql, Micros timeout);

/* And prepares it, so it must be one statement. Planning a system view costs more than reading it.
 */
Call *node_begin_poll_sql(Node *node, const char *conninfo, const char *sql, Micros timeout);
json_t *node_poll_sql(Node *node, const char *conninfo, const char *sql, Micros timeout,
                      GError **error);

/* An HTTP request from this node, with a JSON `body` (taken) or none. The reply's body is given as
 * JSON if it is that, else as a string. A status of 400 or more is a failure. */
Call *node_begin_http(Node *node, const char *method, const char *url, json_t *body,
                      Micros timeout);
json_t *node_http(Node *node, const char *method, const char *url, json_t *body, Micros timeout,
                  GError **error);

/* A POST whose reply has no end of its own, and is ended after so many lines. */
Call *node_begin_http_stream(Node *node, const char *url, json_t *body, int lines, Micros timeout);

/* Whether a TCP connection from this node is accepted: the result is {"reached": bool}. */
Call *node_begin_reach(Node *node, const char *address, int port, Micros timeout);
