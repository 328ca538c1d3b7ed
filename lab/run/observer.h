/* Keeps up with a running lab: what the stack claims, what each instance says over SQL, and who
 * acks. It asks the stack and each node by itself and never waits, so whoever reads it gets the
 * latest answers at once. */
#pragma once

#include "lab/agent/messages.h"
#include "lab/run/run.h"

/* The latest status of a database node. */
typedef struct {
    Micros time;          /* when the agent gave it; 0 before the first */
    WatchReport instance; /* without its texts */
    Micros acked; /* when the newest write that its clients got a clean ack for was called */
} NodeView;

/* A node's instance, on one timeline, that has cleanly acked. */
typedef struct {
    const Node *node;
    gint64 timeline;
    Micros began;  /* to ack, or to ack again after a silence */
    Micros called; /* its newest acked write */
} AckingNode;

/* No ack for longer than this is a silence. */
#define LONGEST_SILENCE SECONDS(2)

/* `redraw` is called each time that the nodes are asked. */
Observer *observer_start(Run *run, const Claims *claims, void (*redraw)(const Run *run));
void observer_free(Observer *observer);

/* The last that the stack said. */
const Claims *observer_claims(const Observer *observer);

const NodeView *observer_node(const Observer *observer, guint i);

/* Of AckingNode. */
const GArray *observer_ackers(const Observer *observer);

/* The acker on the highest timeline, and of several the latest; its `node` is NULL if none. */
AckingNode observer_leader(const Observer *observer);

/* Whether a node other than `leader`'s has begun to ack after `since`, on no older timeline. */
gboolean observer_taken_over(const Observer *observer, const AckingNode *leader, Micros since);

/* When the newest cleanly acked write of any node was called. */
Micros observer_acked(const Observer *observer);

/* When some node's status was last overdue, be it the agent's fault or the runner's. */
Micros observer_lagged(const Observer *observer);

/* From now on, adds each FreshTry to `tries`, until that is set to NULL. */
void observer_collect_tries(Observer *observer, GArray *tries);

/* The conninfos of the i-th database node's instance, in `arena`. */
LocalInstance observer_local(const Run *run, const Claims *claims, guint i, Arena *arena);
