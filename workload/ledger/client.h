/* One ledger client: a state machine over its connections. */
#pragma once

#include "workload/ledger/outside.h"
#include "workload/workload.h"

typedef enum { WRITES, READS, READS_OWN_NODE } ClientJob;

/* What a writer does when a commit outlasts its patience. */
typedef enum {
    LEAVE_OPEN, /* goes on with a new connection, and records the answer if one comes */
    CANCEL,
    DISCONNECT,
} Impatience;

typedef struct {
    const char *name;
    ClientJob job;
    Impatience impatience;
    Micros patience;
    int most_unanswered; /* each holds one of the server's connection slots */

    /* A probe times the end of an outage. It keeps trying however long each try hangs, and its
     * `most_unanswered` is for each server, so that an old primary cannot hide a new one. */
    gboolean probe;

    int third; /* of a beat, on which it writes: writers that coincide would time less finely */
} ClientMode;

/* What the clients of a node share. */
typedef struct {
    WorkloadPlace place;
    const LedgerOutside *outside; /* NULL in a lab */
    gboolean light;
    char *file;
    char *probe_setup_sql, *read_sql, *write_sql_start, *write_sql_end;
    GString *line;
    Micros phase; /* of the writers' beat, the same on all nodes */
    /* When the fresh probe's last try began, if a server that starts or stops refused it. */
    Micros turned_away;
    GSList *resting; /* of LedgerClient: those that wait for the end of that */
} ClientGroup;

typedef struct LedgerClient LedgerClient;

/* With `fresh` it makes a new connection for each operation. */
LedgerClient *client_start(ClientGroup *group, const char *name, const ClientMode *mode,
                           gboolean fresh, Micros pause, Micros first_delay);

/* Starts nothing more; returns whether it still waits for an answer that is not yet overdue. */
gboolean client_wind_down(LedgerClient *client);

/* Records what is unanswered, and its own end. */
void client_free(LedgerClient *client);
