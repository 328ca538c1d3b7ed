/* The operations that several faults need in a node's agent. */
#pragma once

#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"
#include "site/agent.h"

extern const AgentOp firewall_ops[], datagram_ops[], signal_ops[];

/* Whether the node is a set of namespaces made for this agent, as on the local site. */
static inline gboolean agent_owns_node(void) {
    return getpid() == 2 && getppid() == 1;
}

/* A number among an operation's arguments; 0 if it is absent. */
static inline gint64 arg_int(const json_t *args, const char *key) {
    return json_integer_value(json_object_get(args, key));
}

/* Ends a request with `error` (taken) if there is one, else with an empty result. */
static inline void agent_finish(Request *request, GError *error) {
    if (error)
        agent_fail(request, error);
    else
        agent_reply(request, NULL);
}
