#pragma once

#include "stacks/route.h"

/* The clients' conninfo with every instance as a host, of which libpq takes one that accepts
 * writes.
 */
char *multihost_conninfo(const Deployment *deployment, const Claims *claims);
