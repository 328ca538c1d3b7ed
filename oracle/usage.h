/* The CPU time and the memory of a server on this machine: of the process that listens on its
 * address, with all below it. */
#pragma once

#include <libpq-fe.h>

#include "common/json.h"

typedef struct Usage Usage;

/* Of the server that `conn` has reached. Nothing is read yet. */
Usage *usage_new(PGconn *conn);
void usage_free(Usage *usage);

void usage_begin(Usage *usage);

/* Adds what was used since then to `sums`.`key`, which has "process", "cpu_s" and "peak_mib". Adds
 * nothing if the server is elsewhere or another user's. */
void usage_end(Usage *usage, json_t *sums, const char *key);
