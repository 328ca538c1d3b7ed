/* The stack `repmgr`: repmgrd beside each instance, with automatic failover, and optionally a
 * witness on the control node. */
#include "common/array.h"
#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/postgres/reload.h"
#include "stacks/postgres/switchover.h"
#include "stacks/program.h"

#define CONFIG "/tmp/repmgr.conf"
enum { CONNECT_TIMEOUT_S = 2 };

typedef struct {
    Streaming streaming;
    gboolean witness;
    gboolean paused; /* by a step */
    json_t *settings;
    char *program, *daemon;
} Repmgr;

/* Its packages start repmgrd with no Restart=. */
#define REPMGRD_PART                                                                      \
    {                                                                                     \
        .name = PART_AGENT, .pattern = "^\\S*/repmgrd ",                                  \
        .log_words = "fail ?over|switch ?over|new primary|unable to connect to upstream|" \
                     "cannot attach|qualified majority|terminating$"                      \
    }

static const Part parts[] = {POSTGRES_PART, REPMGRD_PART, {0}};
static const Part parts_with_witness[] = {
    POSTGRES_PART,
    REPMGRD_PART,
    {.name = PART_STORE, .pattern = "^(\\S*/)?postgres[ :]", .ports = {STACK_SQL_PORT}},
    {0},
};

/* The settings of repmgr.conf that name no command, file or address. */
static const char *const tunable[] = {"failover",
                                      "monitor_interval_secs",
                                      "reconnect_attempts",
                                      "reconnect_interval",
                                      "connection_check_type",
                                      "async_query_timeout",
                                      "primary_visibility_consensus",
                                      "primary_notification_timeout",
                                      "standby_disconnect_on_failover",
                                      "sibling_nodes_disconnect_timeout",
                                      "degraded_monitoring_timeout",
                                      "election_rerun_interval",
                                      "always_promote",
                                      "log_level",
                                      NULL};

static gboolean read_cluster(const Yaml *cluster, gpointer data, GError **error) {
    Repmgr *repmgr = data;
    const Yaml *settings = yaml_get(cluster, "repmgr");
    return streaming_read(cluster, &repmgr->streaming, error) &&
           yaml_bool(yaml_get(cluster, "witness"), &repmgr->witness, error) &&
           (!settings || yaml_check_keys(settings, tunable, error)) &&
           cluster_settings(settings, NULL, repmgr->settings, error);
}

static gboolean plan(Deployment *deployment, GError **error) {
    Repmgr *repmgr = deployment->state = g_new0(Repmgr, 1);
    repmgr->settings = json_pack("{ss}", "failover", "automatic");
    repmgr->streaming.survey.sql =
        "SELECT type = 'primary' AND active AS leads, " SURVEY_TIMELINE
        " AS term, " SURVEY_SYNCHRONOUS " AS synchronous FROM repmgr.nodes WHERE conninfo LIKE "
        "'host=' || host(inet_server_addr()) || ' %'";
    if (!cluster_read(deployment, STRV(STREAMING_KEYS, "witness", "repmgr"), read_cluster, repmgr,
                      error))
        return FALSE;
    json_object_set_new(repmgr->streaming.parameters, "shared_preload_libraries",
                        json_string("repmgr"));
    if (repmgr->witness)
        deployment->parts = parts_with_witness;
    site_add_databases(deployment->site, repmgr->streaming.instances);
    site_add_node(deployment->site, "control", FALSE, TRUE);
    return TRUE;
}

static gboolean prepare(Deployment *deployment, GError **error) {
    Repmgr *repmgr = deployment->state;
    const Postgres *postgres = repmgr->streaming.postgres = instance_prepare(deployment, error);
    if (!postgres)
        return FALSE;
    g_autofree char *package = g_strdup_printf("postgresql-%d-repmgr", postgres->major);
    repmgr->program = program_require(deployment, postgres->bindir, "repmgr", package, error);
    repmgr->daemon = g_build_filename(postgres->bindir, "repmgrd", NULL);
    return repmgr->program &&
           program_ask_version(deployment, "repmgr", STRV(repmgr->program, "--version"), error);
}

static char *run(const Repmgr *repmgr, Node *node, const char *const *args, GError **error) {
    g_auto(GStrv) argv = program_argv(STRV(repmgr->program, "-f", CONFIG), args);
    return node_exec(node, &(NodeCommand){.argv = (const char *const *)argv}, SECONDS(120), error);
}

static gboolean command(const Repmgr *repmgr, Node *node, const char *const *args, GError **error) {
    g_autofree char *out = run(repmgr, node, args, error);
    return out != NULL;
}

/* Database nodes are named n1, n2 and so on. */
static const char *id_of(const Node *node) {
    return node->database ? node->name + 1 : "100";
}

static gboolean write_config(const Repmgr *repmgr, Node *node, GError **error) {
    g_autofree char *data = instance_data_dir(node);
    g_autofree char *program = g_shell_quote(repmgr->program);
    g_autoptr(json_t) config = json_pack(
        "{ss ss so ss ss ss so so}", "node_id", id_of(node), "node_name", node->name, "conninfo",
        json_sprintf("host=%s user=postgres dbname=app connect_timeout=%d", node->address,
                     CONNECT_TIMEOUT_S),
        "data_directory", data, "pg_bindir", repmgr->streaming.postgres->bindir,
        "use_replication_slots", "yes", "promote_command",
        json_sprintf("%s -f " CONFIG " standby promote", program), "follow_command",
        json_sprintf("%s -f " CONFIG " standby follow --upstream-node-id=%%n", program));
    json_object_update(config, repmgr->settings);
    g_autoptr(GString) text = g_string_new(NULL);
    cluster_append_conf(text, config);
    return node_write_file(node, CONFIG, text->str, FALSE, error);
}

/* repmgrd exits unless its instance answers, so it starts after that, as under an init system. */
static gboolean start_daemon(const Deployment *deployment, Node *node, GError **error) {
    const Repmgr *repmgr = deployment->state;
    static const char script[] = "until \"$1\" -q -h \"$2\" -U postgres; do sleep 0.2; done; "
                                 "exec \"$0\" -f " CONFIG " --daemonize=false --no-pid-file";
    g_autofree char *is_ready =
        g_build_filename(repmgr->streaming.postgres->bindir, "pg_isready", NULL);
    NodeCommand daemon = {.argv =
                              STRV("sh", "-c", script, repmgr->daemon, is_ready, node->address)};
    return deployment_start(deployment, node, "repmgrd", PART_AGENT, daemon, error);
}

typedef struct {
    const Repmgr *repmgr;
    Node *node;
    const Node *primary;
} Registration;

static gboolean try_to_register(gpointer data, GError **why_not) {
    const Registration *wanted = data;
    return command(wanted->repmgr, wanted->node,
                   STRV("standby", "register", "--force", "--wait-sync=30", "--upstream-node-id",
                        id_of(wanted->primary)),
                   why_not);
}

/* A standby finds the primary in its own copy of the records, which may not have come yet. */
static gboolean register_standby(const Repmgr *repmgr, Node *node, const Node *primary,
                                 GError **error) {
    return loop_until("the standby to register", try_to_register,
                      &(Registration){repmgr, node, primary}, MILLIS(200), SECONDS(60), error);
}

static gboolean add_witness(Deployment *deployment, const Node *primary, GError **error) {
    const Repmgr *repmgr = deployment->state;
    Node *node = site_node(deployment->site, "control");
    g_autoptr(json_t) parameters = json_pack("{ss}", "shared_preload_libraries", "repmgr");
    return instance_make(repmgr->streaming.postgres, node, parameters, error) &&
           instance_start(deployment, repmgr->streaming.postgres, node, PART_STORE, error) &&
           write_config(repmgr, node, error) &&
           command(
               repmgr, node,
               STRV("witness", "register", "-h", primary->address, "-U", "postgres", "-d", "app"),
               error) &&
           start_daemon(deployment, node, error);
}

static gboolean is_watching(Deployment *deployment, Node *node, GError **why_not) {
    g_autoptr(json_t) rows = instance_sql(
        deployment, node,
        "SELECT FROM repmgr.nodes WHERE node_id = repmgr.get_local_node_id() AND active AND "
        "repmgr.repmgrd_is_running() AND (type = 'primary' OR repmgr.get_upstream_last_seen() >= "
        "0)",
        why_not);
    return rows && (json_array_size(rows) ||
                    error_set(why_not, ERROR_FAILED, "repmgrd is not at work on %s", node->name));
}

static gboolean converged(Deployment *deployment, GError **why_not) {
    const Repmgr *repmgr = deployment->state;
    gboolean whole = streaming_whole(deployment, &repmgr->streaming, why_not);
    for (guint i = 0; whole && i < deployment->site->nodes->len; i++) {
        Node *node = deployment->site->nodes->pdata[i];
        whole = !(node->database || repmgr->witness) || is_watching(deployment, node, why_not);
    }
    return whole;
}

static gboolean is_whole(gpointer deployment, GError **why_not) {
    return converged(deployment, why_not);
}

static gboolean deploy(Deployment *deployment, GError **error) {
    Repmgr *repmgr = deployment->state;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    Node *first = nodes->pdata[0];
    gboolean ok = streaming_deploy(deployment, &repmgr->streaming, error);
    for (guint i = 0; ok && i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        ok = write_config(repmgr, node, error) &&
             (node == first ? command(repmgr, node, STRV("primary", "register"), error)
                            : register_standby(repmgr, node, first, error));
    }
    ok = ok && (!repmgr->witness || add_witness(deployment, first, error));
    for (guint i = 0; ok && i < nodes->len; i++)
        ok = start_daemon(deployment, nodes->pdata[i], error);
    return ok && loop_until("repmgrd", is_whole, deployment, MILLIS(200), SECONDS(60), error);
}

static Micros seconds_of(const json_t *live, const char *name) {
    const char *text = json_text_at(live, name);
    return SECONDS(text ? g_ascii_strtoll(text, NULL, 10) : 0);
}

/* A standby notices, tries to reconnect, may wait for its siblings, and is elected and promoted.
 * When a fault ends, a check and an attempt to reconnect may be under way, and the next one
 * succeeds. */
static Timers timers_of(const json_t *live) {
    Micros loop = seconds_of(live, "monitor_interval_secs");
    double attempts = IN_SECONDS(seconds_of(live, "reconnect_attempts"));
    Micros attempt = seconds_of(live, "reconnect_interval") + SECONDS(CONNECT_TIMEOUT_S);
    Micros waits = loop + SECONDS(CONNECT_TIMEOUT_S);
    if (g_strcmp0(json_text_at(live, "connection_check_type"), "query") == 0)
        waits += seconds_of(live, "async_query_timeout");
    if (g_strcmp0(json_text_at(live, "standby_disconnect_on_failover"), "true") == 0)
        waits += seconds_of(live, "sibling_nodes_disconnect_timeout");
    Micros horizon = waits + (Micros)(attempts * attempt) + SECONDS(15);
    return (Timers){
        .horizon = horizon, .loop = loop, .settle = waits + attempt, .recovery = horizon};
}

/* repmgr leaves fencing and rejoining to its user's scripts. */
static void find_remedies(Deployment *deployment, const json_t *live) {
    Remedies *remedies = &deployment->remedies;
    remedies->fencing = "Set child_nodes_connected_min_count = 1 in repmgr.conf, with a "
                        "child_nodes_disconnect_command that stops PostgreSQL";
    remedies->rejoin = "Run 'repmgr node rejoin --force-rewind' on a former primary";
    deployment->design = arena_array(deployment_arena(deployment), sizeof(DesignRule));
    ARRAY_ADD(DesignRule, deployment->design, INCIDENT_NEVER_REJOINED, GIVEN_FORMER_PRIMARY, NULL,
              "repmgr leaves a former primary to 'repmgr node rejoin'");
    ARRAY_ADD(DesignRule, deployment->design, INCIDENT_NO_FAILOVER, GIVEN_STANDBY_REACHED, NULL,
              "repmgrd fails over only from a primary that it cannot connect to");
    if (g_strcmp0(json_text_at(live, "failover"), "manual") == 0) {
        remedies->failover = "Set failover = 'automatic' in repmgr.conf";
        deployment->never_fails_over = "repmgr.conf has failover = 'manual'";
    }
}

static gboolean read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error) {
    const Repmgr *repmgr = deployment->state;
    g_autofree char *dump =
        run(repmgr, site_node(deployment->site, "n1"), STRV("--dump-config"), error);
    if (!dump)
        return FALSE;
    json_t *live = json_pack("{sb}", "witness", repmgr->witness);
    json_object_set_new(settings, "repmgr", live);
    g_auto(GStrv) lines = g_strsplit(dump, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) pair = g_strsplit(*line, "|", 2);
        if (g_strv_length(pair) == 2 && g_strv_contains(tunable, pair[0]))
            json_object_set_new(live, pair[0], json_text(pair[1]));
    }
    if (!json_object_get(live, "reconnect_interval"))
        return error_set(error, ERROR_FAILED, "repmgr --dump-config shows no timers");
    *timers = timers_of(live);
    find_remedies(deployment, live);
    return streaming_read_settings(deployment, &repmgr->streaming, settings, error);
}

/* Any node whose instance answers can give the order. */
static gboolean set_paused(Deployment *deployment, gboolean paused, GError **error) {
    Repmgr *repmgr = deployment->state;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    gboolean ok = FALSE;
    for (guint i = 0; !ok && i < nodes->len; i++)
        ok = command(repmgr, nodes->pdata[i], STRV("service", paused ? "pause" : "unpause"),
                     i + 1 == nodes->len ? error : NULL);
    repmgr->paused = ok ? paused : repmgr->paused;
    return ok;
}

/* A pause that was left in force would be the lab's doing. */
static gboolean end_own_pause(const Repmgr *repmgr, Node *node, GError **error) {
    return repmgr->paused || command(repmgr, node, STRV("service", "unpause"), error);
}

/* Its own `standby switchover` needs SSH between the nodes, so these are the same steps. */
static gboolean switchover(Deployment *deployment, Node *to, GError **error) {
    Repmgr *repmgr = deployment->state;
    Node *old = NULL;
    gboolean ok = command(repmgr, to, STRV("service", "pause"), error) &&
                  switchover_begin(deployment, to, &old, error) &&
                  command(repmgr, to, STRV("standby", "promote"), error) &&
                  switchover_end(deployment, old, to, error);
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    for (guint i = 0; ok && i < nodes->len; i++)
        ok = nodes->pdata[i] == to || register_standby(repmgr, nodes->pdata[i], to, error);
    return end_own_pause(repmgr, to, ok ? error : NULL) && ok;
}

/* It refuses while the primary answers. */
static gboolean failover(Deployment *deployment, Node *to, GError **error) {
    const Repmgr *repmgr = deployment->state;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    if (!command(repmgr, to, STRV("standby", "promote"), error))
        return FALSE;
    /* One that cannot follow is for the verdict to speak of. */
    for (guint i = 0; i < nodes->len; i++)
        if (nodes->pdata[i] != to)
            command(repmgr, nodes->pdata[i],
                    STRV("standby", "follow", "--upstream-node-id", id_of(to)), NULL);
    return TRUE;
}

/* Its manual has repmgrd paused for this, lest it fail over. */
static gboolean restart(Deployment *deployment, Node *node, GError **error) {
    const Repmgr *repmgr = deployment->state;
    gboolean ok = command(repmgr, node, STRV("service", "pause"), error) &&
                  streaming_restart(deployment, node, error);
    return end_own_pause(repmgr, node, ok ? error : NULL) && ok;
}

static gboolean recreate(Deployment *deployment, Node *node, GError **error) {
    Repmgr *repmgr = deployment->state;
    Instance primary = {0};
    return streaming_recreate(deployment, node, error) &&
           claims_get_primary(deployment, &primary, error) &&
           register_standby(repmgr, node, primary.node, error) &&
           node_revive(node, PART_AGENT, error);
}

static void destroy(Deployment *deployment, gboolean keep) {
    Repmgr *repmgr = deployment->state;
    if (repmgr) {
        json_decref(repmgr->settings);
        g_free(repmgr->program);
        g_free(repmgr->daemon);
    }
    streaming_destroy(deployment, keep);
}

const Stack stack_repmgr = {
    .name = "repmgr",
    .site = "local",
    .summary = "repmgr with repmgrd's automatic failover, and optionally a witness",
    .clusters = "stacks/repmgr/clusters",
    .options = (const Option[]){INSTANCE_OPTION, {0}},
    .parts = parts,
    .parameters = "parameters",
    .plan = plan,
    .prepare = prepare,
    .deploy = deploy,
    .read_settings = read_settings,
    .claims = streaming_claims,
    .converged = converged,
    .destroy = destroy,
    .switchover = switchover,
    .restart = restart,
    .failover = failover,
    .set_paused = set_paused,
    .reloading = &reload_by_alter_system,
    .set_synchronous = streaming_set_synchronous,
    .recreate = recreate,
};
