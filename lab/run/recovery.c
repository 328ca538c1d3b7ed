#include "lab/run/recovery.h"

#include "common/debug_trace.h"
#include "common/error.h"
#include "common/starvation.h"
#include "lab/run/observer.h"
#include "lab/run/streak.h"

#define POLL MILLIS(200)

/* An instance that is silent for this long, while its node's agent answers, hangs. */
#define HUNG SECONDS(30)

/* How long past the deadline the lab's own time-outs may start the count again. */
#define OVERTIME SECONDS(60)

/* From when, and how often, a cluster that is still in trouble has the machine looked at. */
#define FIRST_SAMPLE SECONDS(30)
#define BETWEEN_SAMPLES SECONDS(10)

/* What a look at the cluster found. */
typedef enum {
    STEADY,
    NOT_WHOLE,
    NO_WRITES,
    UNSURE, /* a question of the lab's timed out, perhaps because the machine is busy */
} ClusterLook;

typedef struct {
    Run *run;
    Micros quiet;   /* by when the stack has reacted to the last fault, if it ever does */
    WriteLog log;   /* its `since` is the last break */
    gint64 changes; /* of all instances at the last look; -1 if that found a break */
    Micros end;     /* of the present streak, once that has begun */
    gboolean done;
    Starvation starvation;
    Micros next_sample;
} Recovery;

static ClusterLook look_at_instances(const Run *run, GError **why) {
    int primaries = 0;
    const char *silent = NULL;
    for (guint i = 0; i < run->databases->len; i++) {
        const NodeView *view = observer_node(run->observer, i);
        const InstanceState *state = &view->instance.state;
        primaries += state->role == ROLE_PRIMARY;
        if (state->role != ROLE_DOWN)
            continue;
        silent = run_node(run, i)->name;
        if (!view->instance.silent || view->time - state->last_answer > HUNG) {
            error_set(why, ERROR_FAILED, "%s does not answer", silent);
            return NOT_WHOLE;
        }
    }
    if (silent) {
        error_set(why, ERROR_TIMEOUT, "%s does not answer in time", silent);
        return UNSURE;
    }
    if (primaries == 1 || run->deployment->any_node_acks)
        return STEADY;
    if (primaries)
        error_set(why, ERROR_FAILED, "%d instances are primaries", primaries);
    else
        error_set(why, ERROR_FAILED, "there is no primary");
    return NOT_WHOLE;
}

static ClusterLook ask_stack(Run *run, GError **why) {
    const Stack *stack = run->deployment->stack;
    g_autoptr(GError) why_not = NULL;
    if (!stack->converged || stack->converged(run->deployment, &why_not))
        return STEADY;
    if (!why_not)
        error_set(&why_not, ERROR_FAILED, "the stack does not call itself whole");
    ClusterLook finding = g_error_matches(why_not, PGLAB_ERROR, ERROR_TIMEOUT) ? UNSURE : NOT_WHOLE;
    g_propagate_error(why, g_steal_pointer(&why_not));
    return finding;
}

gboolean recovery_is_whole(Run *run, GError **why_not) {
    return look_at_instances(run, why_not) == STEADY && ask_stack(run, why_not) == STEADY;
}

/* What happened between two looks. */
static ClusterLook look_back(Recovery *recovery, GError **why) {
    const Run *run = recovery->run;
    gint64 before = recovery->changes;
    recovery->changes = 0;
    for (guint i = 0; i < run->databases->len; i++) {
        const WatchReport *instance = &observer_node(run->observer, i)->instance;
        recovery->changes += instance->changes;
        if (before >= 0 && instance->timed_out > recovery->log.since) {
            error_set(why, ERROR_TIMEOUT, "%s did not answer in time", run_node(run, i)->name);
            return UNSURE;
        }
    }
    if (before < 0)
        recovery->log.since = clock_now();
    if (before < 0 || before == recovery->changes)
        return STEADY;
    error_set(why, ERROR_FAILED, "an instance went down or changed its role");
    return NOT_WHOLE;
}

/* The stack, whose answer takes time, is asked first, so that all else is as new as can be. */
static ClusterLook look_at_cluster(Recovery *recovery, GError **why) {
    Run *run = recovery->run;
    g_autoptr(GError) stack_says = NULL;
    ClusterLook stack =
        look_at_instances(run, NULL) == STEADY ? ask_stack(run, &stack_says) : STEADY;
    if (observer_lagged(run->observer) > recovery->log.since) {
        error_set(why, ERROR_TIMEOUT, "the lab's agents did not answer in time");
        return UNSURE;
    }
    ClusterLook finding = look_at_instances(run, why);
    if (finding != STEADY)
        return finding;
    if (stack == STEADY)
        return look_back(recovery, why);
    g_propagate_error(why, g_steal_pointer(&stack_says));
    return stack;
}

/* `asked` is when this look began. */
static ClusterLook look_at_writes(Recovery *recovery, Micros asked, GError **why) {
    Run *run = recovery->run;
    Micros acked = observer_acked(run->observer);
    Micros whole_until = asked;
    g_array_append_val(recovery->log.on_open, acked);
    recovery->log.known = clock_now();
    for (guint i = 0; i < run->databases->len; i++) {
        const NodeView *view = observer_node(run->observer, i);
        recovery->log.known = MIN(recovery->log.known, view->time);
        whole_until = MIN(whole_until, view->instance.state.last_answer);
    }
    WriteStreak streak = streak_of_writes(&recovery->log);
    if (streak.broken) {
        error_set(why, ERROR_FAILED, "%s", streak.broken);
        return NO_WRITES;
    }
    if (streak.began) {
        recovery->end = MAX(streak.began + recovery->log.window, recovery->quiet);
        recovery->done = MIN(streak.called, whole_until) >= recovery->end;
    }
    return STEADY;
}

static ClusterLook look(Recovery *recovery, GError **why) {
    Micros asked = clock_now();
    ClusterLook finding = look_at_cluster(recovery, why);
    if (finding == STEADY && recovery->run->fault_began)
        return look_at_writes(recovery, asked, why);
    recovery->done = finding == STEADY;
    return finding;
}

static void start_again(Recovery *recovery) {
    recovery->log.since = clock_now();
    recovery->changes = -1;
    recovery->end = 0;
    g_array_set_size(recovery->log.tries, 0);
    g_array_set_size(recovery->log.on_open, 0);
}

static void show(const Recovery *recovery, ClusterLook finding, const GError *why,
                 Micros deadline) {
    Run *run = recovery->run;
    g_autofree char *what = NULL;
    if (finding == NOT_WHOLE || finding == UNSURE)
        what = g_strconcat("a whole cluster: ", why->message, NULL);
    else if (!recovery->end)
        what = g_strdup("writes on new connections");
    else if (recovery->end == recovery->quiet)
        what = g_strdup("the stack's timers to run out");
    else
        what = g_strdup("the cluster to stay whole");
    run_await(run, what);
    run->until = recovery->end ?: deadline;
}

static gboolean keep_looking(Recovery *recovery, RecoveryWait *wait, GError **error) {
    Run *run = recovery->run;
    Micros running_until = micros_max(clock_now() + run->timers.recovery, recovery->quiet) -
                           heartbeat_stalled(&run->heartbeat);
    for (Micros pause = 0; run_pause(run, pause, error); pause = clock_until_beat(POLL, 0)) {
        g_autoptr(GError) why = NULL;
        ClusterLook finding = look(recovery, &why);
        Micros deadline = running_until + heartbeat_stalled(&run->heartbeat);
        if (recovery->done) {
            *wait = (RecoveryWait){.converged = TRUE};
            return TRUE;
        }
        gboolean late = clock_now() >= deadline + (finding == UNSURE ? OVERTIME : 0);
        if (finding != STEADY && (late || clock_now() >= recovery->next_sample)) {
            starvation_sample(&recovery->starvation);
            recovery->next_sample = clock_now() + BETWEEN_SAMPLES;
        }
        if (finding != STEADY && late) {
            *wait = (RecoveryWait){.whole = finding == UNSURE ? MAYBE_UNKNOWN
                                                              : MAYBE(finding == NO_WRITES),
                                   .why = arena_text(run->arena, why->message),
                                   .processor_percent = starvation_percent(&recovery->starvation)};
            return run_pause(run, 0, error);
        }
        if (finding != STEADY && recovery->end)
            debug_trace("the count starts again: %s", why->message);
        if (finding != STEADY)
            start_again(recovery);
        show(recovery, finding, why, deadline);
    }
    return FALSE;
}

gboolean recovery_wait(Run *run, RecoveryWait *wait, GError **error) {
    g_autoptr(GArray) tries = g_array_new(FALSE, FALSE, sizeof(FreshTry));
    g_autoptr(GArray) on_open = g_array_new(FALSE, FALSE, sizeof(Micros));
    Micros notice = MIN(run_horizon(run), run->timers.notice ?: G_MAXINT64);
    Recovery recovery = {.run = run,
                         .next_sample = clock_now() + FIRST_SAMPLE,
                         .quiet = run->fault_began ? run->fault_began + notice : 0,
                         .log = {.window = MAX(run->timers.settle, SECONDS(1)),
                                 .silence = LONGEST_SILENCE,
                                 .tries = tries,
                                 .on_open = on_open}};
    start_again(&recovery);
    observer_collect_tries(run->observer, tries);
    gboolean ok = keep_looking(&recovery, wait, error);
    observer_collect_tries(run->observer, NULL);
    run_await(run, NULL);
    run->until = 0;
    return ok;
}
