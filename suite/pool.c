#include "suite/pool.h"

#include "common/text.h"
#include "suite/server.h"

/* A full pool makes BEGIN wait, and other clients with it. */
#define PATIENCE SECONDS(1)

/* DISCARD ALL, which cannot run in a transaction. */
#define RESET_SQL                                                                          \
    "SET SESSION AUTHORIZATION DEFAULT; RESET ALL; CLOSE ALL; DEALLOCATE ALL; UNLISTEN *;" \
    " SELECT pg_advisory_unlock_all(); DISCARD TEMP"

/* An open transaction holds each connection, so that the next client gets another. The walk ends
 * at one that was not there at first, as the second is at once where there is no pooler. */
gboolean pool_find(const Target *target, const char *sql) {
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)pq_close);
    g_autoptr(GString) unvisited = NULL;
    gboolean found = FALSE;
    for (gboolean known = TRUE; known && !found;) {
        g_autoptr(Pq) pq = target_open(target, NULL);
        if (!pq || !pq_query(pq, "BEGIN", NULL, unvisited ? PATIENCE : SERVER_TIMEOUT, NULL))
            break;
        found = PQntuples(pq_query(pq, sql, NULL, SERVER_TIMEOUT, NULL)) > 0;
        if (!unvisited) {
            g_autofree char *all = server_value(
                pq, "SELECT string_agg('<' || pid || '>', '') FROM pg_stat_activity", NULL);
            unvisited = g_string_new(all);
        }
        g_autofree char *pid = server_value(pq, "SELECT '<' || pg_backend_pid() || '>'", NULL);
        known = pid && g_string_replace(unvisited, pid, "", 0);
        g_ptr_array_add(held, g_steal_pointer(&pq));
    }
    for (guint i = 0; i < held->len; i++)
        server_run(held->pdata[i], "COMMIT", NULL, NULL);
    return found;
}

void pool_reset(const Target *target) {
    pool_find(target, RESET_SQL);
}
