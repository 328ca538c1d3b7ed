/* Carries out a plan: deploy, load, fault, heal, collect, check. */
#pragma once

#include "common/error.h"
#include "lab/plan.h"

/* The report, and in *status how it compares with the scenario's expectations. NULL, with an error,
 * if the run could not begin or be judged. It catches Ctrl-C, heals, and keeps what was recorded.
 */
json_t *runner_run(Plan *plan, ExitStatus *status, GError **error);

/* Deploys a cluster with no load, and lends `use` a superuser's conninfo to its primary. */
typedef gboolean (*RunnerUse)(const char *conninfo, gpointer data, GError **error);
gboolean runner_with_cluster(const PlanRequest *request, RunnerUse use, gpointer data,
                             GError **error);
