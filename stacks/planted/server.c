#include "stacks/planted/server.h"

#include "common/error.h"
#include "common/file.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/text.h"
#include "stacks/postgres/instance.h"

#define TIMEOUT SECONDS(30)
#define POLL MILLIS(5)

static char *path_of(const PlantedServer *server, const char *name) {
    return g_build_filename(server->manager->dir, name, NULL);
}

static const PGresult *query(PlantedServer *server, const char *sql, Micros timeout,
                             GError **error) {
    if (!server->pq)
        server->pq =
            pq_open("host=/run/postgresql user=postgres dbname=app "
                    "application_name=" MANAGER_KEEPER " options=-csynchronous_commit=local",
                    MANAGER_PATIENCE, error);
    const PGresult *rows = server->pq ? pq_query(server->pq, sql, NULL, timeout, error) : NULL;
    if (!rows)
        g_clear_pointer(&server->pq, pq_close);
    return rows;
}

gboolean server_sql(PlantedServer *server, const char *sql, GError **error) {
    return query(server, sql, TIMEOUT, error) != NULL;
}

void server_look(PlantedServer *server) {
    static const char sql[] =
        "SELECT pg_is_in_recovery(), current_setting('primary_conninfo') = '' AND "
        "(pg_stat_get_wal_receiver()).pid IS NULL, "
        "greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn()) - '0/0'";
    gboolean runs = server_signal(server, 0);
    const PGresult *row = runs ? query(server, sql, MANAGER_PATIENCE, NULL) : NULL;
    if (!row) {
        server->role = runs ? SERVER_SILENT : SERVER_DOWN;
        return;
    }
    server->role = *PQgetvalue(row, 0, 0) == 't' ? SERVER_STANDBY : SERVER_PRIMARY;
    server->detached = *PQgetvalue(row, 0, 1) == 't';
    server->position = g_ascii_strtoll(PQgetvalue(row, 0, 2), NULL, 10);
}

gboolean server_is_standby(const PlantedServer *server) {
    g_autofree char *path = path_of(server, "standby.signal");
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

gboolean server_make_standby(const PlantedServer *server, GError **error) {
    g_autofree char *path = path_of(server, "standby.signal");
    return file_write(path, "", 0, error);
}

gboolean server_configure(PlantedServer *server, const ServerSettings *settings, GError **error) {
    const Manager *manager = server->manager;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "default_transaction_read_only = %s\nplanted.term = %" G_GINT64_FORMAT "\n",
                    settings->writable ? "off" : "on", settings->term);
    if (settings->asynchronous)
        g_string_append(text, "synchronous_standby_names = ''\n");
    if (settings->upstream != NOBODY)
        g_string_append_printf(text,
                               "primary_conninfo = 'host=%s user=" INSTANCE_REPLICATOR
                               " application_name=n%d'\n",
                               manager->addresses[settings->upstream], manager->self + 1);
    if (g_strcmp0(text->str, server->configured) == 0)
        return TRUE;
    g_autofree char *path = path_of(server, "postgresql.auto.conf");
    if (!file_write(path, text->str, -1, error))
        return FALSE;
    server_signal(server, SIGHUP);
    g_free(server->configured);
    server->configured = g_strdup(text->str);
    return TRUE;
}

gboolean server_signal(const PlantedServer *server, int signal) {
    g_autofree char *path = path_of(server, "postmaster.pid");
    g_autofree char *text = file_read_text(path, 4096, NULL);
    /* The single-user server that pg_rewind starts writes a negative number. */
    pid_t pid = text ? (pid_t)g_ascii_strtoll(text, NULL, 10) : 0;
    return pid > 1 && kill(pid, signal) == 0;
}

static gboolean runs(gpointer server, GError **why_not G_GNUC_UNUSED) {
    return server_signal(server, 0);
}

static gboolean has_ended(gpointer server, GError **why_not G_GNUC_UNUSED) {
    return !server_signal(server, 0);
}

gboolean server_start(PlantedServer *server, GError **error) {
    manager_log("starting as a %s", server_is_standby(server) ? "standby" : "primary");
    g_clear_pointer(&server->pq, pq_close);
    g_autofree char *pg_ctl = g_build_filename(server->manager->bindir, "pg_ctl", NULL);
    ProcessSpec spec = {.argv = STRV(pg_ctl, "start", "-s", "-W", "-D", server->manager->dir)};
    /* With no pipes, the server logs where the keeper does. */
    g_autoptr(GSubprocess) process = process_spawn(&spec, G_SUBPROCESS_FLAGS_NONE, error);
    return process && loop_until("a postmaster", runs, server, POLL, MANAGER_PATIENCE, error);
}

gboolean server_stop(PlantedServer *server, GError **error) {
    if (server_signal(server, SIGINT))
        manager_log("shutting down");
    server->role = SERVER_DOWN;
    return loop_until("the shutdown", has_ended, server, POLL, TIMEOUT, error);
}

static gboolean is_promoted(gpointer data, GError **why_not G_GNUC_UNUSED) {
    PlantedServer *server = data;
    server_look(server);
    return server->role == SERVER_PRIMARY || server->role == SERVER_DOWN;
}

/* pg_rewind learns a server's timeline from its last checkpoint. */
gboolean server_promote(PlantedServer *server, GError **error) {
    manager_log("promoting");
    return server_sql(server, "SELECT pg_promote(wait => false)", error) &&
           loop_until("the promotion", is_promoted, server, MANAGER_BEAT, TIMEOUT, error) &&
           server_sql(server, "CHECKPOINT", error);
}

gboolean server_rewind(PlantedServer *server, int primary, GError **error) {
    const Manager *manager = server->manager;
    g_autofree char *source = manager_conninfo(manager, primary);
    g_autoptr(Pq) pq = pq_open(source, MANAGER_PATIENCE, error);
    /* The first statement fails until the promotion is over. */
    if (!pq || !pq_query(pq, "SELECT pg_current_wal_lsn(); CHECKPOINT", NULL, TIMEOUT, error))
        return FALSE;
    manager_log("running pg_rewind from n%d", primary + 1);
    g_clear_pointer(&server->configured, g_free);
    g_autofree char *program = g_build_filename(manager->bindir, "pg_rewind", NULL);
    ProcessSpec spec = {.argv = STRV(program, "-D", manager->dir, "--source-server", source)};
    g_autofree char *said = process_output(&spec, TIMEOUT, error);
    return said != NULL;
}
