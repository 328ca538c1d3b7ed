/* A recording of a client's connections, one JSON array a line:
 *
 *   [1, ">", "Query", "SELECT 1"]      connection 1's client sent this message
 *   [1, "<", "ReadyForQuery", "I"]     its server sent this one
 *   [1, "cancel"]                      a CancelRequest with its key
 *   [1, "pause", 250]                  it waited so many milliseconds for another connection
 *
 * Blank lines, and lines that start with '#', are skipped. */
#pragma once

#include "oracle/wire/message.h"

enum { TRACE_MAX_CONNECTIONS = 100000 };

typedef enum { STEP_SEND, STEP_RECEIVE, STEP_CANCEL, STEP_PAUSE } TraceStepKind;

typedef struct {
    TraceStepKind kind;
    int connection;
    json_t *message; /* of a send or a receive */
    int milliseconds;
} TraceStep;

typedef struct {
    char *name;
    GArray *steps;
} Trace;

Trace *trace_parse(const char *name, const char *text, GError **error);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* Without its newline. */
char *trace_line(const TraceStep *step);
