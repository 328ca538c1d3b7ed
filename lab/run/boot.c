/* From nothing to a cluster whose live settings are the ones asked for. */
#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/progress.h"
#include "lab/run/run.h"

static void on_line(const char *file, const char *line, size_t length, gpointer data) {
    Run *run = data;
    if (g_str_has_prefix(file, "stack/") && strstr(line, "pg_rewind"))
        run->rewound = clock_now();
    rundir_append(run->dir, file, line, length);
}

static void on_event(const Event *event, gpointer run) {
    rundir_record(((Run *)run)->dir, event);
}

/* What decides whether an ack means anything, whatever the stack. */
static void read_commit_settings(Deployment *deployment, json_t *settings) {
    Claims claims = {0};
    const Instance *primary =
        claims_get(deployment, &claims, NULL) ? claims_primary(&claims, NULL) : NULL;
    if (!primary)
        return;
    g_autofree char *conninfo = deployment_conninfo(deployment->login, primary->address);
    g_autoptr(json_t) rows = node_sql(
        primary->node, conninfo,
        "SELECT current_setting('synchronous_standby_names', true) AS synchronous_standby_names, "
        "current_setting('synchronous_commit', true) AS synchronous_commit, "
        "current_setting('fsync', true) AS fsync",
        SECONDS(10), NULL);
    if (!json_is_object(json_at(settings, "postgres")))
        json_object_set_new(settings, "postgres", json_object());
    json_object_update(json_at(settings, "postgres"), json_array_get(rows, 0));
}

static gboolean read_settings(Run *run, GError **error) {
    json_t *settings = json_object();
    json_object_set_new(run->description, "settings", settings);
    if (!run->deployment->stack->read_settings(run->deployment, settings, &run->timers, error))
        return error_context(error, "the live settings");
    read_commit_settings(run->deployment, settings);
    json_object_set_new(run->description, "horizon_s", json_real(IN_SECONDS(run->timers.horizon)));
    return TRUE;
}

static gboolean deploy(Run *run, GError **error) {
    Deployment *deployment = run->deployment;
    Micros start = clock_now();
    gboolean ok = deployment->site->kind->start(deployment->site, error) &&
                  nemesis_prepare(run->plan->nemesis, error) &&
                  deployment->stack->deploy(deployment, error) && read_settings(run, error);
    json_put(run->description, "timing.setup_s", json_real(IN_SECONDS(clock_now() - start)));
    return ok;
}

gboolean run_boot(Run *run, GError **error) {
    Site *site = run->deployment->site;
    site->sink = on_line;
    site->sink_data = run->plan->record_data = run;
    run->plan->record = on_event;
    run->deployment->run_dir = rundir_path(run->dir);

    /* A boot takes all the processors, and several at once starve each other into time-outs. */
    int turn = site->kind == &site_local ? file_cache_lock("boot", error) : G_MAXINT;
    if (turn < 0)
        return FALSE;
    gboolean ok = deploy(run, error);
    if (turn != G_MAXINT)
        close(turn);
    if (ok)
        progress_say("ready in %.1f s",
                     json_number_value(json_at(run->description, "timing.setup_s")));
    return ok && run_describe(run, error);
}
