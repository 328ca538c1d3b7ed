/* Waiting for pods to come up, and saying why they did not. */
#pragma once

#include "common/loop.h"
#include "kube/kube.h"

/* As loop_until, for what depends on the pods of `namespace`. It fails at once when a new one
 * cannot get its image or keeps crashing; a time-out quotes the namespace's warning events. A pull
 * is shown, and waited for beyond the time-out. */
gboolean kube_wait(Kube *kube, const char *namespace, const char *what, LoopCondition condition,
                   gpointer data, Micros timeout, GError **error);

/* A container's log, or with `previous` that of its last run. `options` is "" or "&NAME=VALUE". */
char *kube_pod_log(Kube *kube, const json_t *pod, const char *container, gboolean previous,
                   const char *options, GError **error);

/* The statuses of a pod's containers, those that initialise it first. */
json_t *kube_pod_containers(const json_t *pod);
