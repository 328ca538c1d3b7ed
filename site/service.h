/* The long-running programs of a node, in its agent, which plays their init system. What a fault
 * ended starts again when that fault is over. What ends by itself starts again only if its restart
 * policy says so. Every end is an event, and so is every restart by a policy. */
#pragma once

#include <sys/types.h>

#include "common/json.h"

/* The agent's side of node_start_service, node_expect_end and node_revive. */
gboolean service_start(json_t *args, GError **error);
void service_expect_end(const char *name, gboolean expected);
void services_revive(const char *part);

/* Asks it to end, with SIGTERM. It then stays down. */
void service_terminate(const char *name);

/* Whether the service of this name has a process. */
gboolean service_runs(const char *name);

/* The fault of this number ends the process `pid`, or with 0 every process. */
void services_end_by_fault(pid_t pid, int fault);

/* The node is reset: its services are to end, and none starts until it boots. The boot starts all
 * but those that a fault has ended, also where a fault had frozen only some of the node. */
void services_halt(void);
void services_boot(void);

/* The number of a reset, which no fault has. */
enum { SERVICES_RESET = G_MAXINT };

/* What is in force on the node: the numbers of the `faults`, and the `parts` that may not start.
 * Whatever was waiting for others starts now, in its first order. */
void services_hold(json_t *faults, json_t *parts);

/* From now on `listener` gets each line that a service writes; NULL ends that. */
void services_listen(void (*listener)(const char *line));

/* Whether a service has ended by itself since a heal started it, and is down. */
gboolean services_relapsed(void);
