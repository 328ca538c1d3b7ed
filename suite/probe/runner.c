#include "suite/probe/runner.h"

#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "suite/left_out.h"
#include "suite/pool.h"
#include "suite/probe/screen.h"
#include "suite/probe/settings.h"
#include "suite/probe/trial.h"

#define DEFAULT_TIMEOUT SECONDS(30)

typedef struct {
    const Probe *probe;
    Trial *trial;
} Slot;

typedef struct {
    const SuiteRun *run;
    Placeholders values;
    Target *reader, *writer; /* their sessions are marked as this run's */
    Micros timeout;
    GPtrArray *untidy;    /* probes whose teardown has yet to run */
    GHashTable *confined; /* probes that may not see the schema public */
    gboolean pooled;      /* the target keeps no session state */
    guint done, total;
} Runner;

static Trial *start(const Runner *runner, const Probe *probe, gboolean teardown_only) {
    return trial_start(&(TrialSpec){.probe = probe,
                                    .target = probe->alter ? runner->writer : runner->reader,
                                    .values = &runner->values,
                                    .footprint = runner->run->footprint,
                                    .timeout = runner->timeout,
                                    .hide_public = g_hash_table_contains(runner->confined, probe),
                                    .pooled = runner->pooled,
                                    .teardown_only = teardown_only});
}

static void skip(const Runner *runner, const Probe *probe, const char *reason) {
    TestResult result = trial_describe(probe);
    result.status = TEST_SKIPPED;
    result.reason = reason;
    results_add(runner->run->results, &result);
}

static gboolean install(Runner *runner, Pq *pq, const Probe *probe, GError **error) {
    g_autofree char *schema =
        server_value(pq, "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = $1",
                     STRV(probe->extension));
    if (g_strcmp0(schema, "public") == 0 && g_hash_table_contains(runner->confined, probe))
        return error_set(error, ERROR_FAILED,
                         "it is in public, beside an object that the probe might change");
    if (schema)
        return TRUE;
    if (!server_run(pq, "SET LOCAL search_path TO %s; CREATE EXTENSION %s",
                    STRV(runner->values.runid, probe->extension), error))
        return FALSE;
    g_autofree char *made = g_strdup_printf("CREATE EXTENSION \"%s\"", probe->extension);
    footprint_made(runner->run->footprint, made);
    return TRUE;
}

static gboolean has_replayed(gpointer data, GError **why_not) {
    const Runner *runner = data;
    g_autoptr(Pq) pq = target_open(runner->reader, why_not);
    return pq && server_run(pq, "SELECT FROM %s.pglab_ready", STRV(runner->values.runid), why_not);
}

/* Makes the schema afresh, and takes the probes whose extension cannot be had off the queue. */
static gboolean provision(Runner *runner, GQueue *queue, GError **error) {
    const char *schema = runner->values.runid;
    g_autoptr(Pq) pq = target_open(runner->writer, error);
    if (!pq || (!runner->run->server->read_only &&
                !server_run(pq, "DROP SCHEMA IF EXISTS %s CASCADE; CREATE SCHEMA %s",
                            STRV(schema, schema), error)))
        return error_context(error, "making the probes' schema");
    for (guint count = queue->length; count > 0; count--) {
        Probe *probe = g_queue_pop_head(queue);
        g_autoptr(GError) cause = NULL;
        if (!probe->extension || install(runner, pq, probe, &cause)) {
            g_queue_push_tail(queue, probe);
        } else if (pq_idle(pq)) {
            error_context(&cause, "the extension %s cannot be had", probe->extension);
            skip(runner, probe, cause->message);
        } else {
            g_propagate_error(error, g_steal_pointer(&cause));
            return error_context(error, "CREATE EXTENSION %s", probe->extension);
        }
    }
    return !runner->run->options->primary ||
           (server_run(pq, "CREATE VIEW %s.pglab_ready AS SELECT", STRV(schema), error) &&
            loop_until("the target to replay its primary's writes", has_replayed, runner,
                       MILLIS(50), SERVER_TIMEOUT, error));
}

static gboolean has_ended(gpointer trial, GError **why_not G_GNUC_UNUSED) {
    return trial_ended(trial);
}

static gboolean tidy(Runner *runner, GError **error) {
    if (runner->untidy->len && (!target_wait(runner->reader, SERVER_TIMEOUT, error) ||
                                !target_wait(runner->writer, SERVER_TIMEOUT, error)))
        return error_context(error, "the server did not come back after %s",
                             ((Probe *)runner->untidy->pdata[0])->id);
    while (runner->untidy->len) {
        g_autoptr(Trial) trial = start(runner, runner->untidy->pdata[0], TRUE);
        if (!loop_until("a teardown", has_ended, trial, MILLIS(2), 3 * runner->timeout, error))
            return FALSE;
        g_ptr_array_remove_index(runner->untidy, 0);
    }
    return TRUE;
}

static void report(Runner *runner, const Trial *trial) {
    TestResult result = trial_result(trial);
    results_add(runner->run->results, &result);
    progress_live("probes: %u of %u", ++runner->done, runner->total);
}

static void free_slots(GArray *slots) {
    for (guint i = 0; i < slots->len; i++)
        trial_free(g_array_index(slots, Slot, i).trial);
    g_array_unref(slots);
}

static guint reap(Runner *runner, GArray *slots) {
    guint running = 0;
    for (guint i = slots->len; i-- > 0;) {
        Slot slot = g_array_index(slots, Slot, i);
        running += !trial_ended(slot.trial);
        if (trial_ended(slot.trial) && !trial_broke(slot.trial)) {
            report(runner, slot.trial);
            trial_free(slot.trial);
            g_array_remove_index(slots, i);
        }
    }
    return running;
}

/* Runs the queue until it is empty or a probe breaks. Probes that broke side by side are not judged
 * but go to `alone`, since one of them may have brought down the others. */
static gboolean run_batch(Runner *runner, GQueue *queue, guint width, GQueue *alone,
                          GError **error) {
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    gboolean ok = TRUE;
    while (ok) {
        guint running = reap(runner, slots);
        for (; running == slots->len && running < width && queue->length; running++) {
            const Probe *probe = g_queue_pop_head(queue);
            g_array_append_vals(slots, &(Slot){probe, start(runner, probe, FALSE)}, 1);
        }
        if (!running)
            break;
        ok = loop_sleep(MILLIS(1), error);
    }
    for (guint i = 0; i < slots->len; i++) {
        Slot slot = g_array_index(slots, Slot, i);
        g_ptr_array_add(runner->untidy, (gpointer)slot.probe);
        if (ok && slots->len == 1)
            report(runner, slot.trial);
        else
            g_queue_push_tail(alone, (gpointer)slot.probe);
    }
    free_slots(slots);
    return ok;
}

static gboolean run_queue(Runner *runner, GQueue *queue, guint width, GQueue *alone,
                          GError **error) {
    while (queue->length)
        if (!provision(runner, queue, error) || !run_batch(runner, queue, width, alone, error) ||
            !tidy(runner, error))
            return FALSE;
    return TRUE;
}

/* The footprint finds it too, but only on a server with PostgreSQL's catalogs. */
static void drop_schema(const Runner *runner) {
    g_autoptr(Pq) pq = runner->run->server->read_only ? NULL : target_open(runner->writer, NULL);
    if (pq)
        server_run(pq, "DROP SCHEMA IF EXISTS %s CASCADE", STRV(runner->values.runid), NULL);
}

static gboolean admit(Runner *runner, const Probe *probe) {
    const SuiteRun *run = runner->run;
    if (!probe_supports(probe, run->major)) {
        g_autofree char *other_major = g_strdup_printf("it is not for PostgreSQL %d", run->major);
        skip(runner, probe, other_major);
        return FALSE;
    }
    if (probe->alter && run->server->read_only) {
        skip(runner, probe, "it writes, and the target is read-only");
        return FALSE;
    }
    gboolean hide_public = FALSE;
    g_autofree char *harm = screen_probe(run, probe, &runner->values, runner->pooled, &hide_public);
    if (harm)
        left_out_add(run->results, trial_describe(probe), harm);
    if (hide_public)
        g_hash_table_add(runner->confined, (gpointer)probe);
    return !harm;
}

/* Returns the probes that will run. */
static GPtrArray *sort_out(Runner *runner, const GPtrArray *probes, GQueue *together,
                           GQueue *alone) {
    GPtrArray *admitted = g_ptr_array_new();
    for (guint i = 0; i < probes->len; i++) {
        Probe *probe = probes->pdata[i];
        if (!admit(runner, probe))
            continue;
        g_ptr_array_add(admitted, probe);
        g_queue_push_tail(probe->serial ? alone : together, probe);
    }
    runner->total = admitted->len;
    return admitted;
}

static guint choose_width(const Runner *runner, const Server *target) {
    const SuiteRun *run = runner->run;
    int room = MIN(target->free_connections, run->server->free_connections) * 2 / 3;
    int width = CLAMP(room, 1, run->options->parallel ? run->options->parallel : PROBES_PARALLEL);
    return runner->pooled ? 1 : width;
}

/* A probe's own DISCARD may have gone to another of the pooler's connections than its SET. */
static void reset_pools(const Runner *runner) {
    pool_reset(runner->run->target);
    if (runner->run->options->primary)
        pool_reset(runner->run->writer);
}

gboolean probes_run(const SuiteRun *run, const Server *target, const GPtrArray *probes,
                    GError **error) {
    const char *id = footprint_id(run->footprint);
    g_autoptr(Target) reader = target_with(run->target, "application_name", id);
    g_autoptr(Target) writer = target_with(run->writer, "application_name", id);
    g_autoptr(GPtrArray) untidy = g_ptr_array_new();
    g_autoptr(GHashTable) confined = g_hash_table_new(NULL, NULL);
    Runner runner = {.run = run,
                     .values = {id, target->database, target->user},
                     .reader = reader,
                     .writer = writer,
                     .timeout = run->options->timeout ? run->options->timeout : DEFAULT_TIMEOUT,
                     .untidy = untidy,
                     .confined = confined,
                     .pooled = target->session_fault || run->server->session_fault};
    g_autoptr(GQueue) together = g_queue_new();
    g_autoptr(GQueue) alone = g_queue_new();
    g_autoptr(GPtrArray) admitted = sort_out(&runner, probes, together, alone);
    if (!admitted->len)
        return TRUE;

    g_autoptr(Settings) settings = settings_save(run, admitted);
    g_autoptr(GError) cause = NULL;
    if (!settings_preload(settings, &cause) && !loop_interrupted())
        results_not_run(run->results, "the restart", cause->message);
    gboolean ok = loop_sleep(0, error) &&
                  run_queue(&runner, together, choose_width(&runner, target), alone, error) &&
                  run_queue(&runner, alone, 1, alone, error);

    if (loop_interrupted()) {
        loop_clear_interrupt();
        ok = ok && error_set(error, ERROR_INTERRUPTED, "interrupted");
        tidy(&runner, NULL);
    }
    if (runner.pooled)
        reset_pools(&runner);
    drop_schema(&runner);
    g_clear_error(&cause);
    if (!settings_restore(settings, &cause))
        results_not_run(run->results, "undoing ALTER SYSTEM (look at postgresql.auto.conf)",
                        cause->message);
    return ok;
}
