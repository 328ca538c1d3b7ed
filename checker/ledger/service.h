/* When the cluster did not serve the clients that the faults left with it. */
#pragma once

#include "checker/evidence.h"

/* A shorter time without an ack is no outage. */
#define SHORTEST_OUTAGE SECONDS(1)

/* The clients of one node. */
typedef struct {
    const char *name;
    GPtrArray *writers; /* Client */
    Spans cut_off;      /* when a partition had put it on the other side, or it was frozen */
} ClientNode;

/* An array of ClientNode. A node is with the cluster while it reaches most of the control store, or
 * if none does, while it is in the largest group that is left. A frozen one is not, unless all are.
 */
GArray *client_nodes_find(const Evidence *run);

typedef struct {
    Span span;
    gboolean endless; /* the run ended in it */
    /* For new connections, which are tried less often: the outage certainly covers this. */
    Span certain;
} Silence;

/* An array of Silence: the times with no ack that survived, or with more errors than acks, for the
 * clients that connect anew for each write, or else for those that keep their connections. */
GArray *service_silences(const Evidence *run, const GArray *nodes, gboolean fresh);
