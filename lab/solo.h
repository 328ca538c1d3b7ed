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

/* What `pglab watch` does in the same way. A name that is nobody else's; and stopping the clients,
 * which has a short deadline of its own and must end before their tables can go. */
char *solo_schema_name(void);
void solo_stop(const Workload *workload, gpointer running);

/* Leaves a txn/ folder in `dir`, as a lab does. */
gboolean solo_run(const SoloSpec *spec, const char *dir, GError **error);
