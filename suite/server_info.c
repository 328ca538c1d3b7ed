#include "suite/server_info.h"

#include "common/loop.h"
#include "common/text.h"
#include "suite/pool.h"
#include "suite/server.h"

enum { ASSUMED_CONNECTIONS = 20, SESSION_ROUNDS = 10 };

/* Left out: what initdb or pg_regress sets, and what no test can see. */
static const char odd_settings[] =
    "SELECT string_agg(name || ' = ' || current_setting(name), ', ' ORDER BY name)"
    " FROM pg_settings WHERE source NOT IN ('default', 'override') AND setting <> boot_val"
    " AND (category ~ '^(Query Tuning|Client Connection|Version and Platform|Lock Man|Developer)'"
    "  OR name ~ '^(work_mem|hash_mem_multiplier|track_counts|max_parallel_workers.*)$')"
    " AND name !~ '^(lc_|DateStyle|TimeZone|IntervalStyle|client_enc|default_text|shared_prel)'";

void server_info_free(ServerInfo *server) {
    g_free(server->version);
    g_free(server->release);
    g_free(server->user);
    g_free(server->database);
    g_free(server->odd_settings);
    g_free(server->session_fault);
    g_free(server);
}

static int number(Pq *pq, const char *sql, int otherwise) {
    g_autofree char *text = server_value(pq, sql, NULL);
    return text ? (int)CLAMP(g_ascii_strtoll(text, NULL, 10), 0, G_MAXINT) : otherwise;
}

static gboolean gives(Pq *pq, const char *sql, const char *expected) {
    g_autofree char *text = server_value(pq, sql, NULL);
    return g_strcmp0(text, expected) == 0;
}

static char *value_or(Pq *pq, const char *sql, const char *otherwise) {
    char *text = server_value(pq, sql, NULL);
    return text ? text : g_strdup(otherwise);
}

/* A pooler hands the second client the connection that the first has just used, and the first a new
 * one while the second holds it. */
static const char *find_session_fault(Pq *first, Pq *second, const char *token) {
    if (gives(second, "SHOW pglab.session", token))
        return "a SET in one connection showed up in another";
    gboolean kept =
        !server_run(second, "BEGIN", NULL, NULL) || gives(first, "SHOW pglab.session", token);
    server_run(second, "ROLLBACK", NULL, NULL);
    return kept ? NULL : "a SET was gone by the connection's next statement";
}

/* The connection that has it may by now be any in the pool, or in another client's hands. */
static void take_back(const Target *target, const char *token) {
    g_autofree char *sql = g_strdup_printf("SELECT set_config('pglab.session', '', false)"
                                           " WHERE current_setting('pglab.session', true) = '%s'",
                                           token);
    for (int round = 0; round < SESSION_ROUNDS && !pool_find(target, sql); round++)
        loop_sleep(MILLIS(20), NULL);
}

static void check_session(ServerInfo *server, Pq *first, const Target *target) {
    g_autofree char *token = g_uuid_string_random();
    g_autofree char *set = g_strdup_printf("SET pglab.session = '%s'", token);
    g_autoptr(Pq) second = target_open(target, NULL);
    server->session_checked = second && server_run(first, set, NULL, NULL);
    if (!server->session_checked)
        return;
    /* A busy pooler may hand out the same connections by chance. */
    for (int round = 0; round < SESSION_ROUNDS && !server->session_fault; round++)
        server->session_fault = g_strdup(find_session_fault(first, second, token));
    if (server->session_fault)
        take_back(target, token);
    else
        server_run(first, "RESET pglab.session", NULL, NULL);
}

ServerInfo *server_inspect(const Target *target, GError **error) {
    g_autoptr(Pq) pq = target_open(target, error);
    if (!pq || !pq_query(pq, "SELECT 1", NULL, SERVER_TIMEOUT, error))
        return NULL;
    g_autoptr(ServerInfo) server = g_new0(ServerInfo, 1);
    const char *announced = PQparameterStatus(pq_raw(pq), "server_version");
    server->version = value_or(pq, "SHOW server_version", announced ? announced : "unknown");
    server->version_num = number(pq, "SHOW server_version_num", PQserverVersion(pq_raw(pq)));
    server->major = server->version_num / 10000;
    server->release =
        g_regex_match_simple("^\\d+(devel|(beta|rc)\\d+)( |$)", server->version, G_REGEX_RAW, 0)
            ? g_strndup(server->version, strcspn(server->version, " "))
            : g_strdup_printf("%d.%d", server->major, server->version_num % 10000);
    server->user = value_or(pq, "SELECT current_user", target_get(target, "user"));
    server->database = value_or(pq, "SELECT current_database()", target_get(target, "dbname"));
    server->superuser = gives(pq, "SHOW is_superuser", "on");
    server->read_only = gives(pq, "SHOW transaction_read_only", "on");
    server->max_prepared = number(pq, "SHOW max_prepared_transactions", 0);
    server->free_connections =
        number(pq,
               "SELECT least(current_setting('max_connections')::int"
               "  - current_setting('superuser_reserved_connections')::int"
               "  - (SELECT count(datid) FROM pg_stat_activity),"
               " (SELECT nullif(rolconnlimit, -1) - 1 FROM pg_roles WHERE rolname = session_user),"
               " (SELECT nullif(datconnlimit, -1) - 1 FROM pg_database"
               "  WHERE datname = current_database()))",
               ASSUMED_CONNECTIONS);
    server->odd_settings = server_value(pq, odd_settings, NULL);
    server_reconnect(&pq, target);
    check_session(server, pq, target);
    return loop_sleep(0, error) ? g_steal_pointer(&server) : NULL;
}
