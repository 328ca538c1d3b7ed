#include "lab/matrix/pool.h"

#include <math.h>

#include "common/error.h"
#include "common/loop.h"
#include "common/progress.h"
#include "lab/matrix/cell.h"
#include "lab/matrix/child.h"
#include "lab/matrix/load.h"

/* Labs wait on timers of seconds, so a short run queue does them no harm. */
enum { LABS_PER_CORE = 8, RUNNABLE_PER_CORE = 4, TICK_MS = 50 };

typedef struct {
    PoolJob job;
    Child *child;
    int attempts, samples;
    double load_sum;
} Lab;

typedef struct {
    const PoolSpec *spec;
    Micros timeout;
    GPtrArray *running;
    GQueue waiting; /* stalled labs, and one that must have the machine to itself */
    Load load;
    int room; /* shrinks at a stall, and grows back with each run that has none */
    const char *held_by;
    gboolean ending;
} Pool;

PoolLimits pool_limits_default(void) {
    int cores = (int)g_get_num_processors();
    return (PoolLimits){
        .jobs = LABS_PER_CORE * cores, .retries = 2, .max_load = RUNNABLE_PER_CORE * cores};
}

void pool_limits_clear(PoolLimits *limits) {
    g_clear_pointer(&limits->timeout, g_free);
}

void pool_limits_options(PoolLimits *limits, GArray *entries) {
    const GOptionEntry rows[] = {
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &limits->jobs, "Most labs at once (8 a core)", "N"},
        {"max-load", 0, 0, G_OPTION_ARG_DOUBLE, &limits->max_load,
         "Start no further lab while more tasks than this are runnable (4 a core)", "N"},
        {"retries", 0, 0, G_OPTION_ARG_INT, &limits->retries,
         "How often a run is repeated if the machine stalled (2)", "N"},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &limits->timeout,
         "Stop a run that takes longer (2h)", "DURATION"},
    };
    g_array_append_vals(entries, rows, G_N_ELEMENTS(rows));
}

static gboolean read_timeout(const PoolLimits *limits, Micros *timeout, GError **error) {
    return duration_parse(limits->timeout ? limits->timeout : "2h", timeout, error) ||
           error_context(error, "--timeout");
}

gboolean pool_limits_check(const PoolLimits *limits, GError **error) {
    Micros timeout = 0;
    if (limits->jobs < 1 || !(limits->max_load > 0))
        return error_set(error, ERROR_INPUT, "--jobs and --max-load must be above 0");
    if (limits->retries < 0)
        return error_set(error, ERROR_INPUT, "--retries must be 0 or more");
    return read_timeout(limits, &timeout, error);
}

static void lab_free(gpointer data) {
    Lab *lab = data;
    g_clear_pointer(&lab->child, child_free);
    g_free(lab);
}

/* Takes the lab. */
static gboolean finish(Pool *pool, Lab *lab, GError **error) {
    const PoolSpec *spec = pool->spec;
    MatrixRun run = child_result(lab->child, spec->arena);
    run.verdict->seed = lab->job.seed;
    run.attempts = lab->attempts;
    run.load = round(lab->load_sum / MAX(lab->samples, 1) * 10) / 10;
    gboolean stalled = run_stalled(run.verdict);
    pool->room = stalled ? MAX(1, MIN(pool->room, (int)pool->running->len))
                         : MIN(pool->room + 1, spec->limits->jobs);
    lab->job.again = stalled && lab->attempts <= spec->limits->retries;
    gboolean go_on = TRUE;
    if (!lab->job.again || run_violated_during_stall(run.verdict))
        go_on = spec->done(&lab->job, &run, spec->data, error);
    if (!lab->job.again) {
        lab_free(lab);
        return go_on;
    }
    progress_say("The machine stalled during a run, which will be repeated.");
    g_clear_pointer(&lab->child, child_free);
    g_queue_push_tail(&pool->waiting, lab);
    return go_on;
}

static gboolean reap(Pool *pool, GError **error) {
    for (guint i = 0; i < pool->running->len;) {
        Lab *lab = pool->running->pdata[i];
        lab->load_sum += pool->load.runnable;
        lab->samples++;
        if (!child_ended(lab->child))
            i++;
        else if (pool->ending)
            g_ptr_array_remove_index(pool->running, i);
        else if (!finish(pool, g_ptr_array_steal_index(pool->running, i), error))
            return FALSE;
    }
    return TRUE;
}

/* Why no further lab may start, or NULL. One lab always may, so that the work goes on. */
static const char *obstacle(const Pool *pool) {
    if (pool->running->len == 0)
        return NULL;
    for (guint i = 0; i < pool->running->len; i++) {
        const Lab *lab = pool->running->pdata[i];
        if (child_booting(lab->child))
            return ", one booting";
        if (!cell_is_local(lab->job.cell))
            return "";
    }
    if ((int)pool->running->len >= pool->room)
        return "";
    if (pool->load.runnable > pool->spec->limits->max_load)
        return ", the processors are busy";
    return load_memory_suffices() ? NULL : ", memory is short";
}

static gboolean admit(Pool *pool, GError **error) {
    const PoolSpec *spec = pool->spec;
    pool->held_by = obstacle(pool);
    if (pool->held_by)
        return TRUE;
    Lab fresh = {0};
    if (g_queue_is_empty(&pool->waiting) && spec->next(&fresh.job, spec->data))
        g_queue_push_tail(&pool->waiting, g_memdup2(&fresh, sizeof fresh));
    Lab *lab = g_queue_peek_head(&pool->waiting);
    if (!lab || (pool->running->len && !cell_is_local(lab->job.cell)))
        return TRUE;
    RunSpec run = *lab->job.cell->spec;
    run.seed = lab->job.seed;
    run.seeded = TRUE;
    run.results = spec->results;
    *lab = (Lab){.job = lab->job, .attempts = lab->attempts + 1};
    lab->child = child_start(&run, pool->timeout, error);
    if (lab->child)
        g_ptr_array_add(pool->running, g_queue_pop_head(&pool->waiting));
    return lab->child != NULL;
}

static void stop_all(Pool *pool) {
    pool->ending = TRUE;
    for (guint i = 0; i < pool->running->len; i++)
        child_stop(((Lab *)pool->running->pdata[i])->child);
    while (pool->running->len) {
        progress_live("Stopping %u labs", pool->running->len);
        loop_clear_interrupt();
        loop_sleep(MILLIS(TICK_MS), NULL);
        reap(pool, NULL);
    }
}

gboolean pool_run(const PoolSpec *spec, GError **error) {
    g_autoptr(GPtrArray) running = g_ptr_array_new_with_free_func(lab_free);
    Pool pool = {.spec = spec, .running = running, .room = spec->limits->jobs};
    if (!read_timeout(spec->limits, &pool.timeout, error))
        return FALSE;
    loop_catch_interrupts();
    GError *failure = NULL;
    do {
        load_sample(&pool.load);
        if (!reap(&pool, &failure) || !admit(&pool, &failure) || running->len == 0)
            break;
        g_autofree char *status = spec->status(spec->data);
        progress_live("%s; %u running%s; load %.1f", status, running->len,
                      pool.held_by ? pool.held_by : "", pool.load.runnable);
    } while (loop_sleep(MILLIS(TICK_MS), &failure));
    stop_all(&pool);
    g_queue_clear_full(&pool.waiting, lab_free);
    progress_clear();
    if (failure)
        g_propagate_error(error, failure);
    return failure == NULL;
}
