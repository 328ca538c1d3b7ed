/* A run has the cluster to itself, and whatever it does to the nodes is undone after it. */
#pragma once

#include "kind/cluster.h"

/* An agent's container has this label, with the cluster's name. */
#define KIND_AGENT_LABEL "pglab.agent"

/* Waits for the cluster to be free. Gives a descriptor to close, or -1. */
int kind_cluster_lock(const KindCluster *cluster, GError **error);

typedef gboolean (*KindAction)(KindCluster *cluster, GError **error);
gboolean kind_cluster_with_lock(KindCluster *cluster, KindAction action, GError **error);

/* Undoes what a run may have left: paused, stopped and cordoned nodes, an API server
 * that is held down, and agents. It connects. */
gboolean kind_cluster_restore(KindCluster *cluster, GError **error);

gboolean kind_cluster_cordon(KindCluster *cluster, const char *node, gboolean cordoned,
                             GError **error);

/* Takes the API server's static pod from the kubelet, or gives it back. */
gboolean kind_cluster_hold_api(const KindCluster *cluster, gboolean held, GError **error);

/* Starts or stops a node's kubelet and container runtime: `verb` is "start" or "stop". */
gboolean kind_node_services(const char *node, const char *verb, GError **error);

/* Restores the lab's cluster and removes a kept namespace. It does nothing without Docker, without
 * that cluster, or while a run has it. */
gboolean kind_clean(json_t *options, GError **error);
