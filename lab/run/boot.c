/* From nothing to a cluster whose live settings are the ones asked for. */
#include <unistd.h>

#include "common/debug_trace.h"
#include "common/error.h"
#include "common/file.h"
#include "common/pq.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/skip.h"
#include "common/text.h"
#include "lab/run/run.h"
#include "lab/run/runner.h"
#include "lab/run/stage.h"

static void on_line(const char *file, const char *line, size_t length, gpointer data) {
    Run *run = data;
    if (run->rewind && g_str_has_prefix(file, "stack/") &&
        g_regex_match(run->rewind, line, 0, NULL))
        run->rewound = clock_now();
    rundir_append(run->dir, file, line, length);
}

static void on_event(const Event *event, gpointer run) {
    run_record(run, event);
}

/* What decides whether an ack means anything, whatever the stack. */
static void read_commit_settings(Deployment *deployment, json_t *settings) {
    Instance primary;
    if (!claims_get_primary(deployment, &primary, NULL))
        return;
    g_autofree char *conninfo = deployment_conninfo(deployment->login, primary.address);
    g_autoptr(json_t) rows = node_sql(
        primary.node, conninfo,
        "SELECT current_setting('synchronous_standby_names', true) AS synchronous_standby_names, "
        "current_setting('synchronous_commit', true) AS synchronous_commit, "
        "current_setting('fsync', true) AS fsync",
        SECONDS(10), NULL);
    if (!json_is_object(json_at(settings, "postgres")))
        json_object_set_new(settings, "postgres", json_object());
    json_object_update(json_at(settings, "postgres"), json_array_get(rows, 0));
}

static gboolean read_settings(Run *run, GError **error) {
    run->settings = arena_json(run->arena, json_object());
    if (!run->deployment->stack->read_settings(run->deployment, run->settings, &run->timers, error))
        return error_context(error, "the live settings");
    const Timers *timers = &run->timers;
    g_assert(timers->horizon >= 0 && timers->loop >= 0 && timers->settle >= 0 &&
             timers->recovery >= 0);
    read_commit_settings(run->deployment, run->settings);
    return TRUE;
}

static void hide_password(const char *conninfo) {
    PQconninfoOption *options = conninfo ? PQconninfoParse(conninfo, NULL) : NULL;
    debug_trace_hide(pq_option(options, "password"));
    PQconninfoFree(options);
}

/* Some are known from the plan, and some only once the stack is deployed. */
static void hide_secrets(const Deployment *deployment) {
    hide_password(deployment->login);
    hide_password(deployment->admin);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (deployment->overrides, key, value) {
        g_autofree char *number = json_is_number(value) ? json_line(value) : NULL;
        if (text_is_secret(key))
            debug_trace_hide(number ?: json_string_value(value));
    }
}

static gboolean deploy(Run *run, GError **error) {
    Deployment *deployment = run->deployment;
    hide_secrets(deployment);
    if (!deployment->site->kind->start(deployment->site, error) ||
        !nemesis_prepare(run->plan->nemesis, error) ||
        !deployment->stack->deploy(deployment, error))
        return FALSE;
    g_assert(deployment->login && deployment->admin);
    hide_secrets(deployment);
    return read_settings(run, error);
}

static gboolean say_queued(gpointer timer) {
    *(guint *)timer = 0;
    progress_say("waiting for other labs to boot");
    return G_SOURCE_REMOVE;
}

/* A boot keeps up to two cores busy, and too many at once starve each other into time-outs. */
int runner_boots_at_once(void) {
    return MAX(process_usable_cores() / 2, 1);
}

static gboolean deploy_in_turn(Run *run, GError **error) {
    guint timer = loop_after(MILLIS(200), say_queued, &timer);
    run_time_part(run, &run->timing.queued);
    int turn = file_cache_lock_one_of("boot", runner_boots_at_once(), error);
    run_time_part(run, &run->timing.setup);
    loop_cancel(&timer);
    if (turn < 0)
        return FALSE;
    gboolean ok = deploy(run, error);
    close(turn);
    return ok;
}

gboolean run_boot(Run *run, GError **error) {
    Site *site = run->deployment->site;
    site->sink = on_line;
    site->sink_data = run->plan->record_data = run;
    run->plan->record = on_event;
    run->deployment->run_dir = rundir_path(run->dir);
    const char *rewind = run->deployment->stack->rewind_pattern;
    if (rewind)
        run->rewind = arena_take(run->arena, g_regex_new(rewind, G_REGEX_RAW, 0, NULL),
                                 (GDestroyNotify)g_regex_unref);
    g_assert(!rewind || run->rewind);
    run_time_part(run, &run->timing.setup);
    /* A lab with a timekeeper has its own core, and would take a wait for others as idle time. */
    if (!(site->kind->side_by_side && !skip_has_keeper() ? deploy_in_turn : deploy)(run, error))
        return FALSE;
    run_time_part(run, &run->timing.steps);
    progress_say("ready in %.1f s", IN_SECONDS(run_waited(run) - run->timing.queued));
    stage_write(run->plan->request.progress_fd, &(StageReport){.stage = RUN_STAGE_READY});
    return run_describe(run, error);
}
