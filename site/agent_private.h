/* What the agent's own files share. */
#pragma once

#include "site/agent.h"
#include "site/protocol.h"

Tunnels *agent_tunnels(void);
gboolean agent_listen_for_probes(GError **error);
