/* The loads beside the ledger: their gaps and errors, and the invariant `change_stream`. */
#pragma once

#include "checker/judge.h"

void measure_loads(Judge *judge);

gboolean judge_change_stream(Judge *judge, GError **error);

/* Caveats: each gives a sentence, or NULL. */
const char *caveat_load_stuck(const Judge *judge);
const char *caveat_erased_changes(const Judge *judge);
