/* Judges a run directory, ours or pg-ha-lab's. It only reads. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* The report that docs/report.md describes. NULL, with an error, only if `run_dir` is no run
 * directory or cannot be read: missing or damaged evidence gives the verdict "inconclusive". */
json_t *checker_judge_run(const char *run_dir, GError **error);

/* The exit status of `check` for a report's verdict. */
ExitStatus checker_status(const json_t *report);
