/* The whole runner on a site and a stack that only exist in a script, on simulated time. The nodes
 * are n1, n2, n3 and control. The one fault is `pause`, which by itself does nothing. */
#pragma once

#include "history/run_info.h"
#include "lab/agent/messages.h"
#include "tests/support/testing.h"

enum { SCRIPTED_NODES = 3, NO_PRIMARY = -1 };

/* The stack's timers, in seconds. */
enum { SCRIPTED_HORIZON = 8, SCRIPTED_SETTLE = 5, SCRIPTED_RECOVERY = 20 };

typedef struct {
    enum { INSTANCE_UP, INSTANCE_REFUSES, INSTANCE_SILENT } instance;
    enum { AGENT_UP, AGENT_FROZEN, AGENT_DEAD } agent;
    const char *server; /* what the instance calls itself */
    int rows;
    int sources_cut; /* how many of the store's two members it cannot reach, the first first */
    gboolean also_primary;
} ScriptedNode;

/* At each moment it begins healthy, with n1 as the primary, and the script changes it. */
typedef struct {
    ScriptedNode nodes[SCRIPTED_NODES];
    int primary; /* the one that the stack names, and that acks */
    gint64 timeline;
    TryResult fresh;    /* of writes on new connections */
    int failing_in_ten; /* so many of those fail all the same */
    gboolean open_fail; /* writes on open connections do */
    gboolean store_hangs;
    gboolean stack_unconverged, stack_times_out;
    double runner_stalls; /* for so many seconds, once */
    gboolean ctrl_c;
    const char *sql_error; /* the answer to every statement */
} World;

/* The times are in seconds since the first fault and since the last heal, or -1 before those. */
typedef void (*Script)(World *world, double since_fault, double since_heal);

/* Lasts until the end of the test case. */
typedef struct {
    ExitStatus status;
    const char *dir;
    RunInfo info;
    GArray *events; /* Event */
    Micros fault, heal;
} Played;

#define SCRIPTED_PASSWORD "hunter2"

/* `steps` is a YAML list. */
Played scripted_run(const char *steps, Script script);

/* The n-th event of this kind, from 0, or NULL. */
const Event *played_event(const Played *played, EventKind kind, int n);
