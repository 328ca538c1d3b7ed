/* Why a run had no failover, as far as its evidence shows. */
#pragma once

#include "checker/judge.h"

typedef struct {
    const char *why;           /* NULL if nothing explains it */
    gboolean lacked_candidate; /* no standby that might take over was left */
} NoFailover;

NoFailover no_failover_explain(const Judge *judge);

/* Whether some fault lasted long enough for the lack of a failover to mean something. */
gboolean no_failover_is_proven(const Evidence *run);
