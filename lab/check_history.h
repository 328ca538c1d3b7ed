/* The half of `pglab check` that judges a Jepsen-format transaction history. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* Prints the report, or the error. With no `model`, it says which models hold. */
ExitStatus check_history(const char *path, const char *model, gboolean json);

/* Prints a report of transactions, and gives its exit status. */
ExitStatus check_history_print(const json_t *report, gboolean json);
