/* One client of a transactional workload: a connection that runs one plan after another. */
#pragma once

#include "workload/txn/options.h"
#include "workload/txn/plan.h"
#include "workload/workload.h"

/* What a node's clients share. */
typedef struct {
    WorkloadPlace place;
    TxnOptions options;
    Planner planner;
    char *file;
    json_int_t records;
    Micros last_time;
    char *last_error;
    gboolean stopping;
} TxnGroup;

typedef struct TxnClient TxnClient;

/* `number` counts from 0 on each node; the one after the last writer reads the node's instance. */
TxnClient *txn_client_start(TxnGroup *group, int number);

gboolean txn_client_busy(const TxnClient *client);

/* Records the transaction that is under way, if any, as failed or unknown. */
void txn_client_free(TxnClient *client);
