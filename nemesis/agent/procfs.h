/* A node's processes, as /proc shows them. */
#pragma once

#include <sys/types.h>

#include "common/json.h"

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

/* One of a process's files; NULL if it has ended. `length` may be NULL. */
char *procfs_read(pid_t pid, const char *name, gsize *length);
