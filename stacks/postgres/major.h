/* The PostgreSQL for a lab whose cluster file names a major. */
#pragma once

#include "common/postgres.h"
#include "stacks/stack.h"

/* That of --pg-bindir; else an installed one of this major; else conda-forge's; else the nearest.
 * Another major is added to the differences. With a `major` of 0, the newest installed. */
Postgres *major_find(Deployment *deployment, int major, GError **error);
