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
} StandaloneSpec;

/* What `pglab watch` does in the same way. A name that is nobody else's; and stopping the clients,
 * which has a short deadline of its own and must end before their tables can go. */
char *standalone_schema_name(void);
void standalone_stop(const Workload *workload, gpointer running);

/* Leaves a txn/ folder in `dir`, as a lab does. */
gboolean standalone_run(const StandaloneSpec *spec, const char *dir, GError **error);
