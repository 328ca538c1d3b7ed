/* What a run asks for besides the ledger's and the transactional clients: the consumer of a change
 * stream, the user's script or command, WAL at a rate, and a database of a size. */
#pragma once

#include "stacks/stack.h"

typedef enum { LOAD_KIND_NONE, LOAD_KIND_CDC, LOAD_KIND_SCRIPT, LOAD_KIND_COMMAND } LoadKind;

/* All that it points to is in the deployment's arena. */
typedef struct {
    LoadKind kind;
    gboolean named;   /* some workload was asked for by name */
    gint64 size, wal; /* bytes, and bytes a second; or 0 */

    const char *slot, *node; /* of the consumer, or NULL */
    Maybe failover;
    gboolean keeps_offset;

    const char *script, *setup; /* the files' texts */
    const char *const *argv, *const *expose;
    int clients, rate, scale;

    /* Found before deployment. */
    const char *pgbench, *directory;
} LoadPlan;

typedef struct {
    const char *name;  /* in run.json */
    const char *usage; /* as --workload takes it */
    const char *summary;
    const char *const *option_keys;
} LoadRow;

/* By LoadKind. */
extern const LoadRow load_rows[LOAD_KIND_COMMAND + 1];

/* The copies of those files in a run directory's LOAD_FOLDER. */
#define LOAD_KEPT_SCRIPT "script.sql"
#define LOAD_KEPT_SETUP "setup.sql"

/* The options that every workload takes. */
#define LOAD_COMMON_KEYS "size", "wal"

/* What the value of --workload names. */
LoadKind load_kind_of(const char *workload);

typedef struct {
    const char *workload;   /* as it was given */
    const Yaml *place;      /* of that in the scenario, or NULL */
    json_t *options;        /* checked to be known; it adds what identifies the files */
    const Yaml *option_map; /* those of the scenario, or NULL */
    gboolean again;         /* the scenario is a run directory's */
} LoadRequest;

/* Reads the options, and the files that they name. */
gboolean load_plan_read(LoadPlan *load, const LoadRequest *request, Deployment *deployment,
                        GError **error);

/* Once the cluster's files are loaded, and before the stack's plan: adds what the load needs of it.
 */
gboolean load_plan_set_cluster(const LoadPlan *load, Deployment *deployment, GError **error);

/* After the stack's plan. */
gboolean load_plan_check_nodes(const LoadPlan *load, const Site *site, GError **error);

/* Whether the cluster's files or --set ask for logical decoding. */
gboolean load_plan_finds_logical(const Deployment *deployment);
