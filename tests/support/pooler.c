#include "tests/support/pooler.h"

#include <sys/stat.h>

#include "common/postgres.h"
#include "suite/server.h"
#include "tests/support/testing.h"

enum { CONNECTIONS = 3 };

/* The pooler itself sets those that are left out here, for each client. */
static const char leftovers[] =
    "SELECT concat_ws(' ', (SELECT string_agg(name, ' ') FROM pg_settings WHERE source = 'session'"
    "  AND name !~* '^(application_name|client_encoding|datestyle|timezone|transaction_.*)$'),"
    " nullif(current_setting('pglab.session', true), ''), nullif(current_user, session_user),"
    " (SELECT min(name) FROM pg_prepared_statements), (SELECT min(c) FROM pg_listening_channels() "
    "c),"
    " (SELECT min(locktype) FROM pg_locks WHERE locktype = 'advisory'),"
    " (SELECT min(relname) FROM pg_class WHERE relnamespace = pg_my_temp_schema()))";

static void stop(gpointer process) {
    g_subprocess_force_exit(process);
    g_subprocess_wait(process, NULL, NULL);
    g_object_unref(process);
}

const Target *pooler_start(const Target *server, const char *databases) {
    g_autofree char *program = process_find("pgbouncer");
    g_assert_nonnull(program);
    g_autofree char *port = testing_free_port();
    g_autofree char *settings = g_strdup_printf(
        "[databases]\n%s = host=127.0.0.1 port=%s user=postgres password=%s\n[pgbouncer]\n"
        "listen_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = %d\nserver_round_robin = 1\n",
        databases, target_get(server, "port"), target_get(server, "password"), port, CONNECTIONS);
    const char *folder = testing_dir();
    g_assert_cmpint(chmod(folder, 0711), ==, 0);
    const char *path = testing_file(folder, "pgbouncer.ini", settings);
    g_assert_cmpint(chmod(path, 0644), ==, 0);
    g_test_queue_destroy(stop, process_spawn(&(ProcessSpec){.argv = STRV(program, "-q", path),
                                                            .in_child = postgres_drop_root},
                                             G_SUBPROCESS_FLAGS_NONE, NULL));
    Target *pooled = target_with(server, "port", port);
    g_test_queue_destroy((GDestroyNotify)target_free, pooled);
    g_assert_true(target_wait(pooled, SERVER_TIMEOUT, NULL));
    /* This also fills the pool. */
    g_assert_cmpstr(pooler_leftovers(pooled), ==, "");
    return pooled;
}

const char *pooler_leftovers(const Target *pooled) {
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)pq_close);
    GString *found = g_string_new(NULL);
    for (int i = 0; i < CONNECTIONS; i++) {
        Pq *pq = target_open(pooled, NULL);
        g_assert_true(pq && server_run(pq, "BEGIN", NULL, NULL));
        g_ptr_array_add(held, pq);
        g_autofree char *left = server_value(pq, leftovers, NULL);
        g_assert_nonnull(left);
        g_string_append(found, left);
    }
    for (guint i = 0; i < held->len; i++)
        g_assert_true(server_run(held->pdata[i], "COMMIT", NULL, NULL));
    char *text = g_string_free(found, FALSE);
    g_test_queue_free(text);
    return text;
}
