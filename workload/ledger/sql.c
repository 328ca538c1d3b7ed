#include "workload/ledger/sql.h"

#include "common/text.h"

char *ledger_identity_sql(const char *server_sql, const char *timeline_sql) {
    return g_strdup_printf("pg_is_in_recovery() AS standby, %s AS server, "
                           "CASE WHEN pg_is_in_recovery() THEN NULL ELSE %s END AS timeline",
                           server_sql, timeline_sql);
}

InstanceState ledger_identity_read(const PGresult *row) {
    return (InstanceState){.role = *PQgetvalue(row, 0, 0) == 't' ? ROLE_STANDBY : ROLE_PRIMARY,
                           .server = PQgetvalue(row, 0, 1),
                           .timeline = g_ascii_strtoll(PQgetvalue(row, 0, 2), NULL, 10)};
}

/* No unique key: it would turn a write that was applied twice into an error, and hide it. */
char *ledger_table_sql(const char *table) {
    return g_strdup_printf("CREATE TABLE %s (client text NOT NULL, seq bigint NOT NULL)", table);
}

char *ledger_digest_sql(const char *table) {
    return g_strdup_printf("SELECT count(*), sum(seq) FROM %s", table);
}

gboolean ledger_lacks_table(const PqReply *reply) {
    return reply->status == PQ_ERROR && g_strv_contains(STRV("42P01", "3F000"), reply->sqlstate);
}
