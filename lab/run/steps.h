/* A scenario's steps. `wait`, `repeat` and `suite` are carried out here, the rest by the nemesis.
 */
#pragma once

#include "lab/run/run.h"

gboolean steps_check(Plan *plan, const Yaml *steps, GError **error);
gboolean steps_run(Run *run, GError **error);

/* finish.c: whether the stack and SQL both say that the cluster is whole. `run` is a Run. */
gboolean run_is_whole(gpointer run, GError **why_not);
