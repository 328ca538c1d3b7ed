/* The stack `planted`: streaming replication under our own failover manager, in which a defect can
 * be planted. What it then does is known beforehand, so its runs test the lab. */
#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/planted/manager.h"
#include "stacks/postgres/streaming.h"

/* A node's agent is pglab, and so is whatever it starts under this name. */
#define PGLAB "/proc/self/exe"

typedef struct {
    Streaming streaming;
    Defect defect;
} Planted;

static gboolean read_cluster(const Yaml *cluster, gpointer data, GError **error) {
    Planted *planted = data;
    return streaming_read(cluster, &planted->streaming, error) &&
           defect_read(cluster, &planted->defect, error);
}

static gboolean plan(Deployment *deployment, GError **error) {
    Planted *planted = deployment->state = g_new0(Planted, 1);
    /* PostgreSQL's own waits would outlast the manager's. */
    planted->streaming.parameters =
        json_pack("{ss ss ss}", "wal_retrieve_retry_interval", "100ms", "wal_receiver_timeout",
                  "5s", "wal_sender_timeout", "5s");
    planted->streaming.survey.sql =
        "SELECT term > 0 AND NOT pg_is_in_recovery() AS leads, term, " SURVEY_SYNCHRONOUS
        " AS synchronous FROM CAST(current_setting('planted.term', true) AS int) AS term";
    if (!cluster_read(deployment, STRV(STREAMING_KEYS, DEFECT_KEYS), read_cluster, planted, error))
        return FALSE;
    site_add_databases(deployment->site, planted->streaming.instances);
    site_add_node(deployment->site, "control", FALSE, TRUE);
    return TRUE;
}

static json_t *describe_defect(const Defect *defect) {
    return json_pack("{ss so so}", "defect", defect->kind->name, "after",
                     json_sprintf("%gs", IN_SECONDS(defect->after)), "lasts",
                     json_sprintf("%gs", IN_SECONDS(defect->lasts)));
}

static gboolean start_manager(Deployment *deployment, Node *node, GError **error) {
    const Planted *planted = deployment->state;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    g_autoptr(json_t) settings = describe_defect(&planted->defect);
    json_t *addresses = json_array();
    for (guint i = 0; i < nodes->len; i++) {
        json_array_append_new(addresses, json_string(((Node *)nodes->pdata[i])->address));
        if (nodes->pdata[i] == node)
            json_put(settings, "self", json_integer(i));
    }
    g_autofree char *data = instance_data_dir(node);
    json_put(settings, "instances", addresses);
    json_put(settings, "monitor", json_string(site_node(deployment->site, "control")->address));
    json_put(settings, "bindir", json_text(planted->streaming.postgres->bindir));
    json_put(settings, "dir", json_text(node->database ? data : node->dir));
    g_autofree char *text = json_line(settings);
    NodeCommand command = {.argv = STRV(PGLAB, MANAGER_COMMAND,
                                        node->database ? MANAGER_KEEPER : MANAGER_MONITOR, text)};
    /* A keeper takes the place of the service "postgres": only it may start the server again. */
    return node->database
               ? deployment_start(deployment, node, "postgres", PART_AGENT, command, error)
               : deployment_start(deployment, node, MANAGER_MONITOR, PART_STORE, command, error);
}

static gboolean has_keeper(Deployment *deployment, Node *node, GError **why_not) {
    g_autoptr(json_t) rows = instance_sql(
        deployment, node,
        "SELECT FROM pg_stat_activity WHERE application_name = '" MANAGER_KEEPER "'", why_not);
    return rows && (json_array_size(rows) ||
                    error_set(why_not, ERROR_FAILED, "no keeper is at work on %s", node->name));
}

static gboolean converged(Deployment *deployment, GError **why_not) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    gboolean whole = streaming_whole(deployment, deployment->state, why_not);
    for (guint i = 0; whole && i < nodes->len; i++)
        whole = has_keeper(deployment, nodes->pdata[i], why_not);
    return whole;
}

static gboolean is_whole(gpointer deployment, GError **why_not) {
    return converged(deployment, why_not);
}

/* The keepers start the standbys again, so that none streams until its keeper has set it up. */
static gboolean deploy(Deployment *deployment, GError **error) {
    Streaming *streaming = deployment->state;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    gboolean ok = streaming_deploy(deployment, streaming, error);
    for (guint i = 1; ok && i < nodes->len; i++)
        ok = streaming_stop(streaming, nodes->pdata[i], "fast", error);
    ok = ok && start_manager(deployment, site_node(deployment->site, "control"), error);
    for (guint i = 0; ok && i < nodes->len; i++)
        ok = start_manager(deployment, nodes->pdata[i], error);
    return ok && loop_until("the keepers", is_whole, deployment, MILLIS(100), SECONDS(60), error);
}

static gboolean read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error) {
    const Planted *planted = deployment->state;
    json_object_set_new(settings, "planted", describe_defect(&planted->defect));
    /* `settle` outlasts a failover. A defect whose `after` is longer comes too late to be seen. */
    *timers = (Timers){
        .horizon = SECONDS(5), .loop = MANAGER_BEAT, .settle = SECONDS(4), .recovery = SECONDS(15)};
    return streaming_read_settings(deployment, &planted->streaming, settings, error);
}

static gboolean switchover(Deployment *deployment, Node *to, GError **error) {
    Node *control = site_node(deployment->site, "control");
    g_autofree char *path = g_build_filename(control->dir, MANAGER_SWITCHOVER_FILE, NULL);
    return node_write_file(control, path, to->name + strlen("n"), FALSE, error);
}

static const Part parts[] = {
    POSTGRES_PART,
    {.name = PART_AGENT,
     .pattern = "^" PGLAB " " MANAGER_COMMAND " " MANAGER_KEEPER " ",
     .log_words = MANAGER_LOG_PREFIX},
    {.name = PART_STORE, .pattern = "^" PGLAB " " MANAGER_COMMAND " " MANAGER_MONITOR " "},
    {0},
};

const Stack stack_planted = {
    .name = "planted",
    .site = "local",
    .summary = "a small failover manager with a planted defect, to test the lab itself",
    .clusters = "stacks/planted/clusters",
    .options = (const Option[]){INSTANCE_OPTION, {0}},
    .parts = parts,
    .rewind_pattern = "pg_rewind",
    .plan = plan,
    .prepare = streaming_prepare,
    .deploy = deploy,
    .read_settings = read_settings,
    .claims = streaming_claims,
    .converged = converged,
    .destroy = streaming_destroy,
    .switchover = switchover,
};
