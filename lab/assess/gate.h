/* An assessment as a gate: its limits, its baseline, and which cases pass. */
#pragma once

#include "report/assessment.h"

/* Sets the limits that a file has, where the command line gave none, and those of its cases. */
gboolean gate_read_limits(Assessment *assessment, const char *path, GError **error);

/* Takes each case's baseline from an earlier assessment's folder. */
gboolean gate_read_baseline(Assessment *assessment, const char *folder, GError **error);

/* Why these runs of the case fail, or NULL. *run is the one that shows it best. */
const char *gate_failure(const AssessedCase *assessed, const CaseRuns *runs, const MatrixRun **run,
                         Arena *arena);

/* Works out all figures afresh, each case's result, and the exit status. */
void gate_judge(Assessment *assessment);
