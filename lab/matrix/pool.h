/* Runs labs side by side, so that crowding never changes a verdict: one boots at a time, the next
 * starts only when the machine has room, and a run that stalled is repeated. */
#pragma once

#include "common/clock.h"
#include "common/json.h"

typedef struct {
    json_t *cell; /* see cell.h; the pool takes this reference */
    guint32 seed;
    gpointer tag;
} PoolJob;

/* What users may choose. */
typedef struct {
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

    /* The next job, or FALSE if there is none for now. */
    gboolean (*next)(PoolJob *job, gpointer data);

    /* Each job's report, with `exit`, `seed`, `attempts` and the mean `load` added. FALSE ends the
     * pool's work, as a failure if the error is set. */
    gboolean (*done)(const PoolJob *job, json_t *report, gpointer data, GError **error);

    /* The start of the live line, for g_free. */
    char *(*status)(gpointer data);
    gpointer data;
} PoolSpec;

/* Returns once no lab runs and there is no next job. After Ctrl-C it stops its labs, and fails. */
gboolean pool_run(const PoolSpec *spec, GError **error);

/* A stalled machine can make a healthy stack miss its timers. This makes the report of such a run
 * inconclusive even if it shows a violation, and returns whether it did. */
gboolean pool_set_aside_if_stalled(json_t *report);
