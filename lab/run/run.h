/* One run while it lasts: what the runner's files share. */
#pragma once

#include "common/loop.h"
#include "history/rundir.h"
#include "lab/plan.h"
#include "site/forward.h"

typedef struct Observer Observer;

typedef struct {
    Plan *plan;
    Deployment *deployment;
    GPtrArray *databases;
    RunDir *dir;
    json_t *description; /* run.json */
    json_t *mismatches;
    Timers timers;
    Observer *observer;

    Micros until;    /* when the present wait ends at the latest, or 0 */
    Micros rewound;  /* when a log last spoke of pg_rewind */
    GError *failure; /* found in the background; it ends the next wait */
} Run;

/* boot.c: the site, the stack, and its live settings. */
gboolean run_boot(Run *run, GError **error);

/* clients.c: makes the workloads' tables, starts the clients and the observer, and waits for acks.
 */
gboolean run_start_clients(Run *run, GError **error);
gboolean run_stop_clients(Run *run, GError **error);

/* finish.c: after the last heal, waits for the cluster to be whole and dumps every instance. */
gboolean run_finish(Run *run, GError **error);

/* describe.c: run.json as far as it is known. */
gboolean run_describe(Run *run, GError **error);

/* As loop_until, with the time left on the live line. With no `condition` it waits out `timeout`.
 */
gboolean run_wait(Run *run, LoopCondition condition, gpointer data, Micros timeout, GError **error);

/* A superuser's conninfo, for this machine, to the instance that the stack calls its primary. */
char *run_forward_to_primary(Run *run, Forward **forward, GError **error);
