/* The Kubernetes namespace that holds a run's stack. One that pglab did not make is refused. */
#pragma once

#include "kube/kube.h"

#define KIND_NAMESPACE "pglab"
#define KIND_NAMESPACE_PATH "/api/v1/namespaces/" KIND_NAMESPACE

/* Makes it afresh, once what an earlier run left is gone. */
gboolean kind_namespace_create(Kube *kube, GError **error);

/* Starts its removal. Sets `existed`, which may be NULL, if there was one. */
gboolean kind_namespace_remove(Kube *kube, gboolean *existed, GError **error);
