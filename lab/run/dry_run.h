/* `pglab run --dry-run`: what a run would be. */
#pragma once

#include "lab/run/plan.h"

/* Finds or installs the stack's programs, as a run does, and prints the plan and the differences.
 */
gboolean dry_run_print(Plan *plan, gboolean as_json, GError **error);
