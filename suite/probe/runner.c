#include "suite/probe/runner.h"

#include "common/jobs.h"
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
    gboolean crowded; /* others may have run beside it */
} Slot;

typedef struct {
    const SuiteRun *run;
    Placeholders values;
    Target *reader, *writer; /* their sessions are marked as this run's */
    Micros timeout;
    GPtrArray *untidy;    /* probes whose teardown has yet to run */
    GHashTable *confined; /* probes that may not see the schema public */
    gboolean pooled;      /* the target keeps no session state */
    gboolean no_schema;   /* the run cannot have one of its own */
    GArray *failed;       /* Slot: those to be run again; NULL once that has begun */
    gboolean shaken;      /* the last probe ended in a way that may leave the server broken */
    guint done, total;
} Runner;

typedef struct {
    Runner *runner;
    GQueue *queue;
    guint width;
    GPtrArray *running, *broken; /* Slot */
} Batch;

static Trial *start(const Runner *runner, const Probe *probe, gboolean teardown_only) {
    return trial_start(&(TrialSpec){.probe = probe,
                                    .target = probe->alter ? runner->writer : runner->reader,
                                    .values = &runner->values,
                                    .footprint = runner->run->footprint,
                                    .timeout = runner->timeout,
                                    .hide_public = g_hash_table_contains(runner->confined, probe),
                                    .no_schema = runner->no_schema,
                                    .pooled = runner->pooled,
                                    .teardown_only = teardown_only});
}

static void skip(const Runner *runner, const Probe *probe, const char *reason, const char *kind) {
    TestResult result = trial_describe(probe);
    result.kind = kind;
    results_skip(runner->run->results, result, reason);
}

static gboolean install(Runner *runner, Pq **pq, const Probe *probe, GError **error) {
    g_autofree char *schema =
        server_value(*pq, "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = $1",
                     STRV(probe->extension));
    server_reconnect(pq, runner->writer);
    if (g_strcmp0(schema, "public") == 0 && g_hash_table_contains(runner->confined, probe))
        return error_set(error, ERROR_FAILED,
                         "it is in public, beside an object that the probe might change");
    if (schema)
        return TRUE;
    gboolean installed = runner->no_schema
                             ? server_run(*pq, "CREATE EXTENSION %s", STRV(probe->extension), error)
                             : server_run(*pq, "SET LOCAL search_path TO %s; CREATE EXTENSION %s",
                                          STRV(runner->values.runid, probe->extension), error);
    if (!installed)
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

/* Some servers take CREATE SCHEMA and SET search_path, and still make tables elsewhere. */
static gboolean make_schema(const Runner *runner, Pq **pq) {
    const char *schema = runner->values.runid;
    server_run(*pq, "DROP SCHEMA IF EXISTS %s CASCADE", STRV(schema), NULL);
    server_reconnect(pq, runner->writer);
    g_autofree char *sql =
        g_strdup_printf("SET%s search_path TO %s, public; SELECT current_schema()",
                        runner->pooled ? " LOCAL" : "", schema);
    g_autofree char *current = server_run(*pq, "CREATE SCHEMA %s", STRV(schema), NULL)
                                   ? server_value(*pq, sql, NULL)
                                   : NULL;
    server_reconnect(pq, runner->writer);
    return current && g_ascii_strcasecmp(current, schema) == 0;
}

static void clean(const Runner *runner) {
    g_autoptr(GError) error = NULL;
    if (!runner->run->server->read_only && !footprint_clean(runner->run->footprint, &error) &&
        !loop_interrupted())
        results_not_run(runner->run->results, "the clean-up between probes", error->message);
}

/* Without a schema, a probe's bare names would reach whatever else the database holds. */
static gboolean do_without_schema(Runner *runner, GError **error) {
    const SuiteRun *run = runner->run;
    if (!run->options->disposable &&
        !inventory_check_fresh(footprint_inventory(run->footprint), FALSE, error))
        return error_context(error, "they cannot have a schema of their own, so they need an empty "
                                    "database or --disposable");
    results_note(run->results, "The probes cannot have a schema of their own, so they run in the "
                               "default one.");
    runner->no_schema = TRUE;
    footprint_use_public(run->footprint);
    return TRUE;
}

static gboolean revive(Runner *runner, const char *after, GError **error) {
    const Restarter *restart = &runner->run->restart;
    gboolean restarted = FALSE;
    if (!restart_if_down(restart, runner->writer, after, runner->timeout, &restarted, error))
        return FALSE;
    runner->shaken &= !restarted;
    return !runner->run->options->primary ||
           restart_if_down(restart, runner->reader, after, runner->timeout, NULL, error);
}

/* Gives the probes an empty place to work in, and a connection to it. */
static Pq *make_room(Runner *runner, GError **error) {
    if (runner->run->restart.run && !revive(runner, "an earlier probe", error))
        return NULL;
    if (runner->no_schema)
        clean(runner);
    g_autoptr(Pq) pq = target_open(runner->writer, error);
    if (!pq || runner->run->server->read_only || (make_schema(runner, &pq) && !runner->no_schema))
        return g_steal_pointer(&pq);
    if (!loop_sleep(0, error) || !do_without_schema(runner, error))
        return NULL;
    return target_open(runner->writer, error);
}

/* Takes the probes whose extension cannot be had off the queue. If the connection goes with one, it
 * stops there and returns that probe. */
static const Probe *install_all(Runner *runner, Pq **pq, GQueue *queue) {
    g_autoptr(GList) probes = g_list_copy(queue->head);
    for (const GList *item = probes; item; item = item->next) {
        const Probe *probe = item->data;
        g_autoptr(GError) cause = NULL;
        if (!probe->extension || install(runner, pq, probe, &cause))
            continue;
        if (loop_interrupted())
            return probe;
        error_context(&cause, "the extension %s cannot be had", probe->extension);
        skip(runner, probe, cause->message, "its extension cannot be had");
        g_queue_remove(queue, probe);
        if (!pq_idle(*pq))
            return probe;
    }
    return NULL;
}

static gboolean provision(Runner *runner, GQueue *queue, GError **error) {
    const char *schema = runner->values.runid;
    g_autoptr(Pq) pq = make_room(runner, error);
    if (!pq)
        return FALSE;
    const Probe *fatal = install_all(runner, &pq, queue);
    if (fatal) {
        g_clear_pointer(&pq, pq_close);
        return loop_sleep(0, error) && revive(runner, fatal->id, error) &&
               provision(runner, queue, error);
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
    if (runner->untidy->len && !revive(runner, ((Probe *)runner->untidy->pdata[0])->id, error))
        return FALSE;
    while (runner->untidy->len) {
        g_autoptr(Trial) trial = start(runner, runner->untidy->pdata[0], TRUE);
        if (!loop_until("a teardown", has_ended, trial, MILLIS(2), 3 * runner->timeout, error))
            return FALSE;
        g_ptr_array_remove_index(runner->untidy, 0);
    }
    return TRUE;
}

/* An internal error, a lack of resources, or trouble with the system or the connection. */
static gboolean is_grave(const char *sql_state) {
    return sql_state && g_regex_match_simple("^(XX|5[378]|08|F0)", sql_state, G_REGEX_RAW, 0);
}

/* Takes the slot's trial. A lack of rights or of a setting is no other probe's doing. */
static void report(Runner *runner, Slot slot) {
    TestResult result = trial_result(slot.trial);
    runner->shaken = trial_broke(slot.trial) || is_grave(result.sql_state);
    if (runner->failed && result.status == TEST_FAILED &&
        (slot.crowded || runner->run->restart.run) && g_strcmp0(result.sql_state, "42501") &&
        g_strcmp0(result.sql_state, "55000")) {
        g_array_append_val(runner->failed, slot);
        return;
    }
    results_add(runner->run->results, &result);
    progress_live("probes: %u of %u", ++runner->done, runner->total);
    trial_free(slot.trial);
}

static gpointer start_next(gpointer data, GError **error G_GNUC_UNUSED) {
    const Batch *batch = data;
    if (batch->broken->len || batch->running->len == batch->width || !batch->queue->length)
        return NULL;
    const Probe *probe = g_queue_pop_head(batch->queue);
    Slot slot = {probe, start(batch->runner, probe, FALSE), batch->width > 1};
    return g_memdup2(&slot, sizeof slot);
}

static gboolean slot_has_ended(gpointer slot, gpointer batch G_GNUC_UNUSED) {
    return trial_ended(((Slot *)slot)->trial);
}

static gboolean finish(gpointer job, gpointer data, GError **error G_GNUC_UNUSED) {
    g_autofree Slot *slot = job;
    const Batch *batch = data;
    if (trial_broke(slot->trial))
        g_ptr_array_add(batch->broken, g_steal_pointer(&slot));
    else
        report(batch->runner, *slot);
    return TRUE;
}

/* Runs the queue until it is empty or a probe breaks. Probes that broke side by side are not judged
 * but go to `alone`, since one of them may have brought down the others. */
static gboolean run_batch(Runner *runner, GQueue *queue, guint width, GQueue *alone,
                          GError **error) {
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func(g_free);
    Batch batch = {runner, queue, width, running, slots};
    gboolean ok =
        jobs_run(&(Jobs){start_next, slot_has_ended, finish, .data = &batch}, running, error);
    g_ptr_array_extend(slots, running, NULL, NULL);
    for (guint i = 0; i < slots->len; i++) {
        Slot slot = *(Slot *)slots->pdata[i];
        g_ptr_array_add(runner->untidy, (gpointer)slot.probe);
        if (ok && slots->len == 1) {
            report(runner, slot);
        } else {
            g_queue_push_tail(alone, (gpointer)slot.probe);
            trial_free(slot.trial);
        }
    }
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

/* The Core ones or the Optional ones. */
static gboolean run_class(Runner *runner, const GPtrArray *probes, gboolean core, guint width,
                          GError **error) {
    g_autoptr(GQueue) together = g_queue_new();
    g_autoptr(GQueue) alone = g_queue_new();
    for (guint i = 0; i < probes->len; i++) {
        Probe *probe = probes->pdata[i];
        if (probe->core == core)
            g_queue_push_tail(probe->serial ? alone : together, probe);
    }
    return run_queue(runner, together, width, alone, error) &&
           run_queue(runner, alone, 1, alone, error);
}

static gboolean run_again(Runner *runner, const Probe *probe, GError **error) {
    const SuiteRun *run = runner->run;
    if (runner->shaken && run->restart.run &&
        !restart_now(&run->restart, run->writer, "for the probes that failed", error))
        return FALSE;
    clean(runner);
    runner->shaken = FALSE;
    g_autoptr(GQueue) one = g_queue_new();
    g_queue_push_tail(one, (gpointer)probe);
    return run_queue(runner, one, 1, one, error);
}

/* A probe may fail only because of one beside it, or of an earlier one that left the server broken.
 * So the failures are run again alone, after a restart if there is a way, and last first, which
 * puts such a probe after those that it spoiled. Unless `ok`, they stand as they are. */
static gboolean review_failures(Runner *runner, gboolean ok, GError **error) {
    g_autoptr(GArray) failed = g_steal_pointer(&runner->failed);
    g_autoptr(GPtrArray) spoiled = g_ptr_array_new();
    Results *results = runner->run->results;
    runner->shaken = TRUE;
    for (guint i = failed->len; i-- > 0;) {
        Slot slot = g_array_index(failed, Slot, i);
        guint place = results->tests->len;
        ok = ok && run_again(runner, slot.probe, error);
        if (results->tests->len == place) {
            report(runner, slot);
            continue;
        }
        if (((TestResult *)results->tests->pdata[place])->status == TEST_PASSED)
            g_ptr_array_add(spoiled, (gpointer)slot.probe->id);
        trial_free(slot.trial);
    }
    g_autofree char *names = inventory_name_some(spoiled);
    if (spoiled->len)
        results_note(results,
                     "These failed among the others and passed alone, so the server may go wrong "
                     "beside another session, or after another test: %s.",
                     names);
    return ok;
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
        skip(runner, probe, other_major, NULL);
        return FALSE;
    }
    if (probe->alter && run->server->read_only) {
        skip(runner, probe, "it writes, and the target is read-only", NULL);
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
static GPtrArray *admit_all(Runner *runner, const GPtrArray *probes) {
    GPtrArray *admitted = g_ptr_array_new();
    for (guint i = 0; i < probes->len; i++) {
        TestResult test = trial_describe(probes->pdata[i]);
        results_ask(runner->run->results, &test);
        if (admit(runner, probes->pdata[i]))
            g_ptr_array_add(admitted, probes->pdata[i]);
    }
    runner->total = admitted->len;
    return admitted;
}

static guint choose_width(const Runner *runner, const ServerInfo *target) {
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

gboolean probes_run(const SuiteRun *run, const ServerInfo *target, const GPtrArray *probes,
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
    g_autoptr(GPtrArray) admitted = admit_all(&runner, probes);
    if (!admitted->len)
        return TRUE;

    g_autoptr(Settings) settings = settings_save(run, admitted);
    g_autoptr(GError) cause = NULL;
    if (!settings_preload(settings, &cause) && !loop_interrupted())
        results_not_run(run->results, "the restart", cause->message);
    runner.failed = g_array_new(FALSE, FALSE, sizeof(Slot));
    /* Optional ones try what a server may well lack, and must not spoil the Core ones by it. */
    guint width = choose_width(&runner, target);
    gboolean ok = loop_sleep(0, error) && run_class(&runner, admitted, TRUE, width, error) &&
                  run_class(&runner, admitted, FALSE, width, error);
    ok = review_failures(&runner, ok, error);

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
