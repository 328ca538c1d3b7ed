/* After the last heal: the wait for a whole cluster, and the dump of every instance. */
#include "common/error.h"
#include "common/progress.h"
#include "lab/run/observer.h"
#include "lab/run/steps.h"
#include "workload/ledger/ledger.h"

/* Standbys get at least this long to replay the last writes, however late the cluster was whole. */
#define LEAST_CATCH_UP SECONDS(30)
#define CATCH_UP_WHEN_BROKEN SECONDS(5)

enum { DUMP_TRIES = 3 };

typedef struct {
    Run *run;
    Micros healed;
    json_t *dumps; /* of each database node: what op "dump" gave, or `err` */
} Ending;

static Node *node_at(const Run *run, guint i) {
    return run->databases->pdata[i];
}

gboolean run_is_whole(gpointer data, GError **why_not) {
    Run *run = data;
    int primaries = 0;
    for (guint i = 0; i < run->databases->len; i++) {
        if (g_str_equal(observer_role(run->observer, i), "down"))
            return error_set(why_not, ERROR_FAILED, "%s does not answer", node_at(run, i)->name);
        primaries += g_str_equal(observer_role(run->observer, i), "primary");
    }
    if (primaries != 1 && !run->deployment->any_node_acks)
        return error_set(why_not, ERROR_FAILED, "%d instances are primaries", primaries);
    const Stack *stack = run->deployment->stack;
    return !stack->converged || stack->converged(run->deployment, why_not);
}

static gboolean has_recovered(gpointer data, GError **why_not) {
    const Ending *ending = data;
    if (!observer_acked(ending->run->observer, -1, ending->healed))
        return error_set(why_not, ERROR_FAILED, "no write has been acknowledged since the heal");
    return run_is_whole(ending->run, why_not);
}

static gboolean rows_agree(gpointer data, GError **why_not) {
    Run *run = data;
    g_autoptr(json_t) first = NULL;
    for (guint i = 0; i < run->databases->len; i++) {
        g_autofree char *conninfo = observer_conninfo(run, observer_claims(run->observer), i);
        if (!conninfo)
            return error_set(why_not, ERROR_FAILED, "%s has no instance", node_at(run, i)->name);
        g_autoptr(json_t) digest =
            node_sql(node_at(run, i), conninfo, "SELECT count(*), sum(seq) FROM " LEDGER_TABLE,
                     SECONDS(20), why_not);
        if (!digest)
            return FALSE;
        if (first && !json_equal(first, digest))
            return error_set(why_not, ERROR_FAILED, "%s and %s have different rows",
                             node_at(run, 0)->name, node_at(run, i)->name);
        if (!first)
            first = g_steal_pointer(&digest);
    }
    return TRUE;
}

/* A time-out is the stack's doing and goes into *why; any other failure is the run's. */
static gboolean wait_on_stack(Run *run, LoopCondition condition, gpointer data, Micros timeout,
                              GError **why, GError **error) {
    if (run_wait(run, condition, data, timeout, why) || (*why)->code == ERROR_TIMEOUT)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(why));
    return FALSE;
}

static char *dump_file(const Node *node) {
    return g_strdup_printf("final/%s.txt", node->name);
}

/* Returns whether all gave as many rows. */
static gboolean dump_all(Ending *ending) {
    Run *run = ending->run;
    Call *calls[STACK_MAX_INSTANCES] = {NULL};
    for (guint i = 0; i < run->databases->len; i++) {
        g_autofree char *file = dump_file(node_at(run, i));
        rundir_restart(run->dir, file);
        calls[i] = node_begin(node_at(run, i), "dump", NULL);
    }
    gboolean alike = TRUE;
    json_array_clear(ending->dumps);
    for (guint i = 0; i < run->databases->len; i++) {
        g_autoptr(GError) error = NULL;
        json_t *dump = call_finish(calls[i], SECONDS(180), &error);
        json_array_append_new(ending->dumps,
                              dump ? dump : json_pack("{so}", "err", json_text(error->message)));
        alike &=
            json_equal(json_at(dump, "rows"), json_at(json_array_get(ending->dumps, 0), "rows"));
    }
    return alike;
}

/* The primary on the highest timeline; of equals, the one that the stack names. -1 if in doubt. */
static int choose_final(const Ending *ending, GError **error) {
    const Run *run = ending->run;
    int best = -1;
    gint64 highest = -1;
    gboolean all_answered = TRUE;
    for (guint i = 0; i < run->databases->len; i++) {
        const json_t *dump = json_array_get(ending->dumps, i);
        gint64 timeline = json_integer_value(json_at(dump, "timeline"));
        all_answered &= !json_at(dump, "err");
        if (g_strcmp0(json_text_at(dump, "role"), "primary") == 0 &&
            (timeline > highest ||
             (timeline == highest && node_at(run, i) == observer_claims(run->observer)->primary))) {
            best = (int)i;
            highest = timeline;
        }
    }
    if (best < 0)
        error_set(error, ERROR_FAILED, "no instance answered as a primary");
    else if (!all_answered && highest < observer_highest_timeline(run->observer))
        error_set(
            error, ERROR_FAILED,
            "the primary that answered is on an old timeline, and another instance gave no rows");
    else
        return best;
    return -1;
}

static gboolean record_dumps(Ending *ending, GError **error) {
    Run *run = ending->run;
    g_autoptr(GError) doubt = NULL;
    int final = choose_final(ending, &doubt);
    if (final >= 0) {
        g_autofree char *file = dump_file(node_at(run, final));
        if (!rundir_choose_final(run->dir, file, error) ||
            !node_do(node_at(run, final), "final_read", NULL, error))
            return FALSE;
        json_object_set_new(json_array_get(ending->dumps, final), "final", json_true());
    } else {
        rundir_event(run->dir, "final_dump_failed", json_pack("{ss}", "err", doubt->message));
    }
    if (!rundir_flush(run->dir, error))
        return FALSE;
    for (guint i = 0; i < run->databases->len; i++) {
        json_t *dump = json_array_get(ending->dumps, i);
        json_object_set_new(dump, "node", json_string(node_at(run, i)->name));
        rundir_event(run->dir, json_at(dump, "err") ? "dump_failed" : "dump", json_incref(dump));
    }
    return TRUE;
}

gboolean run_finish(Run *run, GError **error) {
    g_autoptr(json_t) dumps = json_array();
    Ending ending = {run, clock_now(), dumps};
    g_autoptr(GError) why = NULL;
    progress_say("waiting for the cluster to be whole");
    if (!wait_on_stack(run, has_recovered, &ending, run->timers.recovery, &why, error) ||
        !run_stop_clients(run, error))
        return FALSE;
    rundir_event(run->dir, "collect_start", NULL);

    /* A write that was under way when its client stopped may land between two dumps. */
    Micros left = why ? CATCH_UP_WHEN_BROKEN
                      : MAX(ending.healed + run->timers.recovery - clock_now(), LEAST_CATCH_UP);
    g_autoptr(GError) differs = NULL;
    for (int tries = 1;; tries++) {
        if (!wait_on_stack(run, rows_agree, run, left, &differs, error))
            return FALSE;
        if (dump_all(&ending) || differs || tries == DUMP_TRIES)
            break;
    }
    if (!why)
        why = g_steal_pointer(&differs);
    if (!run_wait(run, NULL, NULL, 0, error))
        return FALSE;
    rundir_event(run->dir, "recovery_wait",
                 json_pack("{sb so sf}", "converged", !why, "why",
                           json_text(why ? why->message : NULL), "waited_s",
                           IN_SECONDS(clock_now() - ending.healed)));
    return record_dumps(&ending, error);
}
