/* The stack `postgres`: streaming replication that nothing manages. It is the control for the
 * others, since it never fails over. */
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/postgres/streaming.h"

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

static gboolean prepare(Deployment *deployment, GError **error) {
    Streaming *streaming = deployment->state;
    streaming->postgres = instance_prepare(deployment, error);
    return streaming->postgres != NULL;
}

static gboolean deploy(Deployment *deployment, GError **error) {
    return streaming_deploy(deployment, deployment->state, error);
}

static gboolean read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error) {
    /* It has no timer that moves a role. A standby may take wal_receiver_timeout to reconnect. */
    *timers = (Timers){.horizon = SECONDS(10), .loop = SECONDS(1), .recovery = SECONDS(90)};
    return streaming_read_settings(deployment, deployment->state, settings, error);
}

static gboolean claims(Deployment *deployment, Claims *found, GError **error G_GNUC_UNUSED) {
    survey_claims(&((Streaming *)deployment->state)->survey, deployment, found);
    return TRUE;
}

static gboolean converged(Deployment *deployment, GError **why_not) {
    return streaming_whole(deployment, deployment->state, why_not);
}

static void destroy(Deployment *deployment, gboolean keep G_GNUC_UNUSED) {
    g_autofree Streaming *streaming = g_steal_pointer(&deployment->state);
    if (streaming)
        streaming_clear(streaming);
}

static gboolean run_sql(Deployment *deployment, Node *node, const char *sql, GError **error) {
    g_autoptr(json_t) rows = instance_sql(deployment, node, sql, error);
    return rows != NULL;
}

/* Points a standby, running or not, at `primary`, and gives it a slot there. */
static gboolean repoint(Deployment *deployment, Node *node, Node *primary, GError **error) {
    g_autofree char *slot =
        g_strdup_printf("SELECT pg_create_physical_replication_slot('%s', true) WHERE NOT EXISTS "
                        "(SELECT FROM pg_replication_slots WHERE slot_name = '%s')",
                        node->name, node->name);
    g_autofree char *data = instance_data_dir(node);
    g_autofree char *signal_path = g_build_filename(data, "standby.signal", NULL);
    g_autofree char *conf_path = g_build_filename(data, "postgresql.auto.conf", NULL);
    g_autofree char *conf = g_strdup_printf("primary_conninfo = 'host=%s user=" INSTANCE_REPLICATOR
                                            " application_name=%s'\n"
                                            "primary_slot_name = '%s'\n",
                                            primary->address, node->name, node->name);
    if (!run_sql(deployment, primary, slot, error) ||
        !node_write_file(node, signal_path, "", FALSE, error) ||
        !node_write_file(node, conf_path, conf, TRUE, error))
        return FALSE;
    /* One that is down reads the file when it starts. */
    run_sql(deployment, node, "SELECT pg_reload_conf()", NULL);
    return TRUE;
}

/* As by hand: a clean stop, which sends all WAL to the standbys that are connected, and a
 * promotion. */
static gboolean switchover(Deployment *deployment, Node *to, GError **error) {
    Streaming *streaming = deployment->state;
    Instance old = {0};
    if (!streaming_primary(deployment, &old, error) ||
        !streaming_stop(streaming, old.node, "fast", error) ||
        !run_sql(deployment, to, "SELECT pg_promote()", error))
        return FALSE;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    for (guint i = 0; i < nodes->len; i++)
        if (nodes->pdata[i] != to && !repoint(deployment, nodes->pdata[i], to, error))
            return FALSE;
    return instance_start(deployment, streaming->postgres, old.node, PART_POSTGRES, error);
}

static gboolean set_synchronous(Deployment *deployment, int standbys, GError **error) {
    return streaming_set_synchronous(deployment, deployment->state, standbys, error);
}

static gboolean recreate(Deployment *deployment, Node *node, GError **error) {
    return streaming_recreate(deployment, deployment->state, node, error);
}

const Stack stack_postgres = {
    .name = "postgres",
    .site = "local",
    .summary = "plain streaming replication with no failover, as a control",
    .clusters = "stacks/postgres/clusters",
    .options = (const Option[]){INSTANCE_OPTION, {0}},
    .plan = plan,
    .prepare = prepare,
    .deploy = deploy,
    .read_settings = read_settings,
    .claims = claims,
    .converged = converged,
    .destroy = destroy,
    .switchover = switchover,
    .set_synchronous = set_synchronous,
    .recreate = recreate,
};
