/* An operator itself: installing it, and choosing its node. */
#pragma once

#include "kind/cluster.h"
#include "stacks/operator/description.h"

/* Which release to install: another version, manifest or image. */
extern const Option operator_install_options[];

/* The objects that `options` ask for, with the operator on the Kubernetes node `host`. */
json_t *operator_manifest(const Operator *op, const json_t *options, const char *host,
                          GError **error);

/* Applies that manifest, for the control plane, and waits until the operator leads. */
gboolean operator_install(const Operator *op, KindCluster *cluster, GError **error);

/* The installed operator's image; fails, with the remedy, if there is none. */
char *operator_image(const Operator *op, Kube *kube, GError **error);

/* Moves it to the Kubernetes node `host`, and waits until it leads from there. */
gboolean operator_move(const Operator *op, Kube *kube, const char *host, GError **error);

json_t *operator_pods(const Operator *op, Kube *kube, GError **error);
