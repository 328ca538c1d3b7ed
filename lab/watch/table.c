/* The one table that a watch makes on somebody else's cluster, from its first look to the DROP. */
#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "history/postmasters.h"
#include "lab/standalone.h"
#include "lab/watch/watcher.h"
#include "suite/server.h"

#define PATIENCE SECONDS(20)
#define SHORT_PATIENCE SECONDS(5)

static void name_table(Watcher *watcher) {
    Arena *arena = watcher->arena;
    g_autofree char *own = standalone_schema_name();
    g_autofree char *theirs =
        watcher->request->schema ? server_quote(watcher->request->schema, '"') : NULL;
    const char *name = theirs ? arena_printf(arena, "%s.%s", theirs, own)
                              : arena_printf(arena, "%s." LEDGER_TABLE, own);
    g_autofree char *create = ledger_table_sql(name);
    watcher->table.name = name;
    watcher->table.make_sql =
        theirs ? arena_text(arena, create)
               : arena_printf(arena, "CREATE SCHEMA IF NOT EXISTS %s; %s", own, create);
    /* No CASCADE: what somebody has built on it is not ours. */
    watcher->table.remove_sql =
        theirs
            ? arena_printf(arena, "DROP TABLE IF EXISTS %s", name)
            : arena_printf(arena, "DROP TABLE IF EXISTS %s; DROP SCHEMA IF EXISTS %s", name, own);
}

static gboolean read_settings(Watcher *watcher, Pq *pq, GError **error) {
    const PGresult *row = pq_query(
        pq,
        "SELECT pg_is_in_recovery(), (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, "
        "current_setting('server_version'), "
        "current_setting('synchronous_standby_names', true) AS synchronous_standby_names, "
        "current_setting('synchronous_commit', true) AS synchronous_commit, "
        "current_setting('fsync', true) AS fsync",
        NULL, PATIENCE, error);
    if (!row)
        return FALSE;
    if (*PQgetvalue(row, 0, 0) == 't') {
        error_set(error, ERROR_INPUT, "%s is a standby", watcher->info.cluster);
        return error_hint(error, "the first --url is the one that your applications write through");
    }
    Micros ahead = g_ascii_strtoll(PQgetvalue(row, 0, 1), NULL, 10) - clock_now();
    watcher->server_sql = arena_take(watcher->arena, postmaster_sql(ahead), g_free);
    watcher->info.versions =
        arena_json(watcher->arena, json_pack("{so}", "postgres", json_text(PQgetvalue(row, 0, 2))));
    json_t *settings = json_object();
    for (int i = 3; i < PQnfields(row); i++)
        if (!PQgetisnull(row, 0, i))
            json_put(settings, PQfname(row, i), json_text(PQgetvalue(row, 0, i)));
    watcher->info.settings = arena_json(watcher->arena, json_pack("{so}", "postgres", settings));
    return TRUE;
}

/* Some managed services have no WAL to ask about, and some roles may not ask. */
static gboolean choose_identity(Watcher *watcher, Pq *pq, GError **error) {
    const PqReply *reply = pq_exchange(pq, "SELECT " LEDGER_TIMELINE_SQL, NULL, PATIENCE, error);
    if (!reply)
        return FALSE;
    if (reply->status == PQ_ERROR)
        progress_say("going on without timelines: %s", reply->error);
    watcher->timeline_sql = reply->status == PQ_OK ? LEDGER_TIMELINE_SQL : "NULL::int";
    watcher->identity_sql = arena_take(
        watcher->arena, ledger_identity_sql(watcher->server_sql, watcher->timeline_sql), g_free);
    g_autofree char *sql = g_strconcat("SELECT ", watcher->identity_sql, NULL);
    return pq_query(pq, sql, NULL, PATIENCE, error) ||
           error_context(error, "the server does not say who it is");
}

static gboolean create(Watcher *watcher, Pq *pq, GError **error) {
    watcher->table.may_exist = TRUE;
    if (pq_query(pq, watcher->table.make_sql, NULL, PATIENCE, error))
        return TRUE;
    watcher->table.may_exist = !pq_idle(pq);
    error_context(error, "cannot make a table on %s", watcher->info.cluster);
    if (watcher->table.may_exist)
        return FALSE;
    return error_hint(
        error, watcher->request->schema
                   ? "give --schema a schema in which this role may create a table"
                   : "a role that may not create a schema can use one that exists: --schema NAME");
}

/* Its first row would stop every subscriber, which has no such table. An empty one does no harm. */
static gboolean check_unpublished(const Watcher *watcher, Pq *pq, GError **error) {
    if (watcher->request->allow_published)
        return TRUE;
    const PGresult *rows = pq_query(
        pq,
        "SELECT pubname FROM pg_publication_tables WHERE "
        "format('%I.%I', schemaname, tablename) = (SELECT format('%I.%I', nspname, relname) "
        "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = "
        "to_regclass($1))",
        STRV(watcher->table.name), PATIENCE, error);
    if (!rows || !PQntuples(rows))
        return rows || error_context(
                           error, "cannot ask for publications; --allow-published leaves that out");
    error_set(error, ERROR_INPUT,
              "the publication %s takes in every new table, and a subscriber stops at a table that "
              "it lacks",
              PQgetvalue(rows, 0, 0));
    return error_hint(
        error,
        "watch another database of the cluster, or give --allow-published if no subscriber minds");
}

static char *presence_sql(const Watcher *watcher) {
    return g_strdup_printf("SELECT %s, to_regclass($1) IS NOT NULL", watcher->identity_sql);
}

/* Only that shows it to be an instance of this cluster. `started` tells it from the others. */
static gboolean await_table(const Watcher *watcher, const WatchedUrl *url, Micros *started,
                            GError **error) {
    g_autofree char *sql = presence_sql(watcher);
    g_autoptr(Pq) pq = locator_open(url->locator, PATIENCE, error);
    for (Micros end = clock_now() + PATIENCE; pq;) {
        const PGresult *row = pq_query(pq, sql, STRV(watcher->table.name), PATIENCE, error);
        if (!row)
            return error_context(error, "%s", url->name);
        InstanceState state = ledger_identity_read(row);
        *started = postmaster_started(state.server);
        if (*PQgetvalue(row, 0, 3) == 't')
            return TRUE;
        if (state.role == ROLE_PRIMARY || clock_now() > end) {
            error_set(error, ERROR_INPUT,
                      "%s does not show the table that was made through the first --url",
                      locator_label(url->locator));
            return error_hint(error,
                              "each further --url is an instance of that cluster, in the same "
                              "database; leave out one that does not follow the primary");
        }
        if (!loop_sleep(MILLIS(100), error))
            break;
    }
    return FALSE;
}

static gboolean check_instances(const Watcher *watcher, GError **error) {
    g_autofree Micros *started = g_new0(Micros, watcher->urls->len);
    for (guint i = 1; i < watcher->urls->len; i++) {
        if (!await_table(watcher, watcher_url(watcher, i), &started[i], error))
            return FALSE;
        for (guint other = 1; other < i; other++)
            if (started[other] == started[i]) {
                error_set(error, ERROR_INPUT, "%s and %s lead to one server",
                          watcher_url(watcher, other)->name, watcher_url(watcher, i)->name);
                return error_hint(error, "only the first --url may be a router's");
            }
    }
    return TRUE;
}

gboolean watcher_make_table(Watcher *watcher, GError **error) {
    name_table(watcher);
    g_autoptr(Pq) pq = locator_open(watcher_url(watcher, 0)->locator, PATIENCE, error);
    return pq && read_settings(watcher, pq, error) && choose_identity(watcher, pq, error) &&
           create(watcher, pq, error) && check_unpublished(watcher, pq, error) &&
           check_instances(watcher, error);
}

static void on_checked(Pq *pq G_GNUC_UNUSED, const PqReply *reply G_GNUC_UNUSED, gpointer data) {
    Watcher *watcher = data;
    g_clear_pointer(&watcher->table.checking, pq_close);
}

static void on_presence(Pq *pq, const PqReply *reply, gpointer data) {
    Watcher *watcher = data;
    const PGresult *row = reply->status == PQ_OK ? pq_last(reply) : NULL;
    if (!row || PQntuples(row) != 1 || *PQgetvalue(row, 0, 3) == 't' ||
        ledger_identity_read(row).role != ROLE_PRIMARY) {
        on_checked(pq, reply, watcher);
        return;
    }
    rundir_record(watcher->dir,
                  &(Event){.kind = EVENT_TABLE_MISSING, .instance = ledger_identity_read(row)});
    pq_send(pq, watcher->table.make_sql, NULL, PATIENCE, on_checked, watcher);
}

static void on_connected(Pq *pq, const PqReply *reply, gpointer data) {
    Watcher *watcher = data;
    g_autofree char *sql = presence_sql(watcher);
    if (reply->status == PQ_OK)
        pq_send(pq, sql, STRV(watcher->table.name), SHORT_PATIENCE, on_presence, watcher);
    else
        on_checked(pq, reply, watcher);
}

void watcher_check_table(Watcher *watcher) {
    const char *conninfo = locator_conninfo(watcher_url(watcher, 0)->locator, NULL);
    if (conninfo && !watcher->table.checking)
        watcher->table.checking = pq_connect(conninfo, SHORT_PATIENCE, on_connected, watcher);
}

static gboolean remove_through(const Watcher *watcher, const WatchedUrl *url, GError **error) {
    g_autoptr(Pq) pq = locator_open(url->locator, 2 * SHORT_PATIENCE, error);
    return pq && pq_query(pq, watcher->table.remove_sql, NULL, 2 * SHORT_PATIENCE, error);
}

/* Also from each instance that is a primary: the route may be down, or the brain split. */
gboolean watcher_remove_table(Watcher *watcher, GError **error) {
    g_clear_pointer(&watcher->table.checking, pq_close);
    g_autoptr(GError) why = NULL;
    gboolean removed =
        !watcher->table.may_exist || remove_through(watcher, watcher_url(watcher, 0), &why);
    ARRAY_EACH(const WatchedUrl, url, watcher->urls) {
        if (url->role && watch_report(url->role).state.role == ROLE_PRIMARY)
            removed |= remove_through(watcher, url, NULL);
    }
    if (removed)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&why));
    error_context(error, "cannot remove the clients' table");
    return error_hint(error, "run: %s", watcher->table.remove_sql);
}
