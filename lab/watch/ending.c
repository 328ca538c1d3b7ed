/* How a watch ends, whatever state the cluster is in. */
#include "common/loop.h"
#include "common/progress.h"
#include "lab/watch/watcher.h"
#include "workload/ledger/dump.h"

#define PATIENCE_AFTER_CTRL_C SECONDS(10)
#define LEAST_CATCH_UP SECONDS(10)
#define QUERY_PATIENCE SECONDS(10)
#define DUMP_PATIENCE SECONDS(140)
#define RETRY SECONDS(1)

/* No instance's name begins so. */
#define ROUTE_DUMP "_route"

typedef struct {
    Arena *arena;
    const char *file;
    Event event; /* EVENT_DUMP or EVENT_DUMP_FAILED */
    gboolean done;
} UrlDump;

/* Ctrl-C ends all waiting, but each thing that is left is still tried once. */
static gboolean take_interrupt(Watcher *watcher) {
    if (!loop_interrupted())
        return FALSE;
    loop_clear_interrupt();
    watcher->hurried = TRUE;
    watcher->deadline = clock_now();
    return TRUE;
}

static gboolean may_try_again(Watcher *watcher) {
    if (clock_now() < watcher->deadline)
        loop_sleep(RETRY, NULL);
    return !take_interrupt(watcher) && clock_now() < watcher->deadline;
}

static gboolean has_recovered(gpointer watcher, GError **why_not) {
    return watcher_is_whole(watcher, why_not) && watcher_is_steady(watcher, why_not);
}

static RecoveryWait ran_out(const Watcher *watcher, gboolean whole, const GError *why) {
    return (RecoveryWait){.whole = whole              ? MAYBE_YES
                                   : watcher->hurried ? MAYBE_UNKNOWN
                                                      : MAYBE_NO,
                          .why = arena_text(watcher->arena, why->message)};
}

/* The clients go on meanwhile, so that an outage is timed to its end. */
static RecoveryWait await_recovery(Watcher *watcher) {
    Micros limit = watcher->request->recovery_timeout;
    limit = watcher->hurried ? MIN(limit, PATIENCE_AFTER_CTRL_C) : limit;
    watcher->deadline = clock_now() + limit;
    g_autoptr(GError) why = NULL;
    if (!has_recovered(watcher, &why))
        progress_say("waiting up to %g s, or until Ctrl-C: %s", IN_SECONDS(limit), why->message);
    g_clear_error(&why);
    if (loop_until("recovery", has_recovered, watcher, CLOCK_BEAT, limit, &why))
        return (RecoveryWait){.converged = TRUE};
    take_interrupt(watcher);
    return ran_out(watcher, watcher_is_whole(watcher, NULL), why);
}

static char *ask_digest(const Watcher *watcher, const WatchedUrl *url, GError **error) {
    g_autofree char *sql = ledger_digest_sql(watcher->table.name);
    g_autoptr(Pq) pq = locator_open(url->locator, QUERY_PATIENCE, error);
    const PGresult *row = pq ? pq_query(pq, sql, NULL, QUERY_PATIENCE, error) : NULL;
    return row ? g_strjoin(" ", PQgetvalue(row, 0, 0), PQgetvalue(row, 0, 1), NULL) : NULL;
}

static gboolean have_caught_up(const Watcher *watcher, GError **why_not) {
    g_autofree char *first = ask_digest(watcher, watcher_url(watcher, 0), why_not);
    for (guint i = 1; first && i < watcher->urls->len; i++) {
        g_autofree char *digest = ask_digest(watcher, watcher_url(watcher, i), why_not);
        if (!digest)
            return FALSE;
        if (!g_str_equal(first, digest))
            return error_set(why_not, ERROR_FAILED, "%s has other rows than the primary",
                             watcher_url(watcher, i)->name);
    }
    return first != NULL;
}

static void await_catch_up(Watcher *watcher, RecoveryWait *wait) {
    g_autoptr(GError) why = NULL;
    while (!have_caught_up(watcher, &why)) {
        if (!may_try_again(watcher)) {
            *wait = ran_out(watcher, FALSE, why);
            return;
        }
        g_clear_error(&why);
    }
}

static void on_dumped(const InstanceState *found, const char *failure, gpointer data) {
    UrlDump *dump = data;
    if (dump->done)
        return;
    dump->done = TRUE;
    dump->event.time = clock_now();
    dump->event.kind = found ? EVENT_DUMP : EVENT_DUMP_FAILED;
    if (found) {
        dump->event.instance = *found;
        dump->event.instance.server = arena_text(dump->arena, found->server);
    } else {
        dump->event.text = arena_text(dump->arena, failure);
    }
}

/* In the arena, since a dump that was given up may still end. */
static UrlDump *dump_all(Watcher *watcher) {
    UrlDump *dumps = arena_take(watcher->arena, g_new(UrlDump, watcher->urls->len), g_free);
    for (guint i = 0; i < watcher->urls->len; i++) {
        const WatchedUrl *url = watcher_url(watcher, i);
        WorkloadPlace place = watcher_place(watcher, url->name ?: ROUTE_DUMP);
        const char *why_not = NULL;
        place.conninfo = locator_conninfo(url->locator, &why_not);
        dumps[i] = (UrlDump){.arena = watcher->arena,
                             .file = arena_printf(watcher->arena, WORKLOAD_DUMP_FILE, place.node),
                             .event.node = url->name};
        rundir_restart(watcher->dir, dumps[i].file);
        if (place.conninfo)
            ledger_dump(&place, watcher->table.name, on_dumped, &dumps[i]);
        else
            on_dumped(NULL, why_not, &dumps[i]);
    }
    for (guint i = 0; i < watcher->urls->len; i++)
        if (!loop_wait(&dumps[i].done, DUMP_PATIENCE, NULL))
            on_dumped(NULL, "interrupted", &dumps[i]);
    take_interrupt(watcher);
    return dumps;
}

/* The route's primary, or else an instance that is one. The checker asks whether it is the last. */
static UrlDump *choose_final(const Watcher *watcher, UrlDump *dumps) {
    for (guint i = 0; i < watcher->urls->len; i++)
        if (dumps[i].event.kind == EVENT_DUMP && dumps[i].event.instance.role == ROLE_PRIMARY)
            return &dumps[i];
    return NULL;
}

/* An empty table and a missing one give the same dump. Returns whether that was looked into. */
static gboolean explain_no_rows(Watcher *watcher) {
    watcher_check_table(watcher);
    while (watcher->table.checking && loop_sleep(CLOCK_BEAT, NULL))
        continue;
    return !take_interrupt(watcher);
}

static void collect(Watcher *watcher) {
    UrlDump *dumps = NULL, *final = NULL;
    do {
        dumps = dump_all(watcher);
        final = choose_final(watcher, dumps);
    } while (!final && may_try_again(watcher));
    g_autoptr(GError) why = NULL;
    if (!final)
        error_set(&why, ERROR_FAILED, "%s",
                  dumps->event.kind == EVENT_DUMP ? "no URL led to a primary" : dumps->event.text);
    else if (!final->event.instance.rows && !explain_no_rows(watcher))
        error_set(&why, ERROR_INTERRUPTED, "interrupted");
    else
        final->event.instance.final = rundir_choose_final(watcher->dir, final->file, &why);
    if (why)
        rundir_record(watcher->dir,
                      &(Event){.kind = EVENT_FINAL_DUMP_FAILED, .text = why->message});
    for (guint i = 0; i < watcher->urls->len; i++)
        rundir_record(watcher->dir, &dumps[i].event);
}

static void clean_up(Watcher *watcher) {
    g_autoptr(GError) why = NULL;
    while (!watcher_remove_table(watcher, &why)) {
        if (!may_try_again(watcher)) {
            rundir_record(watcher->dir,
                          &(Event){.kind = EVENT_LEFT_BEHIND, .text = watcher->table.remove_sql});
            error_report(why);
            return;
        }
        g_clear_error(&why);
    }
}

void watcher_end(Watcher *watcher) {
    Micros began = clock_now();
    watcher->hurried |= take_interrupt(watcher);
    RecoveryWait wait = await_recovery(watcher);
    watcher_stop_clients(watcher);
    if (wait.converged)
        watcher->deadline = micros_max(watcher->deadline, clock_now() + LEAST_CATCH_UP);
    if (wait.converged && watcher->urls->len > 1)
        await_catch_up(watcher, &wait);
    wait.waited = clock_now() - began;
    rundir_record(watcher->dir, &(Event){.kind = EVENT_RECOVERY_WAIT, .wait = wait});
    collect(watcher);
    clean_up(watcher);
}
