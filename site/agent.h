/* The node agent: a process on each node that does what the runner asks over its standard input
 * and output, a stream that no fault can cut. Other folders add operations to it. */
#pragma once

#include <sys/types.h>

#include "history/event.h"

typedef struct Request Request;
typedef struct Tunnels Tunnels;

/* `handle` answers once, now or later, and must not block. `args` is borrowed. */
typedef struct {
    const char *name;
    void (*handle)(Request *request, json_t *args);
} AgentOp;

/* Each of these takes its second argument and ends the request. A NULL result is {}. */
void agent_reply(Request *request, json_t *result);
void agent_fail(Request *request, GError *error);
void agent_finish(Request *request, GError *error_if_any);

/* Appends a line, given without its newline, to a file of the run directory: "FOLDER/NAME". */
void agent_append(const char *file, const char *line, size_t length);

/* Appends to events.jsonl, as this node's. */
void agent_record(const Event *event);

/* Runs when the stream ends, for whatever reason, so that faults lift if the runner dies. */
void agent_at_exit(void (*undo)(void));

/* Faults on the node's processes leave its clients alone, and so the programs of such a group. */
void agent_spare_group(pid_t group, gboolean spared);
gboolean agent_spares_group(pid_t group);

const char *agent_node_name(void);

/* The connections that it carries to the runner; see site/protocol.h. */
Tunnels *agent_tunnels(void);

/* Serves until the stream ends. `tables` is NULL-ended; each table ends in a row with no name. */
int agent_serve(const AgentOp *const *tables);

/* What becomes of the session of an `sql` request. */
typedef enum { SESSION_NEW, SESSION_KEPT, SESSION_PREPARED } AgentSession;

/* The site's own operations; site/node.h wraps them for the runner. */
extern const AgentOp agent_process_ops[], agent_io_ops[], agent_probe_ops[];
