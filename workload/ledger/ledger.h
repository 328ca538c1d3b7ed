/* The ledger workload: every write is a row of its own, so the final state says which were kept. */
#pragma once

#include "common/pq.h"
#include "workload/workload.h"

/* PostgreSQL's answers to "who are you?". The second is an error on a standby. */
#define LEDGER_SERVER_SQL "host(inet_server_addr())"
#define LEDGER_TIMELINE_SQL \
    "('x' || substr(pg_walfile_name(pg_current_wal_lsn()), 1, 8))::bit(32)::int"

/* The columns `standby`, `server` and `timeline`, for a query that any instance can answer. */
char *ledger_identity_sql(const char *server_sql, const char *timeline_sql);

/* Those columns of a first row, from which it borrows. */
InstanceState ledger_identity_read(const PGresult *row);
