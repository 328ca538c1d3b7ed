/* Moves each node's route to the primary that the stack names, as soon as that node could know of
 * it: when it can connect to a source of the claim. */
#pragma once

#include "lab/run/observer.h"

typedef struct Routing Routing;

/* The routes begin at the primary of `claims`. NULL if clients find the primary by themselves. */
Routing *routing_new(Run *run, const Observer *observer, const Claims *claims);
void routing_free(Routing *routing);

/* With each new answer of the stack. It does not wait. */
void routing_update(Routing *routing, const Claims *claims);
