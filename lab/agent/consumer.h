/* The agent's operations that run the consumer of the change stream. */
#pragma once

#include "site/agent.h"

/* Takes a ConsumerOrder. */
#define OP_CONSUMER_START "consumer_start"

/* Is answered with {"mark", "error"}. */
#define OP_CONSUMER_STATUS "consumer_status"

/* Takes {"end": a StreamEnd}. */
#define OP_CONSUMER_STOP "consumer_stop"

extern const AgentOp consumer_agent_ops[];
