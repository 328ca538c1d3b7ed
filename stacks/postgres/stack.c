/* The stack `postgres`: streaming replication that nothing manages. It is the control for the
 * others, since it never fails over. */
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/postgres/reload.h"
#include "stacks/postgres/switchover.h"
#include "stacks/postgres/upgrade.h"

static gboolean plan(Deployment *deployment, GError **error) {
    Streaming *streaming = deployment->state = g_new0(Streaming, 1);
    streaming->survey.sql = "SELECT NOT pg_is_in_recovery() AS leads, " SURVEY_TIMELINE
                            " AS term, " SURVEY_SYNCHRONOUS " AS synchronous";
    if (!cluster_read(deployment, STRV(STREAMING_KEYS), streaming_read, streaming, error))
        return FALSE;
    site_add_databases(deployment->site, streaming->instances);
    site_add_node(deployment->site, "control", FALSE, TRUE);
    return TRUE;
}

static gboolean deploy(Deployment *deployment, GError **error) {
    return streaming_deploy(deployment, deployment->state, error);
}

static gboolean read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error) {
    /* It has no timer that moves a role. A standby may take wal_receiver_timeout to reconnect. */
    *timers = (Timers){
        .horizon = SECONDS(10), .loop = SECONDS(1), .settle = SECONDS(2), .recovery = SECONDS(90)};
    deployment->never_fails_over = "plain PostgreSQL has nothing that promotes a standby";
    return streaming_read_settings(deployment, deployment->state, settings, error);
}

static gboolean converged(Deployment *deployment, GError **why_not) {
    return streaming_whole(deployment, deployment->state, why_not);
}

static gboolean switchover(Deployment *deployment, Node *to, GError **error) {
    Node *old = NULL;
    return switchover_begin(deployment, to, &old, error) &&
           streaming_do(deployment, to, "SELECT pg_promote()", error) &&
           switchover_end(deployment, old, to, error);
}

const Stack stack_postgres = {
    .name = "postgres",
    .site = "local",
    .summary = "plain streaming replication with no failover, as a control",
    .clusters = "stacks/postgres/clusters",
    .options = (const Option[]){INSTANCE_OPTION, UPGRADE_OPTION, {0}},
    .parts = (const Part[]){POSTGRES_PART, {0}},
    .parameters = "parameters",
    .plan = plan,
    .prepare = streaming_prepare,
    .deploy = deploy,
    .read_settings = read_settings,
    .claims = streaming_claims,
    .converged = converged,
    .destroy = streaming_destroy,
    .switchover = switchover,
    .restart = streaming_restart,
    .failover = switchover_force,
    .reloading = &reload_by_alter_system,
    .upgrading = &upgrade_by_restart,
    .set_synchronous = streaming_set_synchronous,
    .recreate = streaming_recreate,
};
