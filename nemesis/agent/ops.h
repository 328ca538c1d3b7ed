/* The operations that several faults need in a node's agent. */
#pragma once

#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"
#include "site/agent.h"

extern const AgentOp firewall_ops[], datagram_ops[], signal_ops[], trigger_ops[];

/* Stops all of the node's programs for a trigger, and gives the time by which it had; and lets
 * those go on that no fault has frozen since. */
Micros signals_hold_node(void);
void signals_release_node(void);

/* Whether the node is a set of namespaces made for this agent, as on the local site. */
gboolean agent_owns_node(void);

/* Says whether a fault holds any of the node's processes frozen, which then accept nothing. */
void firewall_note_frozen(gboolean frozen);

/* A number among an operation's arguments; 0 if it is absent. */
gint64 arg_int(const json_t *args, const char *key);

/* Adds to a result when the agent acted, for fault_struck_on_node, and returns it. */
json_t *agent_result_struck(json_t *result, Micros began, Micros ended);

/* Answers a request by work that may block, from a thread. */
typedef gboolean (*BlockingWork)(const json_t *args, GError **error);
void agent_in_thread(Request *request, json_t *args, BlockingWork work);
