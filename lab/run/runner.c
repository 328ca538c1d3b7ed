#include "lab/run/runner.h"
#include "common/debug_trace.h"

#include "checker/run.h"
#include "common/file.h"
#include "common/progress.h"
#include "common/skip.h"
#include "lab/run/again.h"
#include "lab/run/programs.h"
#include "lab/run/stage.h"
#include "lab/run/steps.h"
#include "report/run.h"

static void run_clear(Run *run) {
    g_clear_pointer(&run->dir, rundir_free);
    g_ptr_array_unref(run->databases);
    arena_free(run->arena);
    g_free(run->waiting_for);
    debug_trace_close();
    g_clear_error(&run->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static Run run_of(Plan *plan) {
    return (Run){.plan = plan,
                 .deployment = &plan->deployment,
                 .databases = site_databases(plan->deployment.site),
                 .arena = arena_new()};
}

/* Everything that can be refused is refused before there is a run directory. */
static gboolean open_run(Run *run, GError **error) {
    const Plan *plan = run->plan;
    Deployment *deployment = run->deployment;
    const Stack *stack = deployment->stack;
    progress_say("%s: %s on the %s site, cluster %s, seed %u", plan->name, stack->name, stack->site,
                 plan->cluster_name, plan->request.seed);
    loop_catch_interrupts();
    if (!deployment->site->kind->check(deployment->site, error) ||
        (stack->prepare && !stack->prepare(deployment, error)) ||
        (plan->route->prepare && !plan->route->prepare(deployment, error)) ||
        !programs_prepare(run->plan, error) || !nemesis_install(plan->nemesis, error))
        return FALSE;
    g_autofree char *name = g_strconcat(plan->name, "-", stack->name, NULL);
    run->dir = rundir_create(plan->request.results ?: "results", name, error);
    return run->dir && run_describe(run, error) &&
           again_keep_files(plan, rundir_path(run->dir), error) &&
           debug_trace_open(rundir_path(run->dir), error);
}

static gboolean experiment(Run *run, GError **error) {
    if (!run_boot(run, error) || !run_start_clients(run, error) || !steps_run(run, error) ||
        !nemesis_heal_all(run->plan->nemesis, error))
        return FALSE;
    run_time_part(run, &run->timing.recovery);
    return run_finish(run, error);
}

/* Leaves the history whole and the nodes unharmed; a second Ctrl-C cuts even this short. */
static void abandon(Run *run, const GError *cause) {
    if (run->loaded)
        progress_say("stopping: %s", cause->message);
    debug_trace("the run is abandoned: %s", cause->message);
    run_record(run, &(Event){.kind = EVENT_HARNESS_ERROR, .text = cause->message});
    loop_clear_interrupt();
    if (run->loaded) {
        nemesis_heal_all(run->plan->nemesis, NULL);
        run_stop_clients(run, NULL);
    }
}

static void keep_until_interrupted(Run *run) {
    Site *site = run->deployment->site;
    progress_say("The lab stays up until Ctrl-C. For a shell on a node:");
    for (guint i = 0; i < site->nodes->len; i++) {
        const Node *node = site->nodes->pdata[i];
        g_autofree char *hint = site->kind->shell_hint(site, node);
        progress_say("  %-8s %s", node->name, hint);
    }
    while (loop_sleep(SECONDS(3600), NULL))
        continue;
    loop_clear_interrupt();
}

static void tear_down(Run *run) {
    Deployment *deployment = run->deployment;
    if (deployment->stack->destroy)
        deployment->stack->destroy(deployment, run->plan->request.keep);
    deployment->state = NULL;
    deployment->site->kind->stop(deployment->site);
}

Verdict *runner_judge(const char *run_dir, gboolean cut_short, GError **error) {
    Verdict *verdict = checker_judge_run(run_dir, error);
    if (!verdict)
        return NULL;
    g_autoptr(GError) unsaved = NULL;
    if (!report_write(verdict, run_dir, &unsaved)) {
        error_context(&unsaved, "the report could not be saved");
        verdict_add_doubt(verdict, DOUBT_CUT_SHORT, unsaved->message);
    }
    /* With its disk full, the run may not even have recorded that it failed. */
    if ((unsaved || cut_short) && verdict->status == STATUS_OK) {
        verdict->status = STATUS_INCONCLUSIVE;
        verdict->expected = MAYBE_NO;
    }
    return verdict;
}

/* No verdict may come from mixed clocks, so nothing is left of such a run. */
static gboolean forget_if_mixed(Run *run, GError **error) {
    g_autofree char *stray = skip_stray();
    if (!stray)
        return FALSE;
    loop_clear_interrupt();
    run_stop_observing(run);
    tear_down(run);
    file_remove_tree(rundir_path(run->dir));
    error_set(error, ERROR_MIXED_CLOCKS, "%s", stray);
    return TRUE;
}

static gboolean is_callers(const GError *error) {
    return g_error_matches(error, PGLAB_ERROR, ERROR_INPUT) ||
           g_error_matches(error, PGLAB_ERROR, ERROR_UNSUPPORTED);
}

Verdict *runner_run(Plan *plan, GError **error) {
    g_auto(Run) run = run_of(plan);
    run_time_part(&run, &run.timing.setup);
    if (!open_run(&run, error))
        return NULL;
    rundir_point_latest(run.dir);
    stage_write(plan->request.progress_fd, &(StageReport){.stage = RUN_STAGE_STARTED,
                                                          .time = run_lab_time(),
                                                          .run_dir = rundir_path(run.dir)});
    run_record(&run, &(Event){.kind = EVENT_SCENARIO_START});
    g_autoptr(GError) failure = NULL;
    skip_allow(TRUE);
    gboolean ended = experiment(&run, &failure);
    if (forget_if_mixed(&run, error))
        return NULL;
    if (!ended)
        abandon(&run, failure);
    run_stop_observing(&run);
    if (run.deployment->stack->collect && run_node(&run, 0)->channel)
        run.deployment->stack->collect(run.deployment);
    skip_allow(FALSE);
    if (!failure && rundir_flush(run.dir, NULL))
        run_record(&run, &(Event){.kind = EVENT_SCENARIO_END});
    run_time_part(&run, NULL);
    run_describe(&run, NULL);

    Verdict *verdict = NULL;
    if (!run.loaded && is_callers(failure))
        g_propagate_error(error, g_steal_pointer(&failure));
    else
        verdict = runner_judge(rundir_path(run.dir), failure != NULL, error);
    if (plan->request.keep && run.loaded && run.deployment->site->kind->shell_hint)
        keep_until_interrupted(&run);
    tear_down(&run);
    return verdict;
}

gboolean runner_with_cluster(const RunSpec *request, RunnerUse use, gpointer data, GError **error) {
    g_autoptr(Plan) plan = plan_create(request, error);
    if (!plan)
        return FALSE;
    g_auto(Run) run = run_of(plan);
    if (!open_run(&run, error))
        return FALSE;
    Forward *forward = NULL;
    g_autofree char *conninfo =
        run_boot(&run, error) ? run_forward_to_primary(&run, &forward, error) : NULL;
    gboolean ok = conninfo && use(conninfo, data, error);
    g_clear_pointer(&forward, forward_free);
    loop_clear_interrupt();
    tear_down(&run);
    return ok;
}
