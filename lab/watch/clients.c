/* The clients and the questions to the instances, and what they show as it happens. The verdict
 * uses none of that: it comes from the run directory. */
#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "history/postmasters.h"
#include "lab/standalone.h"
#include "lab/watch/watcher.h"

#define TICK MILLIS(200)
#define LONGEST_PAUSE MILLIS(1500)

/* A WorkloadPlace's callbacks take no data. */
static Watcher *current;

G_GNUC_PRINTF(1, 2) static void tell(const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autoptr(GDateTime) now = clock_date();
    g_autofree char *time = g_date_time_format(now, "%T");
    progress_say("%s UTC  %s", time, text);
}

static void append(const char *file, const char *line, size_t length) {
    rundir_append(current->dir, file, line, length);
}

static void note_acker(Watcher *watcher, const char *server, gint64 timeline) {
    if (timeline < watcher->timeline ||
        (watcher->acker && postmaster_started(server) == postmaster_started(watcher->acker)))
        return;
    g_autofree char *address = postmaster_address(server);
    g_autofree char *before = watcher->acker ? postmaster_address(watcher->acker) : NULL;
    gboolean other = timeline ? timeline > watcher->timeline : g_strcmp0(address, before) != 0;
    if (other && timeline)
        tell("%s acknowledges writes, on timeline %" G_GINT64_FORMAT, address, timeline);
    else if (other)
        tell("%s acknowledges writes", address);
    watcher->takeovers += other && before;
    watcher->timeline = timeline;
    g_free(watcher->acker);
    watcher->acker = g_strdup(server);
}

static void on_ack(const char *server, gint64 timeline, Micros called) {
    Watcher *watcher = current;
    if (watcher->down)
        tell("writes are back, after %.1f s", IN_SECONDS(clock_now() - watcher->acked));
    note_acker(watcher, server, timeline);
    watcher->down = FALSE;
    watcher->acks++;
    watcher->acked = clock_now();
    watcher->acked_call = MAX(watcher->acked_call, called);
}

static void on_try(TryResult result, Micros called) {
    current->fresh_acks += result == TRY_ACKED;
    if (result == TRY_ACKED)
        current->fresh_call = called;
    else
        current->troubled = clock_now();
}

static const char *route_conninfo(const char **why_not) {
    return locator_conninfo(watcher_url(current, 0)->locator, why_not);
}

static void on_table_missing(void) {
    watcher_check_table(current);
}

static const char *instance_conninfo(gpointer url) {
    return locator_conninfo(((WatchedUrl *)url)->locator, NULL);
}

static void on_role(const InstanceState *state, gpointer data) {
    const WatchedUrl *url = data;
    rundir_record(url->watcher->dir,
                  &(Event){.kind = EVENT_ROLE, .node = url->name, .instance = *state});
}

static void on_stall(Micros length, gpointer watcher) {
    rundir_record(((Watcher *)watcher)->dir, &(Event){.kind = EVENT_STALL, .stalled = length});
}

static void draw(const Watcher *watcher) {
    g_autofree char *acks = text_count(watcher->acks, "write", "writes");
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "    %s acknowledged", acks);
    if (watcher->down)
        g_string_append_printf(line, " | none for %.0f s",
                               IN_SECONDS(clock_now() - watcher->acked));
    ARRAY_EACH(const WatchedUrl, url, watcher->urls) {
        if (url->role)
            g_string_append_printf(line, " | %s %s", url->name,
                                   instance_role_names[watch_report(url->role).state.role]);
    }
    progress_live("%s", line->str);
}

static gboolean tick(gpointer data) {
    Watcher *watcher = data;
    if (clock_now() - watcher->acked > LONGEST_PAUSE) {
        if (!watcher->down)
            tell("no write is acknowledged");
        watcher->down = TRUE;
        watcher->troubled = clock_now();
    }
    if (progress_live_is_due())
        draw(watcher);
    /* What cannot be recorded is not worth doing to somebody's cluster. */
    if (!rundir_flush(watcher->dir, NULL) && !watcher->deadline)
        loop_interrupt();
    return G_SOURCE_CONTINUE;
}

WorkloadPlace watcher_place(const Watcher *watcher, const char *node) {
    return (WorkloadPlace){.node = node,
                           .count = 1,
                           .server_sql = watcher->server_sql,
                           .timeline_sql = watcher->timeline_sql,
                           .seed = g_random_int(),
                           .sink = append,
                           .acked = on_ack,
                           .tried = on_try};
}

void watcher_start_clients(Watcher *watcher) {
    current = watcher;
    watcher->acked = clock_now();
    watcher->ledger = (LedgerOutside){watcher->table.name, watcher->request->pause, route_conninfo,
                                      on_table_missing};
    ARRAY_EACH(WatchedUrl, url, watcher->urls) {
        if (url->name)
            url->role = arena_take(
                watcher->arena, watch_start(instance_conninfo, watcher->identity_sql, on_role, url),
                (GDestroyNotify)watch_free);
    }
    WorkloadPlace place = watcher_place(watcher, "watch");
    g_autoptr(json_t) names = json_array();
    watcher->clients = ledger_start_outside(&place, &watcher->ledger, names);
    rundir_record(watcher->dir,
                  &(Event){.kind = EVENT_CLIENTS_STARTED,
                           .clients = arena_strv(watcher->arena, json_to_strv(names))});
    heartbeat_start(&watcher->heartbeat, on_stall, watcher);
    watcher->ticker = loop_on_beat(TICK, tick, watcher);
}

void watcher_stop_clients(Watcher *watcher) {
    loop_cancel(&watcher->ticker);
    heartbeat_stop(&watcher->heartbeat);
    rundir_record(watcher->dir, &(Event){.kind = EVENT_COLLECT_START});
    standalone_stop(&workload_ledger, g_steal_pointer(&watcher->clients));
}

gboolean watcher_is_steady(gpointer data, GError **why_not) {
    const Watcher *watcher = data;
    /* An outage that has only just begun has made no trouble yet. */
    return (clock_now() - watcher->acked < watcher->request->pause + TICK &&
            watcher->acks > watcher->fresh_acks && watcher->fresh_call > watcher->troubled &&
            clock_now() - watcher->troubled > watcher->info.timers.settle) ||
           error_set(why_not, ERROR_FAILED, "writes are not steady");
}

gboolean watcher_is_whole(gpointer data, GError **why_not) {
    const Watcher *watcher = data;
    Micros primary = watcher->acker && !watcher->down ? postmaster_started(watcher->acker) : 0;
    ARRAY_EACH(const WatchedUrl, url, watcher->urls) {
        if (!url->role)
            continue;
        InstanceState state = watch_report(url->role).state;
        if (state.role == ROLE_DOWN)
            return error_set(why_not, ERROR_FAILED, "%s does not answer", url->name);
        if (state.role != ROLE_PRIMARY)
            continue;
        if (primary && primary != postmaster_started(state.server))
            return error_set(why_not, ERROR_FAILED, "there are two primaries");
        primary = postmaster_started(state.server);
    }
    return TRUE;
}
