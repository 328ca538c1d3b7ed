/* Another minor release of PostgreSQL, for the step `upgrade`. */
#pragma once

#include "stacks/stack.h"

#define UPGRADE_OPTION                                                             \
    {                                                                              \
        "upgrade-bindir", "DIR",                                                   \
            "PostgreSQL's programs after an upgrade step (default: conda-forge's)" \
    }

/* As an Upgrading's `find`. It gives {"version", "bindir"}. */
json_t *upgrade_find_postgres(Deployment *deployment, const char *release, GError **error);

/* Of a stack whose state is a Streaming, and whose servers are the lab's own services. */
extern const Upgrading upgrade_by_restart;
