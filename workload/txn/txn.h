/* The transactional workloads. history/txn/merge.h describes the files that they write. */
#pragma once

#include "workload/workload.h"

extern const Workload workload_list_append, workload_rw_register, workload_bank;
