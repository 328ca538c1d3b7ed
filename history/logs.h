/* The stack's own logs, in a run directory's stack/. */
#pragma once

#include "common/arena.h"
#include "history/run_info.h"
#include "history/timestamp.h"

typedef struct {
    Micros time;
    const char *file; /* its name in stack/, without ".log": "n1-patroni" */
    const char *text; /* without the time and process that the program put before it */
} LogRecord;

typedef struct {
    Micros start, end;
    const char *words; /* a regular expression that the text must match in any case; or NULL */
    guint most;        /* of each file, the first so many */
} LogFilter;

/* An array of LogRecord in order of time, which the arena owns. A log that cannot be read is passed
 * over: it is no evidence. */
GArray *logs_read(const char *run_dir, LogFilter filter, Arena *arena);

gboolean log_is_of(const LogRecord *record, const char *node);

/* The node whose log it is from, or NULL. */
const NodeInfo *log_node(const LogRecord *record, const RunInfo *info);

/* Whether it passes on a line that PostgreSQL wrote before `time`. pg_autoctl repeats the whole log
 * at each start that fails. */
gboolean log_relays_older(const LogRecord *record, Micros time);

/* Whether it is a line of a traceback, or only adds to the message before it. */
gboolean log_is_continuation(const LogRecord *record);

/* What a message has in common with others of its kind: each word that has a digit, such as a node,
 * an address or a position, is "#", and so is a list of them. */
char *log_template(const char *text);
