/* One run while it lasts: what the runner's files share. */
#pragma once

#include "common/heartbeat.h"
#include "common/loop.h"
#include "history/rundir.h"
#include "lab/run/plan.h"
#include "site/forward.h"

typedef struct Observer Observer;
typedef struct ChangeFeed ChangeFeed;

typedef struct {
    Plan *plan;
    Deployment *deployment;
    GPtrArray *databases;
    RunDir *dir;
    Arena *arena;

    /* For run.json. */
    json_t *settings;
    Timers timers;
    Micros phase;
    Timing timing;
    Micros *part; /* of `timing`: where the present time is counted */
    Micros part_began;

    /* While the clients run. */
    Observer *observer;
    ChangeFeed *feed; /* or NULL */
    Heartbeat heartbeat;
    gboolean loaded; /* they were started */

    Micros fault_began; /* the latest fault or operation, or 0 */
    GRegex *rewind;     /* the stack's pattern for one */
    Micros rewound;     /* when a log last matched that */
    GError *failure;    /* found in the background; it ends the next wait */

    /* For the live line. */
    Micros until; /* when the present wait is to end, or 0 */
    char *waiting_for;
} Run;

/* boot.c: the site, the stack, and its live settings. */
gboolean run_boot(Run *run, GError **error);

/* clients.c: makes the workloads' tables, starts the clients and the observer, and waits for acks.
 */
gboolean run_start_clients(Run *run, GError **error);
gboolean run_stop_clients(Run *run, GError **error);
void run_stop_observing(Run *run);

/* finish.c: after the last heal, waits for recovery and reads the final state. */
gboolean run_finish(Run *run, GError **error);

/* describe.c: run.json as far as it is known. */
gboolean run_describe(Run *run, GError **error);

static inline Node *run_node(const Run *run, guint i) {
    return run->databases->pdata[i];
}

void run_record(Run *run, const Event *event);

/* Counts the time from now on into `part`, or with NULL into none. */
void run_time_part(Run *run, Micros *part);

/* How much of the time that is counted so far has passed on the machine's clock. */
Micros run_waited(const Run *run);

/* What this run is, whatever it was asked to be. */
LabTime run_lab_time(void);

/* The stack's horizon, or --hold. */
Micros run_horizon(const Run *run);

/* Sleeps, unless the run has failed in the background. */
gboolean run_pause(Run *run, Micros length, GError **error);

/* As loop_until, with the time left on the live line. Time in which the runner stalled does not
 * count. With no `condition` it waits out `timeout`, stalled or not. */
gboolean run_wait(Run *run, LoopCondition condition, gpointer data, Micros timeout, GError **error);

/* Puts what the run waits for on the live line; NULL takes it off. */
void run_await(Run *run, const char *what);

/* A superuser's conninfo, for this machine, to the instance that the stack calls its primary. */
char *run_forward_to_primary(Run *run, Forward **forward, GError **error);
