/* The kind site: each node is a container of the lab's kind cluster, and its agent runs beside it,
 * from the client image, in the same network and with the same processes. */
#pragma once

#include "kind/restore.h"
#include "site/agent.h"

extern const SiteKind site_kind;

/* The site's cluster, connected; there from the site's start on. */
KindCluster *kind_site_cluster(const Site *site);

/* When this run got the cluster: what happened there earlier is another run's. */
Micros kind_site_started(const Site *site);

/* What `pglab kind guard` does: it outlives the runner that holds its standard input, and then
 * restores the cluster. */
gboolean kind_site_guard(KindCluster *cluster, GError **error);

/* The operations that this site needs of its agents. */
extern const AgentOp kind_agent_ops[];
