/* The ledger's table, and the SQL by which a server says who it is. */
#pragma once

#include "common/pq.h"
#include "history/event.h"

/* PostgreSQL's answers to "who are you?". The second is an error on a standby. */
#define LEDGER_SERVER_SQL "host(inet_server_addr())"
#define LEDGER_TIMELINE_SQL \
    "('x' || substr(pg_walfile_name(pg_current_wal_lsn()), 1, 8))::bit(32)::int"

/* The columns `standby`, `server` and `timeline`, for a query that any instance can answer. */
char *ledger_identity_sql(const char *server_sql, const char *timeline_sql);

/* Those columns of a first row, from which it borrows. */
InstanceState ledger_identity_read(const PGresult *row);

/* A lab's table, in its schema. The functions below take a table's name as SQL spells it. */
#define LEDGER_TABLE "writes"

char *ledger_table_sql(const char *table);
char *ledger_digest_sql(const char *table);

/* Whether this is the error for a table that is not there. */
gboolean ledger_lacks_table(const PqReply *reply);
