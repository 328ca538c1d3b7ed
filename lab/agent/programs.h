/* Client programs on a node. Each is started again when it ends, as a service would be, and no
 * fault on the node's processes hits it. */
#pragma once

#include "site/agent.h"
#include "workload/program.h"

/* Starts a load. Takes a ProgramsOrder. */
#define OP_PROGRAMS_START "programs_start"
typedef struct {
    const char *name;
    json_t *commands; /* an argv for each program */
    const char *const *env;
    const char *directory;
    Speech speech;
} ProgramsOrder;
extern const Field programs_order_fields[];

/* Is answered with the ProgramsStatus of the load that was started last. */
#define OP_PROGRAMS_STATUS "programs_status"
typedef struct {
    gboolean worked, failed; /* something succeeded; a program ended with a failure */
    const char *error;       /* the last, or NULL */
} ProgramsStatus;
extern const Field programs_status_fields[];

/* Ends every load. */
#define OP_PROGRAMS_STOP "programs_stop"

extern const AgentOp program_agent_ops[];
