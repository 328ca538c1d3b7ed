/* The ledger workload: every write is a row of its own, so the final state says which were kept. */
#pragma once

#include "workload/ledger/outside.h"
#include "workload/ledger/sql.h"
#include "workload/workload.h"

/* As the workload's `start`. `outside` lasts until its `stop` has finished. */
gpointer ledger_start_outside(const WorkloadPlace *place, const LedgerOutside *outside,
                              json_t *names);
