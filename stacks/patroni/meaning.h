/* What the configuration means, as the Patroni release's own code says: data/meaning.py asks it. */
#pragma once

#include "common/postgres.h"
#include "stacks/patroni/config.h"
#include "stacks/patroni/install.h"

/* Replaces the deployment's configuration with its meaning, and adds to its differences. Refuses,
 * all at once, what Patroni could not run and each --set that would have no effect. `postgres` is
 * NULL where the server is not on this machine; `database` is the clients'. */
gboolean patroni_ask_meaning(Deployment *deployment, const PatroniProgram *program,
                             const Postgres *postgres, const char *database, GError **error);
