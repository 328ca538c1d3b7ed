/* The report of a transaction history, for a terminal. */
#pragma once

#include "common/json.h"

/* `report` is what txn_check or txn_judge_run gave. */
void txn_text_append(GString *out, const json_t *report);
