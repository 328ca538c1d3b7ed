/* What /proc says of one process, and of the machine. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* One of a process's files; NULL if it has ended. `length` may be NULL. */
char *procfs_read(pid_t pid, const char *name, gsize *length);

typedef enum { STAT_STATE, STAT_PARENT, STAT_TIMES = 11, STAT_BORN = 19 } StatField;

/* Where a field starts in the text of a `stat` file, which may be NULL; NULL if it has none. */
const char *procfs_stat_field(const char *stat, StatField field);

/* The number that follows `label` in a kernel file, or -1. */
double procfs_number(const char *path, const char *label);
