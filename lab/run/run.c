#include "lab/run/run.h"

#include "common/debug_trace.h"
#include "common/error.h"
#include "common/pq.h"
#include "common/skip.h"

#define TIMING_STEP MILLIS(10)

void run_record(Run *run, const Event *event) {
    if (event->kind == EVENT_FAULT_APPLY || event->kind == EVENT_OPERATION)
        run->fault_began = MAX(run->fault_began, event->fault.began);
    rundir_record(run->dir, event);
}

void run_time_part(Run *run, Micros *part) {
    /* Rounded before it is subtracted, so that the parts add up. */
    Micros now = clock_now() / TIMING_STEP * TIMING_STEP;
    if (run->part) {
        *run->part += now - run->part_began;
        run->timing.total += now - run->part_began;
    }
    run->part = part;
    run->part_began = now;
}

Micros run_waited(const Run *run) {
    return MAX(run->timing.total - skip_gained() / TIMING_STEP * TIMING_STEP, 0);
}

LabTime run_lab_time(void) {
    return skip_has_keeper() ? LAB_TIME_SKIP : LAB_TIME_REAL;
}

Micros run_horizon(const Run *run) {
    return run->plan->hold >= 0 ? run->plan->hold : run->timers.horizon;
}

static gboolean may_go_on(const Run *run, GError **error) {
    if (run->failure) {
        g_propagate_error(error, g_error_copy(run->failure));
        return FALSE;
    }
    return !loop_interrupted() || error_set(error, ERROR_INTERRUPTED, "interrupted");
}

gboolean run_pause(Run *run, Micros length, GError **error) {
    return may_go_on(run, error) && loop_sleep(length, error) && may_go_on(run, error);
}

static Micros until_next_look(const Run *run) {
    return micros_min(clock_until_beat(CLOCK_BEAT, 0), run->until - clock_now());
}

static gboolean wait_out(Run *run, GError **error) {
    gboolean ok = may_go_on(run, error);
    while (ok && clock_now() < run->until)
        ok = run_pause(run, until_next_look(run), error);
    return ok;
}

static gboolean wait_for(Run *run, LoopCondition condition, gpointer data, GError **error) {
    Micros running_until = run->until - heartbeat_stalled(&run->heartbeat);
    while (may_go_on(run, error)) {
        g_autoptr(GError) why_not = NULL;
        if (condition(data, &why_not))
            return TRUE;
        run->until = running_until + heartbeat_stalled(&run->heartbeat);
        if (clock_now() >= run->until && !loop_interrupted())
            return error_set(error, ERROR_TIMEOUT, "%s",
                             why_not ? why_not->message : "it did not come");
        if (!run_pause(run, until_next_look(run), error))
            break;
    }
    return FALSE;
}

gboolean run_wait(Run *run, LoopCondition condition, gpointer data, Micros timeout,
                  GError **error) {
    run->until = clock_now() + timeout;
    gboolean ok = condition ? wait_for(run, condition, data, error) : wait_out(run, error);
    run->until = 0;
    return ok;
}

void run_await(Run *run, const char *what) {
    if (what && g_strcmp0(what, run->waiting_for) != 0)
        debug_trace("waiting for %s", what);
    g_free(run->waiting_for);
    run->waiting_for = g_strdup(what);
}

char *run_forward_to_primary(Run *run, Forward **forward, GError **error) {
    Instance primary;
    int port = deployment_sql_port(run->deployment);
    if (!claims_get_primary(run->deployment, &primary, error))
        return NULL;
    *forward = forward_new(primary.node, primary.address, port, error);
    if (!*forward)
        return NULL;
    g_autofree char *base = g_strdup_printf("%s port=%d", run->deployment->admin, port);
    return pq_conninfo_with(base, "host", forward_host(*forward));
}
