/* The stack's cluster file, timers and table. */
#include "common/error.h"
#include "common/process.h"
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/pg_auto_failover/formation.h"
#include "stacks/postgres/reload.h"
#include "stacks/program.h"

static const char *const monitor_keys[] = {
    "health_check_period",           "health_check_timeout",
    "health_check_max_retries",      "health_check_retry_delay",
    "primary_demote_timeout",        "node_considered_unhealthy_timeout",
    "startup_grace_period",          "promote_wal_log_threshold",
    "enable_sync_wal_log_threshold", NULL};

static const char *const timeout_keys[] = {"network_partition_timeout",
                                           "prepare_promotion_catchup",
                                           "prepare_promotion_walreceiver",
                                           "postgresql_restart_failure_timeout",
                                           "postgresql_restart_failure_max_retries",
                                           NULL};

static gboolean read_numbers(const Yaml *map, const char *const *keys, json_t *numbers,
                             GError **error) {
    gboolean ok = !map || yaml_check_keys(map, keys, error);
    for (guint i = 0; ok && map && i < map->count; i++) {
        int number = 0;
        ok = yaml_int(map->items[i], 1, G_MAXINT, &number, error);
        json_object_set_new(numbers, map->keys[i]->text, json_sprintf("%d", number));
    }
    return ok;
}

static gboolean read_cluster(const Yaml *cluster, gpointer data, GError **error) {
    Formation *formation = data;
    if (!streaming_read(cluster, &formation->streaming, error) ||
        !yaml_bool(yaml_get(cluster, "replication_quorum"), &formation->replication_quorum, error))
        return FALSE;
    /* It keeps one standby to spare, and chooses 1 by itself where it can. */
    int most = formation->replication_quorum ? MAX(formation->streaming.instances - 2, 0) : 0;
    formation->number_sync_standbys = MIN(most, 1);
    return yaml_int(yaml_get(cluster, "number_sync_standbys"), 0, most,
                    &formation->number_sync_standbys, error) &&
           read_numbers(yaml_get(cluster, "monitor"), monitor_keys, formation->monitor, error) &&
           read_numbers(yaml_get(cluster, "timeout"), timeout_keys, formation->timeout, error);
}

static gboolean plan(Deployment *deployment, GError **error) {
    Formation *formation = deployment->state = g_new(Formation, 1);
    *formation =
        (Formation){.replication_quorum = TRUE, .monitor = json_object(), .timeout = json_object()};
    if (!cluster_read(deployment,
                      STRV("instances", "replication_quorum", "number_sync_standbys", "parameters",
                           "monitor", "timeout"),
                      read_cluster, formation, error))
        return FALSE;
    site_add_databases(deployment->site, formation->streaming.instances);
    site_add_node(deployment->site, "control", FALSE, TRUE);
    return TRUE;
}

static gboolean has_extension(const Postgres *postgres, GError **error) {
    g_autofree char *pg_config = g_build_filename(postgres->bindir, "pg_config", NULL);
    g_autofree char *folder =
        process_output(&(ProcessSpec){.argv = STRV(pg_config, "--pkglibdir")}, SECONDS(20), error);
    if (!folder)
        return FALSE;
    g_autofree char *library = g_build_filename(g_strchomp(folder), "pgautofailover.so", NULL);
    if (g_file_test(library, G_FILE_TEST_EXISTS))
        return TRUE;
    error_set(error, ERROR_INPUT, "the monitor's extension is not in %s", folder);
    return error_hint(error, "install it: apt install postgresql-%d-auto-failover",
                      postgres->major);
}

static gboolean prepare(Deployment *deployment, GError **error) {
    Formation *formation = deployment->state;
    const Postgres *postgres = formation->streaming.postgres = instance_prepare(deployment, error);
    if (!postgres || !has_extension(postgres, error))
        return FALSE;
    formation->program =
        program_require(deployment, NULL, "pg_autoctl", "pg-auto-failover-cli", error);
    return formation->program && program_ask_version(deployment, "pg_auto_failover",
                                                     STRV(formation->program, "--version"), error);
}

static gint64 number(const json_t *live, const char *name) {
    const char *text = json_text_at(live, name);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

static Micros health_check_time(const json_t *live) {
    return MILLIS(number(live, "health_check_timeout") + number(live, "health_check_retry_delay"));
}

/* The monitor gives up on the primary, and waits for it to demote itself. */
static Micros time_to_promote(const json_t *live) {
    Micros checks = MILLIS(number(live, "health_check_period")) +
                    (number(live, "health_check_max_retries") + 1) * health_check_time(live);
    return MAX(checks, MILLIS(number(live, "node_considered_unhealthy_timeout"))) +
           MILLIS(number(live, "primary_demote_timeout"));
}

/* Meanwhile the primary drops its standbys, and then its keeper waits before it stops it. */
static Micros time_to_demote(const json_t *live) {
    return MILLIS(number(live, "wal_sender_timeout")) +
           SECONDS(number(live, "network_partition_timeout"));
}

/* When a fault ends, a health check may be about to fail, and its result stands until the next one;
 * and a keeper may be waiting for a connection before it next reports. */
static Timers timers_of(const json_t *live) {
    Micros loop = MILLIS(number(live, "health_check_period"));
    return (Timers){.horizon = MAX(time_to_promote(live), time_to_demote(live)) + SECONDS(20),
                    .loop = loop,
                    .settle = loop + health_check_time(live) + SECONDS(5),
                    .recovery = time_to_promote(live) + SECONDS(60)};
}

/* The keepers write synchronous_standby_names, so the user cannot. */
static void find_remedies(Deployment *deployment, const json_t *live) {
    const Formation *formation = deployment->state;
    Remedies *remedies = &deployment->remedies;
    remedies->synchronous = NULL;
    if (!number(live, "number_sync_standbys"))
        remedies->synchronous = arena_printf(
            deployment_arena(deployment),
            "Run %s'pg_autoctl set formation number-sync-standbys 1'%s",
            formation->replication_quorum
                ? ""
                : "'pg_autoctl set node replication-quorum true' on each node, and then ",
            formation->streaming.instances < 3 ? ", which needs three nodes" : "");
    Micros late = time_to_demote(live) - time_to_promote(live);
    if (late > 0)
        remedies->fencing = arena_printf(
            deployment_arena(deployment),
            "Set pgautofailover.primary_demote_timeout = '%.0fs' on the monitor",
            IN_SECONDS(MILLIS(number(live, "primary_demote_timeout")) + late + SECONDS(5)));
}

/* The outages and refusals that its manual describes. */
static const DesignRule design[] = {
    {INCIDENT_NO_FAILOVER, GIVEN_STILL_NAMED | GIVEN_STORE_REACHED, NULL,
     "the monitor does not fail over from a primary that answers it"},
    {INCIDENT_NO_FAILOVER, 0, "nodes are required in the quorum",
     "an election needs one more standby than number_sync_standbys"},
    {INCIDENT_NEEDLESS_DEMOTION, GIVEN_NO_STORE, "Setting goal state .* to (draining|demote)",
     "the monitor fails over from a primary that it cannot reach"},
    {INCIDENT_NEEDLESS_DEMOTION, GIVEN_NO_STORE | GIVEN_NO_PEER,
     "Failed to contact the monitor or standby",
     "a primary that has lost the monitor and its standbys stops"},
    {INCIDENT_REFUSED_OPERATION, 0, "instances to require",
     "number_sync_standbys must leave one standby to spare"},
};

static gboolean read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error) {
    const Formation *formation = deployment->state;
    Node *first = site_node(deployment->site, "n1");
    g_autoptr(json_t) rows = monitor_sql(deployment,
                                         "SELECT split_part(name, '.', 2) AS name, setting FROM "
                                         "pg_settings WHERE name LIKE 'pgautofailover.%' "
                                         "UNION SELECT 'number_sync_standbys', "
                                         "number_sync_standbys::text FROM pgautofailover.formation",
                                         error);
    g_autoptr(json_t) sender =
        rows ? instance_sql(
                   deployment, first,
                   "SELECT name, setting FROM pg_settings WHERE name = 'wal_sender_timeout'", error)
             : NULL;
    g_autofree char *partition =
        sender ? keeper_run(deployment, first,
                            STRV("config", "get", "timeout.network_partition_timeout"), error)
               : NULL;
    if (!partition)
        return FALSE;
    json_t *live = json_pack("{so}", "network_partition_timeout", json_text(g_strstrip(partition)));
    json_object_set_new(settings, "pg_auto_failover", live);
    json_array_extend(rows, sender);
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_set(live, json_text_at(json_array_get(rows, i), "name"),
                        json_at(json_array_get(rows, i), "setting"));
    if (number(live, "number_sync_standbys") != formation->number_sync_standbys)
        return error_set(error, ERROR_FAILED, "number_sync_standbys is not %d as asked",
                         formation->number_sync_standbys);
    *timers = timers_of(live);
    if (!streaming_read_settings(deployment, &formation->streaming, settings, error))
        return FALSE;
    find_remedies(deployment, live);
    deployment->design = arena_array(deployment_arena(deployment), sizeof(DesignRule));
    g_array_append_vals(deployment->design, design, G_N_ELEMENTS(design));
    return TRUE;
}

static gboolean set_synchronous(Deployment *deployment, int standbys, GError **error) {
    Formation *formation = deployment->state;
    if (standbys > formation->streaming.instances - 2 && standbys > 0)
        return error_set(error, ERROR_UNSUPPORTED,
                         "pg_auto_failover needs %d instances to require %d synchronous standbys",
                         standbys + 2, standbys);
    formation->replication_quorum = standbys > 0;
    formation->number_sync_standbys = standbys;
    return monitor_apply_replication(deployment, error);
}

static void destroy(Deployment *deployment, gboolean keep) {
    Formation *formation = deployment->state;
    if (formation) {
        monitor_clear(formation);
        json_decref(formation->monitor);
        json_decref(formation->timeout);
        g_free(formation->program);
    }
    streaming_destroy(deployment, keep);
}

/* As `pg_autoctl show systemd` prints it. */
#define PG_AUTOCTL_RESTART \
    { .when = RESTART_ALWAYS, .unlimited = TRUE }

static const Part parts[] = {
    POSTGRES_PART,
    {.name = PART_AGENT,
     .pattern = "^(\\S*/)?pg_autoctl[ :]",
     .log_words = "demot|fail ?over|switch ?over|transition from|unhealthy|network partition",
     .restart = PG_AUTOCTL_RESTART},
    {.name = PART_STORE,
     .pattern = "^(\\S*/)?(pg_autoctl|postgres)[ :]",
     .ports = {STACK_SQL_PORT},
     .restart = PG_AUTOCTL_RESTART},
    {0},
};

const Stack stack_pg_auto_failover = {
    .name = "pg_auto_failover",
    .site = "local",
    .summary = "pg_auto_failover, with its monitor on the control node",
    .clusters = "stacks/pg_auto_failover/clusters",
    .options = (const Option[]){INSTANCE_OPTION, {0}},
    .parts = parts,
    .rewind_pattern = "pg_rewind",
    .parameters = "parameters",
    .plan = plan,
    .prepare = prepare,
    .deploy = keeper_deploy,
    .read_settings = read_settings,
    .claims = monitor_claims,
    .converged = monitor_converged,
    .collect = keeper_collect,
    .destroy = destroy,
    .switchover = monitor_switchover,
    .begin_switchover = monitor_switchover,
    .await_switchover = monitor_await_switchover,
    .set_synchronous = set_synchronous,
    .restart = keeper_restart,
    .reloading = &reload_by_alter_system,
    .recreate = keeper_recreate,
    .cordon = monitor_maintenance,
};
