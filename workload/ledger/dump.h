/* The ledger's final read: every row of one instance. */
#pragma once

#include "workload/workload.h"

void ledger_dump(const WorkloadPlace *place, const char *table, FinalReadDone done, gpointer data);
