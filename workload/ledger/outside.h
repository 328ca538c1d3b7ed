/* The ledger on a cluster that is somebody else's: only the two probes, which read no table, cancel
 * nothing and set nothing on a session. */
#pragma once

#include "common/clock.h"

typedef struct {
    const char *table;
    Micros pause; /* of the probe that keeps its connection */

    /* Where the URL leads at present; or NULL, and why. */
    const char *(*conninfo)(const char **why_not);
    void (*table_missing)(void);
} LedgerOutside;
