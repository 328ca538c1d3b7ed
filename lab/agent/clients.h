/* The agent's operations that run a node's clients. lab/agent/messages.h has what they take. */
#pragma once

#include "site/agent.h"

extern const AgentOp client_agent_ops[];
