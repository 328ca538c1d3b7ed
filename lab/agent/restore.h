/* On the archive's node, which has no clients: the ledger's final read, of the restored server. */
#pragma once

#include "site/agent.h"

/* Takes a `conninfo`, and is answered with an InstanceState. Its timeline is the last replayed. */
#define OP_READ_RESTORED "read_restored"

extern const AgentOp restore_agent_ops[];
