/* A run, checked from end to end before anything is deployed. */
#pragma once

#include "lab/run/load_plan.h"
#include "lab/run/spec.h"
#include "nemesis/nemesis.h"
#include "stacks/route.h"

/* Where a run directory keeps its scenario and its cluster files. */
#define KEPT_SCENARIO "scenario.yaml"
#define KEPT_CLUSTER "cluster"

typedef struct {
    RunSpec request;
    Yaml *scenario;
    gboolean shipped; /* the scenario is one of ours */
    const Yaml *steps;
    char *name, *cluster_name;
    const char *description;
    Deployment deployment;
    const Route *route;
    json_t *workload; /* `name`, and its options */
    json_t
        *workloads; /* all that run, in that form: the ledger, then `workload` if it is another */
    LoadPlan load;
    gboolean users_cluster; /* the cluster is a file, not a shipped name */
    json_t *expect;         /* as run.json keeps it */
    Micros hold;            /* -1 unless given */
    Nemesis *nemesis;

    /* Where the nemesis's events go, once there is a run. */
    NemesisRecord record;
    gpointer record_data;
} Plan;

/* Changes nothing on the machine. Fails with ERROR_INPUT, or with ERROR_UNSUPPORTED for a sound
 * scenario that this stack, site or user cannot run. */
Plan *plan_create(const RunSpec *request, GError **error);
void plan_destroy(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_destroy)

/* describe.c: run.json as far as no run is needed for it. It borrows from the plan. */
RunInfo plan_describe(Plan *plan, Arena *arena);

/* What a scenario or a cluster that is given by its path is called. For g_free. */
char *plan_stem(const char *path);

/* The shipped scenarios, those in sub-folders as FOLDER/NAME. */
char **plan_scenario_names(void);
