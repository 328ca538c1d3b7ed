/* How `pglab watch` records who answered: "ADDRESS@STARTED", with the postmaster's start in
 * microseconds on the watch's clock. An address alone will not do. One server can have several, and
 * would look like two primaries; behind a floating address or a local pooler, all have the same. */
#pragma once

#include "common/clock.h"

/* The expression, for a cluster whose clock is `ahead` of ours. */
char *postmaster_sql(Micros ahead);

/* Tells one postmaster from all others; 0 if `server` has no such form. */
Micros postmaster_started(const char *server);

char *postmaster_address(const char *server);
