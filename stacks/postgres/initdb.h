/* New data folders on the local site. initdb's result is kept in the cache for later labs. */
#pragma once

#include "common/postgres.h"
#include "site/site.h"

/* Shows what is kept to the nodes. */
void initdb_prepare(Site *site);

/* Makes `data` as initdb does. Its system identifier is that of the node of this name in other
 * labs, and differs from that of other nodes. */
gboolean initdb_run(const Postgres *postgres, Node *node, const char *data, GError **error);
