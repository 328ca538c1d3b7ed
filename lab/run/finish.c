/* After the last heal: the wait for recovery, and the final reads. */
#include "common/array.h"
#include "common/debug_trace.h"
#include "common/error.h"
#include "common/progress.h"
#include "lab/run/catch_up.h"
#include "lab/run/change_stream.h"
#include "lab/run/observer.h"
#include "lab/run/recovery.h"
#include "lab/run/restore.h"

/* Standbys get at least this long to replay the last writes, however late the cluster was whole. */
#define LEAST_CATCH_UP SECONDS(30)
#define CATCH_UP_WHEN_BROKEN SECONDS(5)
#define READ_PATIENCE SECONDS(180)

enum { DUMP_TRIES = 3 };

typedef struct {
    Run *run;
    Micros healed;
    RecoveryWait wait;
    CatchUp catch_up;
    Event dumps[STACK_MAX_INSTANCES]; /* EVENT_DUMP or EVENT_DUMP_FAILED */
} Ending;

static Call *begin_read(const Ending *ending, guint i, size_t workload) {
    FinalReadOrder order = {(gint64)workload, ending->catch_up.conninfos[i]};
    return node_begin(run_node(ending->run, i), OP_FINAL_READ,
                      fields_write(final_read_order_fields, &order, json_object()));
}

static char *dump_file(const Node *node) {
    return g_strdup_printf(WORKLOAD_DUMP_FILE, node->name);
}

static Event finish_dump(Run *run, const Node *node, Call *call) {
    g_autoptr(GError) error = NULL;
    const json_t *found = arena_json(run->arena, call_finish(call, READ_PATIENCE, &error));
    Event dump = {.kind = found ? EVENT_DUMP : EVENT_DUMP_FAILED, .node = node->name};
    if (found)
        fields_read(instance_state_fields, &dump.instance, found, run->arena);
    else
        dump.text = arena_text(run->arena, error->message);
    return dump;
}

/* Returns whether all gave as many rows. */
static gboolean dump_all(Ending *ending) {
    Run *run = ending->run;
    Call *calls[STACK_MAX_INSTANCES] = {NULL};
    for (guint i = 0; i < run->databases->len; i++) {
        g_autofree char *file = dump_file(run_node(run, i));
        rundir_restart(run->dir, file);
        calls[i] = begin_read(ending, i, 0);
    }
    gboolean alike = TRUE;
    for (guint i = 0; i < run->databases->len; i++) {
        ending->dumps[i] = finish_dump(run, run_node(run, i), calls[i]);
        alike = alike && ending->dumps[i].kind == EVENT_DUMP &&
                ending->dumps[i].instance.rows == ending->dumps[0].instance.rows;
    }
    return alike;
}

static Micros last_ack_of(const Run *run, guint i) {
    Micros called = 0;
    ARRAY_EACH(const AckingNode, acker, observer_ackers(run->observer)) {
        if (acker->node == run_node(run, i))
            called = MAX(called, acker->called);
    }
    return called;
}

/* Of two primaries, the one on the higher timeline, or else the one that went on acking after the
 * other had stopped. Only where SQL cannot tell them apart does the stack's claim decide. */
static gboolean outranks(const Ending *ending, guint one, guint other) {
    const Run *run = ending->run;
    gint64 ahead = ending->dumps[one].instance.timeline - ending->dumps[other].instance.timeline;
    Micros later = last_ack_of(run, one) - last_ack_of(run, other);
    if (ahead)
        return ahead > 0;
    if (ABS(later) > LONGEST_SILENCE)
        return later > 0;
    return run_node(run, one) == observer_claims(run->observer)->primary;
}

/* -1 if in doubt. */
static int choose_final(const Ending *ending, const char **doubt) {
    const Run *run = ending->run;
    int best = -1;
    gboolean all_answered = TRUE;
    for (guint i = 0; i < run->databases->len; i++) {
        const Event *dump = &ending->dumps[i];
        all_answered &= dump->kind == EVENT_DUMP;
        if (dump->kind == EVENT_DUMP && dump->instance.role == ROLE_PRIMARY &&
            (best < 0 || outranks(ending, i, best)))
            best = (int)i;
    }
    if (best < 0)
        *doubt = "no instance answered as a primary";
    else if (!all_answered &&
             ending->dumps[best].instance.timeline < observer_leader(run->observer).timeline)
        *doubt =
            "the primary that answered is on an old timeline, and another instance gave no rows";
    debug_trace("the final state: %s", *doubt ?: run_node(run, best)->name);
    return *doubt ? -1 : best;
}

static gboolean read_final(Ending *ending, guint final, GError **error) {
    Run *run = ending->run;
    g_autofree char *file = dump_file(run_node(run, final));
    if (!rundir_choose_final(run->dir, file, error))
        return FALSE;
    for (size_t i = 1; i < json_array_size(run->plan->workloads); i++) {
        g_autoptr(json_t) read = call_finish(begin_read(ending, final, i), READ_PATIENCE, error);
        if (!read)
            return FALSE;
    }
    ending->dumps[final].instance.final = TRUE;
    return change_stream_finish(run, run_node(run, final), error);
}

static gboolean record_dumps(Ending *ending, GError **error) {
    Run *run = ending->run;
    const char *doubt = NULL;
    int final = choose_final(ending, &doubt);
    run_stop_observing(run);
    if (final < 0)
        run_record(run, &(Event){.kind = EVENT_FINAL_DUMP_FAILED, .text = doubt});
    else if (!read_final(ending, final, error))
        return FALSE;
    if (!rundir_flush(run->dir, error))
        return FALSE;
    for (guint i = 0; i < run->databases->len; i++)
        run_record(run, &ending->dumps[i]);
    return final < 0 || restore_run(run, run_node(run, final), error);
}

/* A cluster whose instances have not caught up is not whole, however it looked. */
static void note_not_caught_up(Ending *ending, const GError *why) {
    const CatchUp *catch_up = &ending->catch_up;
    RecoveryWait *wait = &ending->wait;
    if (wait->converged || (catch_up->differ && wait->whole == MAYBE_YES))
        *wait = (RecoveryWait){.whole = catch_up->timed_out ? MAYBE_UNKNOWN : MAYBE_NO,
                               .why = arena_text(ending->run->arena, why->message)};
}

static gboolean has_diverged(Run *run) {
    const Stack *stack = run->deployment->stack;
    const Node *node = stack->diverged ? stack->diverged(run->deployment) : NULL;
    if (node)
        progress_say("%s has replayed WAL that the primary lacks, and can never catch up",
                     node->name);
    return node != NULL;
}

/* A write that was under way when its client stopped may land between two dumps. */
static gboolean catch_up_and_dump(Ending *ending, GError **error) {
    Run *run = ending->run;
    Micros patience =
        ending->wait.whole == MAYBE_NO || has_diverged(run)
            ? CATCH_UP_WHEN_BROKEN
            : micros_max(ending->healed + run->timers.recovery - clock_now(), LEAST_CATCH_UP);
    run_await(run, "the standbys to catch up");
    for (int tries = 1;; tries++) {
        g_autoptr(GError) why = NULL;
        gboolean caught_up = run_wait(run, catch_up_done, &ending->catch_up, patience, &why);
        if (!run_pause(run, 0, error))
            return FALSE;
        if (!caught_up)
            note_not_caught_up(ending, why);
        if (dump_all(ending) || !caught_up || tries == DUMP_TRIES)
            return run_pause(run, 0, error);
    }
}

static void record_wait(Ending *ending) {
    Run *run = ending->run;
    RecoveryWait *wait = &ending->wait;
    if (!wait->converged && wait->whole == MAYBE_UNKNOWN) {
        const char *reason = arena_printf(
            run->arena, "the lab could not find out whether the cluster is whole: %s", wait->why);
        run_record(run, &(Event){.kind = EVENT_HARNESS_ERROR, .text = reason});
    }
    wait->waited = clock_now() - ending->healed;
    debug_trace("the wait for recovery ends: %s", wait->why ?: "converged");
    run_record(run, &(Event){.kind = EVENT_RECOVERY_WAIT, .wait = *wait});
}

gboolean run_finish(Run *run, GError **error) {
    Ending ending = {.run = run,
                     .healed = clock_now(),
                     .catch_up = {.run = run, .claims = observer_claims(run->observer)}};
    progress_say(run->fault_began ? "waiting for the cluster to stay whole and take writes"
                                  : "waiting for the cluster to be whole");
    if (!recovery_wait(run, &ending.wait, error) || !run_stop_clients(run, error))
        return FALSE;
    run_record(run, &(Event){.kind = EVENT_COLLECT_START});
    if (!catch_up_and_dump(&ending, error))
        return FALSE;
    record_wait(&ending);
    if (!record_dumps(&ending, error))
        return FALSE;
    for (size_t i = 0; i < json_array_size(run->plan->workloads); i++) {
        const Workload *workload = workload_of(json_array_get(run->plan->workloads, i));
        if (workload->gather && !workload->gather(rundir_path(run->dir), error))
            return FALSE;
    }
    return TRUE;
}
