/* Carries out a plan: deploy, load, fault, heal, collect, check. */
#pragma once

#include "checker/verdict.h"
#include "lab/run/plan.h"

/* NULL, with an error, if the run could not begin or be judged. It catches Ctrl-C, heals, and keeps
 * what was recorded. */
Verdict *runner_run(Plan *plan, GError **error);

/* Judges a run that has just ended, and writes its report. */
Verdict *runner_judge(const char *run_dir, gboolean cut_short, GError **error);

/* Deploys a cluster with no load, and lends `use` a superuser's conninfo to its primary. */
typedef gboolean (*RunnerUse)(const char *conninfo, gpointer data, GError **error);
gboolean runner_with_cluster(const RunSpec *request, RunnerUse use, gpointer data, GError **error);

/* How many labs in real time may boot side by side. */
int runner_boots_at_once(void);
