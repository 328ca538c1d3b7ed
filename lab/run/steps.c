#include "lab/run/steps.h"

#include "common/debug_trace.h"
#include "common/error.h"
#include "common/progress.h"
#include "common/text.h"
#include "lab/run/observer.h"
#include "lab/run/recovery.h"
#include "lab/run/script.h"
#include "lab/run/step_check.h"
#include "nemesis/query.h"
#include "nemesis/trigger.h"
#include "suite/step.h"

/* What conditions are measured from: the cluster just before the latest fault. */
typedef struct {
    Run *run;
    int done, total;
    gboolean shifted;
    Micros marked, began;
    AckingNode leader;
    int primary;
    ScriptDraws draws;
    const Yaml *query; /* of the present wait */
} StepProgress;

static gboolean has_taken_over(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const StepProgress *progress = data;
    return observer_taken_over(progress->run->observer, &progress->leader, progress->marked);
}

static gboolean is_demoted(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const StepProgress *progress = data;
    return progress->primary < 0 ||
           observer_node(progress->run->observer, progress->primary)->instance.state.role !=
               ROLE_PRIMARY;
}

static gboolean has_rewound(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const StepProgress *progress = data;
    return progress->run->rewound > progress->marked;
}

static gboolean has_acked(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const StepProgress *progress = data;
    return observer_acked(progress->run->observer) > progress->began;
}

static gboolean has_converged(gpointer data, GError **why_not) {
    return has_acked(data, why_not) && recovery_is_whole(((StepProgress *)data)->run, why_not);
}

static gboolean is_answered(gpointer data, GError **why_not) {
    const StepProgress *progress = data;
    return query_condition_holds(progress->run->plan->nemesis, progress->query, why_not);
}

static const LoopCondition conditions[UNTIL_COUNT] = {[UNTIL_TAKEOVER] = has_taken_over,
                                                      [UNTIL_DEMOTION] = is_demoted,
                                                      [UNTIL_REWIND] = has_rewound,
                                                      [UNTIL_CONVERGED] = has_converged,
                                                      [UNTIL_ACK] = has_acked};

static void announce(StepProgress *progress, const char *name, const Yaml *args) {
    g_autofree char *text = script_step_text(name, args);
    run_record(progress->run, &(Event){.kind = EVENT_STEP, .text = text});
    debug_trace("step %d: %s", progress->done + 1, name);
    progress_say("[%d/%d] %s", ++progress->done, progress->total, text);
    progress->began = clock_now();
}

static gboolean run_wait_step(StepProgress *progress, const Yaml *args, GError **error) {
    Run *run = progress->run;
    ScriptWait wait = script_wait(args, until_names, run_horizon(run), &progress->draws);
    if (wait.drawn)
        progress_say("    %.3f s", IN_SECONDS(wait.length));
    if (wait.condition < 0 && !wait.query)
        return run_wait(run, NULL, NULL, wait.length, error);

    progress->query = wait.query;
    const char *until = wait.query
                            ? arena_printf(run->arena, "the SQL of line %d", wait.query->line)
                            : until_names[wait.condition];
    g_autoptr(GError) why = NULL;
    run_await(run, until);
    gboolean came = run_wait(run, wait.query ? is_answered : conditions[wait.condition], progress,
                             wait.length, &why);
    run_await(run, NULL);
    if (came || !run_pause(run, 0, error))
        return came;
    run_record(
        run, &(Event){.kind = EVENT_WAIT_MISSED, .missed = {until, clock_now() - progress->began}});
    if (!wait.optional)
        return error_set(error, ERROR_TIMEOUT, "%s:%d: waiting for %s: %s", args->file, args->line,
                         until, why->message);
    if (wait.query)
        progress_say("    not in that time: %s; going on", why->message);
    else
        progress_say("    no %s in that time; going on", until);
    return TRUE;
}

/* Upstream's tests make tablespaces in place, with which a standby that is being rewound or
 * restarted cannot finish its recovery. So the suite gives a cluster that can become whole the time
 * to. */
static gboolean await_rejoining(StepProgress *progress, GError **error) {
    Run *run = progress->run;
    if (!run->fault_began || nemesis_has_active(run->plan->nemesis))
        return TRUE;
    run_await(run, "a whole cluster");
    run_wait(run, has_converged, progress, run->timers.recovery, NULL);
    run_await(run, NULL);
    return run_pause(run, 0, error);
}

static gboolean run_suite_step(StepProgress *progress, const Yaml *args, GError **error) {
    Run *run = progress->run;
    if (!await_rejoining(progress, error))
        return FALSE;
    g_autoptr(Forward) forward = NULL;
    g_autofree char *conninfo = run_forward_to_primary(run, &forward, error);
    g_autoptr(json_t) result =
        conninfo ? suite_step_run(args, conninfo, rundir_path(run->dir), error) : NULL;
    if (!result)
        return FALSE;
    SuiteEvent suite = {.passed = json_is_true(json_at(result, "passed")),
                        .summary = json_text_at(result, "summary"),
                        .details = result};
    progress_say("    %s", suite.summary);
    run_record(run, &(Event){.kind = EVENT_SUITE, .suite = suite});
    return TRUE;
}

/* The same fault does different harm at different points of the stack's loop. */
static gboolean shift_phase(StepProgress *progress, GError **error) {
    Run *run = progress->run;
    if (progress->shifted)
        return TRUE;
    progress->shifted = TRUE;
    run->phase = script_phase(run->plan->request.seed, run->timers.loop);
    return run_describe(run, error) && run_wait(run, NULL, NULL, run->phase, error);
}

static void mark(StepProgress *progress) {
    const Observer *observer = progress->run->observer;
    const Claims *claims = observer_claims(observer);
    const Instance *primary = claims_primary(claims, NULL);
    progress->marked = clock_now();
    progress->leader = observer_leader(observer);
    progress->primary = primary ? (int)(primary - claims->instances) : -1;
}

/* A timer that was shortened may still be running at its old length. */
static void follow_timers(Run *run) {
    const Timers *later = &run->deployment->later_timers;
    run->timers.horizon = MAX(run->timers.horizon, later->horizon);
    run->timers.settle = MAX(run->timers.settle, later->settle);
    run->timers.recovery = MAX(run->timers.recovery, later->recovery);
}

static gboolean run_step(const char *name, const Yaml *args, gpointer data, GError **error) {
    StepProgress *progress = data;
    gboolean harms = nemesis_step_harms(name);
    gboolean aims = g_str_equal(name, "when");
    if ((harms || aims) && !shift_phase(progress, error))
        return FALSE;
    if (harms)
        mark(progress);
    announce(progress, name, args);
    Nemesis *nemesis = progress->run->plan->nemesis;
    if (aims)
        return trigger_await(nemesis, args, run_horizon(progress->run), error);
    if (g_str_equal(name, "wait"))
        return trigger_release(nemesis, error) && run_wait_step(progress, args, error);
    if (g_str_equal(name, "suite"))
        return trigger_release(nemesis, error) && run_suite_step(progress, args, error);
    gboolean ok = nemesis_step(nemesis, name, args, error);
    follow_timers(progress->run);
    return ok;
}

gboolean steps_run(Run *run, GError **error) {
    StepProgress progress = {.run = run,
                             .total = script_count(run->plan->steps),
                             .draws = {.seed = run->plan->request.seed}};
    mark(&progress);
    return script_walk(run->plan->steps, run_step, &progress, error);
}
