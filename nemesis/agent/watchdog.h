/* A node's watchdog, and the reset that it causes. */
#pragma once

#include "site/agent.h"

extern const AgentOp watchdog_ops[];

/* A node that is off has no watchdog. */
void watchdog_disarm(void);

/* A machine that is reset tells its peers nothing. So its processes freeze for good at the reset,
 * and are killed only as it boots, which is when their connections are seen to be gone. */
void signals_halt_node(void);
void signals_boot_node(void);
