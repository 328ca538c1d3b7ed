/* The stack `pg_auto_failover`: a keeper beside each instance, and the monitor on the control
 * node. */
#pragma once

#include "stacks/postgres/streaming.h"

/* The stack's state. */
typedef struct {
    Streaming streaming;
    gboolean replication_quorum;
    int number_sync_standbys;
    json_t *monitor, *timeout; /* settings of the monitor, and of each keeper */
    char *program;
    Poll *poll; /* of the monitor */

    guint returning; /* bit N: nN is to leave maintenance */
    guint return_timer;
    Call *return_call;
} Formation;

/* keeper.c: pg_autoctl on the nodes. */

char *keeper_run(const Deployment *deployment, Node *node, const char *const *args, GError **error);
gboolean keeper_deploy(Deployment *deployment, GError **error);
gboolean keeper_restart(Deployment *deployment, Node *node, GError **error);
gboolean keeper_recreate(Deployment *deployment, Node *node, GError **error);
void keeper_collect(Deployment *deployment);

/* monitor.c: questions and orders to the monitor. */

json_t *monitor_sql(const Deployment *deployment, const char *sql, GError **error);
void monitor_claims(Deployment *deployment);
gboolean monitor_converged(Deployment *deployment, GError **why_not);

/* Waits until the monitor has `nodes` nodes, each a primary or a secondary that has reached its
 * goal. */
gboolean monitor_await(Deployment *deployment, int nodes, GError **error);

/* Brings number_sync_standbys and each node's replication quorum to the formation's. */
gboolean monitor_apply_replication(Deployment *deployment, GError **error);

gboolean monitor_switchover(Deployment *deployment, Node *to, GError **error);
gboolean monitor_await_switchover(Deployment *deployment, Node *to, GError **error);
gboolean monitor_maintenance(Deployment *deployment, Node *node, gboolean on, GError **error);

/* Takes back all that is under way. */
void monitor_clear(Formation *formation);
