/* The Kubernetes API as Patroni's control store, whether the lab made the pods or an operator. */
#pragma once

#include "stacks/patroni/state.h"

typedef struct {
    const char *scope;
    gboolean endpoints;     /* the keys are on Endpoints, not on ConfigMaps */
    const char *role_label; /* which a pod sets to "master" or "primary" while it leads */
} PatroniKube;

/* Where the objects are that hold the keys. */
const char *patroni_kube_path(const PatroniKube *store);

/* The keys that those `objects` and the `pods` hold, as state.h takes them. */
json_t *patroni_kube_keys(const PatroniKube *store, const json_t *objects, const json_t *pods);

/* A PodsReadRoles' work. */
void patroni_kube_roles(const PatroniKube *store, const json_t *list, const json_t *pods,
                        Claims *claims);

/* The present keys. `names` gets their members, by node. It also records Patroni's release. */
json_t *patroni_kube_read(Deployment *deployment, const PatroniKube *store, json_t **names,
                          GError **error);

/* Lengthens Patroni's own timers by those of Kubernetes. */
void patroni_kube_timers(Timers *timers, Micros node_grace);
