/* Judges a run directory's transactions, for the invariant `isolation`. */
#pragma once

#include "common/json.h"

/* The report of txn_check, for the model that the clients were promised; lines are those of
 * transactions.jsonl. What is missing or damaged makes it inconclusive; only an unknown model is an
 * error. */
json_t *txn_judge_run(const char *run_dir, GError **error);
