/* The lab's kind cluster, as Docker and kind show it. No other cluster is ever touched: it is the
 * one that pglab made, or one that the user named. */
#pragma once

#include "kube/kube.h"
#include "site/site.h"

#define KIND_DEFAULT_NAME "pglab"
enum { KIND_DEFAULT_WORKERS = 5 };

/* kind 0.30's default. CloudNativePG 1.30 supports Kubernetes 1.34 to 1.36. */
#define KIND_NODE_VERSION "v1.34.0"
#define KIND_NODE_IMAGE               \
    "kindest/node:" KIND_NODE_VERSION \
    "@sha256:7416a61b42b1662ca6ca89f02028ac133a309a2a30ba309614e8ec94d976dc5a"

/* The options that choose the cluster and its kubeconfig. */
extern const Option kind_options[];

typedef struct {
    char *name;
    char *ipv4, *ipv6; /* "" if it has none */
    gboolean running, paused;
} KindNode;

typedef struct {
    char *name;
    gboolean made_here;
    GPtrArray *nodes; /* KindNode: the control plane, then the workers; empty if there is none */
    json_t *options;
    Kube *kube; /* once connected */
} KindCluster;

/* Looks it up; that it does not exist is no failure. */
KindCluster *kind_cluster_find(json_t *options, GError **error);
void kind_cluster_free(KindCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KindCluster, kind_cluster_free)

/* Asks Docker again about its nodes. */
gboolean kind_cluster_refresh(KindCluster *cluster, GError **error);

/* Fails, with the remedy, unless it exists and every node is running. */
gboolean kind_cluster_check_up(const KindCluster *cluster, GError **error);

/* Fails if the kubeconfig or its credentials are unusable. It needs no API server, which a run
 * may have stopped. */
gboolean kind_cluster_check_access(const KindCluster *cluster, GError **error);

/* Sets `kube`, once the API server has shown that it is this cluster's. */
gboolean kind_cluster_connect(KindCluster *cluster, GError **error);

/* Once connected: waits until the API server answers. */
gboolean kind_cluster_await_api(KindCluster *cluster, GError **error);

/* Waits until every node is ready. */
gboolean kind_cluster_wait(KindCluster *cluster, GError **error);

/* Makes it, and first pulls the node image if Docker lacks it. Its kubeconfig goes to
 * kind_cluster_kubeconfig, not to the user's. */
gboolean kind_cluster_create(KindCluster *cluster, int workers, const char *image, GError **error);
gboolean kind_cluster_delete(KindCluster *cluster, GError **error);
char *kind_cluster_kubeconfig(const KindCluster *cluster, GError **error);

/* Puts the images of a `docker save` archive on every node. */
gboolean kind_cluster_load(KindCluster *cluster, const char *archive, GError **error);
