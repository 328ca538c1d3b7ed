/* Runs a transactional workload with no faults on a server that already exists, in a schema of its
 * own that it removes. */
#pragma once

#include "suite/target.h"
#include "workload/workload.h"

typedef struct {
    const Workload *workload;
    json_t *options;
    const Target *target;
    const Target *standby; /* may be NULL */
    Micros duration;
    guint32 seed;
} SoloSpec;

/* Leaves a txn/ folder in `dir`, as a lab does. */
gboolean solo_run(const SoloSpec *spec, const char *dir, GError **error);
