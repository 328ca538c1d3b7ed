#include "lab/matrix/pool.h"

#include <math.h>

#include "common/error.h"
#include "common/jobs.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/progress.h"
#include "lab/matrix/cell.h"
#include "lab/matrix/child.h"
#include "lab/matrix/load.h"
#include "lab/run/runner.h"

/* In real time labs wait on timers of seconds, so a short run queue does them no harm. */
enum { LABS_PER_CORE = 8, RUNNABLE_PER_CORE = 4, TICK_MS = 50, TIME_PER_SAVING = 100 };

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
    gboolean news, unsaved;
    Micros next_save;
} Pool;

PoolLimits pool_limits_default(void) {
    int cores = process_usable_cores();
    return (PoolLimits){.cores = cores,
                        .boots = runner_boots_at_once(),
                        .jobs = LABS_PER_CORE * cores,
                        .retries = 2,
                        .max_load = RUNNABLE_PER_CORE * cores};
}

void pool_limits_clear(PoolLimits *limits) {
    g_clear_pointer(&limits->timeout, g_free);
}

void pool_limits_options(PoolLimits *limits, GArray *entries) {
    const GOptionEntry rows[] = {
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &limits->jobs,
         "Most labs at once (8 a core; of those that skip time, never over 1 a core)", "N"},
        {"max-load", 0, 0, G_OPTION_ARG_DOUBLE, &limits->max_load,
         "Start no further lab in real time while more tasks than this are runnable (4 a core)",
         "N"},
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

static gboolean has_ended(gpointer lab, gpointer pool G_GNUC_UNUSED) {
    return child_ended(((Lab *)lab)->child);
}

static gboolean finish(gpointer job, gpointer data, GError **error) {
    Lab *lab = job;
    Pool *pool = data;
    const PoolSpec *spec = pool->spec;
    MatrixRun run = child_result(lab->child, spec->arena);
    run.verdict->seed = lab->job.seed;
    run.attempts = lab->attempts;
    run.load = round(lab->load_sum / MAX(lab->samples, 1) * 10) / 10;
    gboolean stalled = run_stalled(run.verdict);
    pool->room = stalled ? MAX(1, MIN(pool->room, (int)pool->running->len))
                         : MIN(pool->room + 1, spec->limits->jobs);
    lab->job.again = stalled && lab->attempts <= spec->limits->retries;
    gboolean go_on = pool->unsaved = TRUE;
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

typedef struct {
    int skipping, real, booting, booting_real;
    gboolean fell_back, remote;
} Crowd;

static Crowd count_crowd(const Pool *pool) {
    Crowd crowd = {0};
    MATRIX_EACH(const Lab, lab, pool->running) {
        gboolean skips = child_skips(lab->child);
        crowd.skipping += skips;
        crowd.real += !skips;
        crowd.booting += child_booting(lab->child);
        crowd.booting_real += !skips && child_booting(lab->child);
        crowd.fell_back |= !skips && run_spec_skips(lab->job.cell->spec);
        crowd.remote |= !cell_is_local(lab->job.cell);
    }
    return crowd;
}

/* Sets `held_by`. A lab may always start in an empty pool, so that the work goes on. Skipping labs
 * keep the load high, so for each of them one more may start in real time whatever it is. */
static PoolRoom find_room(Pool *pool) {
    const PoolLimits *limits = pool->spec->limits;
    Crowd crowd = count_crowd(pool);
    pool->held_by = NULL;
    if (pool->running->len == 0)
        return (PoolRoom){TRUE, TRUE};
    if (crowd.remote || (int)pool->running->len >= pool->room)
        return (PoolRoom){0};
    if (!load_memory_suffices(crowd.booting + 1)) {
        pool->held_by = ", memory is short";
        return (PoolRoom){0};
    }
    if (crowd.booting_real >= limits->boots)
        pool->held_by = ", booting";
    else if (crowd.real > crowd.skipping && pool->load.runnable > limits->max_load)
        pool->held_by = ", the processors are busy";
    /* After one has fallen back to real time, the next may too. */
    return (PoolRoom){.real = !pool->held_by,
                      .skipping =
                          crowd.skipping < limits->cores && !(crowd.fell_back && pool->held_by)};
}

gboolean pool_room_for(PoolRoom room, const RunSpec *spec) {
    return run_spec_skips(spec) ? room.skipping : room.real;
}

/* The lab to start now, which is among the waiting ones; or NULL. */
static Lab *choose(Pool *pool) {
    const PoolSpec *spec = pool->spec;
    PoolRoom room = find_room(pool);
    for (const GList *at = pool->waiting.head; at; at = at->next) {
        Lab *lab = at->data;
        if (!cell_is_local(lab->job.cell))
            return pool->running->len ? NULL : lab;
        if (pool_room_for(room, lab->job.cell->spec))
            return lab;
    }
    Lab fresh = {0};
    if (!(room.real || room.skipping) || !spec->next(&fresh.job, room, spec->data))
        return NULL;
    Lab *lab = g_memdup2(&fresh, sizeof fresh);
    g_queue_push_tail(&pool->waiting, lab);
    return cell_is_local(lab->job.cell) || !pool->running->len ? lab : NULL;
}

static gpointer start(gpointer data, GError **error) {
    Pool *pool = data;
    Lab *lab = choose(pool);
    if (!lab)
        return NULL;
    RunSpec run = *lab->job.cell->spec;
    run.seed = lab->job.seed;
    run.seeded = TRUE;
    run.results = pool->spec->results;
    *lab = (Lab){.job = lab->job, .attempts = lab->attempts + 1};
    lab->child = child_start(&run, pool->timeout, &pool->news, error);
    if (!lab->child)
        return NULL;
    g_queue_remove(&pool->waiting, lab);
    return lab;
}

/* It takes longer with each run, and with thousands would take a core from them. */
static gboolean save(Pool *pool, GError **error) {
    Micros began = clock_now();
    gboolean saved = pool->spec->save(pool->spec->data, error);
    pool->next_save = began + (clock_now() - began) * TIME_PER_SAVING;
    pool->unsaved = FALSE;
    return saved;
}

static void show_status(const Pool *pool) {
    g_autofree char *status = pool->spec->status(pool->running->len, pool->spec->data);
    /* On kind that takes minutes. */
    Crowd crowd = count_crowd(pool);
    progress_live("%s; %u %s%s; load %.1f", status, pool->running->len,
                  crowd.remote && crowd.booting ? "setting up" : "running",
                  pool->held_by ? pool->held_by : "", pool->load.runnable);
}

static gboolean await_news(gpointer data, GError **error) {
    Pool *pool = data;
    if (pool->unsaved && clock_now() >= pool->next_save && !save(pool, error))
        return FALSE;
    show_status(pool);
    pool->news = FALSE;
    loop_wait(&pool->news, MILLIS(TICK_MS), NULL);
    load_sample(&pool->load);
    MATRIX_EACH(Lab, lab, pool->running) {
        lab->load_sum += pool->load.runnable;
        lab->samples++;
    }
    return !loop_interrupted() || error_set(error, ERROR_INTERRUPTED, "interrupted");
}

static void stop_all(const Pool *pool) {
    MATRIX_EACH(const Lab, lab, pool->running)
    child_stop(lab->child);
    while (pool->running->len) {
        progress_live("Stopping %u labs", pool->running->len);
        loop_clear_interrupt();
        loop_sleep(MILLIS(TICK_MS), NULL);
        for (guint i = pool->running->len; i-- > 0;)
            if (has_ended(pool->running->pdata[i], NULL))
                g_ptr_array_remove_index(pool->running, i);
    }
}

gboolean pool_run(const PoolSpec *spec, GError **error) {
    g_autoptr(GPtrArray) running = g_ptr_array_new_with_free_func(lab_free);
    Pool pool = {.spec = spec, .running = running, .room = spec->limits->jobs};
    if (!read_timeout(spec->limits, &pool.timeout, error) || !save(&pool, error))
        return FALSE;
    loop_catch_interrupts();
    GError *failure = NULL;
    load_sample(&pool.load);
    jobs_run(&(Jobs){start, has_ended, finish, await_news, &pool}, running, &failure);
    save(&pool, failure ? NULL : &failure);
    stop_all(&pool);
    g_queue_clear_full(&pool.waiting, lab_free);
    progress_clear();
    if (failure)
        g_propagate_error(error, failure);
    return failure == NULL;
}
