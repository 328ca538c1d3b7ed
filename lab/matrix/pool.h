/* Runs labs side by side, so that crowding never changes a verdict. One that skips time needs a
 * core; one in real time starts only when the machine has room; a run that stalled is repeated. */
#pragma once

#include "report/matrix_model.h"

typedef struct {
    Cell *cell; /* with its spec */
    guint32 seed;
    gpointer tag;
    gboolean again; /* for `done`: this run stalled, and another follows */
} PoolJob;

/* Which runs may start now. */
typedef struct {
    gboolean real, skipping;
} PoolRoom;

gboolean pool_room_for(PoolRoom room, const struct RunSpec *spec);

typedef struct {
    int cores, boots; /* the machine's: how many labs skip at once, and boot in real time */

    /* What users may choose. */
    int jobs, retries;
    double max_load;
    char *timeout;
} PoolLimits;

PoolLimits pool_limits_default(void);
void pool_limits_clear(PoolLimits *limits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PoolLimits, pool_limits_clear)

/* Appends the GOptionEntry of each limit. */
void pool_limits_options(PoolLimits *limits, GArray *entries);
gboolean pool_limits_check(const PoolLimits *limits, GError **error);

typedef struct {
    const PoolLimits *limits;
    const char *results; /* where the run directories go */
    Arena *arena;        /* takes the verdicts */

    /* The next job that there is room for, or FALSE if there is none for now. */
    gboolean (*next)(PoolJob *job, PoolRoom room, gpointer data);

    /* Each job's last run; and before it, any that stalled but proved a violation. FALSE ends the
     * pool's work, as a failure if the error is set. */
    gboolean (*done)(const PoolJob *job, const MatrixRun *run, gpointer data, GError **error);

    /* Writes down what is done: at the start, at the end, and in between after runs have ended,
     * as often as takes a small share of the time. */
    gboolean (*save)(gpointer data, GError **error);

    /* The start of the live line, for g_free. */
    char *(*status)(guint running, gpointer data);
    gpointer data;
} PoolSpec;

/* Returns once no lab runs and there is no next job. After Ctrl-C it stops its labs, and fails. */
gboolean pool_run(const PoolSpec *spec, GError **error);
