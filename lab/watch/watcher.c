#include "lab/watch/watcher.h"

#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "lab/run/runner.h"

static void watcher_clear(Watcher *watcher) {
    g_clear_pointer(&watcher->dir, rundir_free);
    arena_free(watcher->arena);
    g_free(watcher->acker);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watcher, watcher_clear)

static gboolean describe(Watcher *watcher, GError **error) {
    g_autoptr(GDateTime) now = clock_date();
    g_autofree char *time = g_date_time_format(now, "%F %T");
    const char *own = watcher->info.description;
    watcher->info.description = arena_printf(
        watcher->arena, "%s%sWatched from outside, from %s UTC.", own ?: "", own ? " " : "", time);
    return rundir_describe(watcher->dir, &watcher->info, error);
}

/* A cluster that cannot be used is a missing prerequisite, and nothing is left of the try. */
static gboolean begin(Watcher *watcher, GError **error) {
    watcher->dir = rundir_create(watcher->request->results, "watch", error);
    if (!watcher->dir)
        return FALSE;
    loop_catch_interrupts();
    g_autoptr(GError) failure = NULL;
    if (watcher_make_table(watcher, &failure) && describe(watcher, &failure))
        return TRUE;
    loop_clear_interrupt();
    g_autoptr(GError) left = NULL;
    if (!watcher_remove_table(watcher, &left))
        error_report(left);
    file_remove_tree(rundir_path(watcher->dir));
    if (failure->code != ERROR_INTERRUPTED)
        failure->code = ERROR_INPUT;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

Verdict *watcher_run(const WatchRequest *request, GError **error) {
    g_auto(Watcher) watcher = {.request = request, .arena = arena_new()};
    if (!watcher_plan(&watcher, error) || !begin(&watcher, error))
        return NULL;
    rundir_point_latest(watcher.dir);
    rundir_record(watcher.dir, &(Event){.kind = EVENT_SCENARIO_START});
    progress_say("watching %s, in the table %s", watcher.info.cluster, watcher.table.name);
    watcher_start_clients(&watcher);

    g_autoptr(GError) failure = NULL;
    if (watcher.steps) {
        watcher_run_steps(&watcher, &failure);
    } else {
        progress_say("cause the failover when you like; it ends after %g s, or at Ctrl-C",
                     IN_SECONDS(request->duration));
        loop_sleep(request->duration, NULL);
    }
    if (failure)
        progress_say("stopping: %s", failure->message);
    watcher_end(&watcher);

    g_autoptr(GError) unwritten = NULL;
    rundir_flush(watcher.dir, &unwritten);
    const GError *cause = unwritten ?: failure;
    if (unwritten)
        error_report(unwritten);
    rundir_record(watcher.dir, cause ? &(Event){.kind = EVENT_HARNESS_ERROR, .text = cause->message}
                                     : &(Event){.kind = EVENT_SCENARIO_END});
    return runner_judge(rundir_path(watcher.dir), cause != NULL, error);
}
