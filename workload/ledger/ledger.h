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

/* A lab's table, in its schema. The functions below take a table's name as SQL spells it. */
#define LEDGER_TABLE "writes"

char *ledger_table_sql(const char *table);
char *ledger_digest_sql(const char *table);

/* The ledger on a cluster that is somebody else's: only the two probes, which read no table, cancel
 * nothing and set nothing on a session. */
typedef struct {
    const char *table;
    Micros pause; /* of the probe that keeps its connection */

    /* Where the URL leads at present; or NULL, and why. */
    const char *(*conninfo)(const char **why_not);
    void (*table_missing)(void);
} LedgerOutside;

/* As the workload's `start`. `outside` lasts until its `stop` has finished. */
gpointer ledger_start_outside(const WorkloadPlace *place, const LedgerOutside *outside,
                              json_t *names);

/* Whether this is the error for a table that is not there. */
gboolean ledger_lacks_table(const PqReply *reply);
