/* The CloudNativePG operator: installing it, and choosing its node. */
#pragma once

#include "kind/cluster.h"

#define CNPG_VERSION "1.30.0"
#define CNPG_NAMESPACE "cnpg-system"

/* Which operator to install: another version, manifest or image. */
extern const Option cnpg_operator_options[];

/* The objects that `options` ask for, with the operator on the Kubernetes node `host`. */
json_t *cnpg_operator_manifest(const json_t *options, const char *host, GError **error);

/* Applies that manifest, for the control plane, and waits until the operator leads. */
gboolean cnpg_operator_install(KindCluster *cluster, const json_t *options, GError **error);

/* The installed operator's image; fails, with the remedy, if there is none. */
char *cnpg_operator_image(Kube *kube, GError **error);

/* Moves it to the Kubernetes node `host`, and waits until it leads from there. */
gboolean cnpg_operator_place(Kube *kube, const char *host, GError **error);

json_t *cnpg_operator_pods(Kube *kube, GError **error);
