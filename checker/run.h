/* Judges a run directory, ours or pg-ha-lab's. It only reads. */
#pragma once

#include "checker/evidence.h"
#include "checker/verdict.h"

/* NULL, with an error, only if `run_dir` is no run directory or cannot be read: missing or damaged
 * evidence gives the verdict "inconclusive". */
Verdict *checker_judge_run(const char *run_dir, GError **error);

/* The same, for a caller that needs the evidence too. */
Verdict *checker_judge(Evidence *run, GError **error);
