/* A node's processes, as /proc shows them. */
#pragma once

#include "common/json.h"
#include "common/procfs.h"

typedef struct {
    pid_t pid, parent;
    guint64 born; /* with the pid, it tells a process from a later one */
    char state;
    guint kinds;
} Process;

/* The Processes of `args`' kinds, given its agent and store patterns, but for this agent and the
 * node's init. */
GArray *procfs_find(const json_t *args);

/* Updates its state; FALSE if it has ended. */
gboolean procfs_refresh(Process *process);
