/* Judges a run directory, ours or pg-ha-lab's. It only reads. */
#pragma once

#include "checker/verdict.h"

/* NULL, with an error, only if `run_dir` is no run directory or cannot be read: missing or damaged
 * evidence gives the verdict "inconclusive". */
Verdict *checker_judge_run(const char *run_dir, GError **error);
