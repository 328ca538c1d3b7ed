/* From empty nodes to a whole cluster. Where it comes to the same, PostgreSQL is started first and
 * Patroni adopts it, which is quicker than its own bootstrap and changes none of its timers. */
#include "common/error.h"
#include "common/loop.h"
#include "stacks/archive/archive.h"
#include "stacks/patroni/api.h"
#include "stacks/patroni/local.h"
#include "stacks/patroni/members.h"
#include "stacks/patroni/upgrade.h"
#include "stacks/patroni/watchdog.h"
#include "stacks/postgres/instance.h"

#define BOOT_TIMEOUT SECONDS(120)

enum { WRITES_TO_A_WAKE = 3 };

static void add_bootstrap(const PatroniLab *lab, json_t *config) {
    json_t *initdb = json_pack("[s {ss} {ss}]", "no-locale", "encoding", "UTF8", "auth", "trust");
    json_array_extend(initdb, json_at(config, "bootstrap.initdb"));
    json_put(config, "bootstrap",
             json_pack("{sO so s[ss]}", "dcs", lab->config.dynamic, "initdb", initdb, "pg_hba",
                       "host all all samenet trust", "host replication all samenet trust"));
}

static json_t *member_config(const Deployment *deployment, const Node *node) {
    const PatroniLab *lab = deployment->state;
    g_autofree char *data = instance_data_dir(node);
    json_t *config = json_deep_copy(
        json_array_get(lab->config.members, patroni_member_index(&lab->config, node->name)));
    json_put(config, "scope", json_string(PATRONI_SCOPE));
    json_put(config, "name", json_string(patroni_member_name(node)));
    json_put(config, lab->store->section, lab->store->settings(deployment, node));
    if (lab->bootstraps)
        add_bootstrap(lab, config);
    else
        json_object_del(config, "bootstrap");
    json_put(config, "restapi.listen", json_sprintf("%s:%d", node->address, PATRONI_API_PORT));
    json_put(config, "restapi.connect_address",
             json_sprintf("%s:%d", node->address, PATRONI_API_PORT));
    json_put(config, "postgresql.listen", json_string("0.0.0.0:5432"));
    json_put(config, "postgresql.connect_address", json_sprintf("%s:5432", node->address));
    json_put(config, "postgresql.data_dir", json_text(data));
    json_put(config, "postgresql.bin_dir", json_text(lab->postgres->bindir));
    json_put(config, "postgresql.authentication.superuser.username", json_string("postgres"));
    json_put(config, "postgresql.authentication.replication.username",
             json_string(INSTANCE_REPLICATOR));
    json_put(config, "postgresql.parameters.unix_socket_directories",
             json_string("/run/postgresql"));
    json_put(config, "postgresql.basebackup.checkpoint", json_string("fast"));
    return config;
}

static gboolean start_patroni(Deployment *deployment, Node *node, GError **error) {
    const PatroniProgram *program = &patroni_lab_of(deployment)->program;
    g_autoptr(json_t) config = member_config(deployment, node);
    g_autoptr(json_t) watchdog = json_incref(json_at(config, "watchdog"));
    if (!patroni_watchdog_attach(deployment, node, watchdog, config, error))
        return FALSE;
    g_autofree char *text = yaml_from_json(config);
    g_autofree char *path = g_build_filename(node->dir, "patroni.yml", NULL);
    return node_write_file(node, path, text, FALSE, error) &&
           patroni_start_service(deployment, node, (const char *const *)program->argv,
                                 (const char *const *)program->env, error);
}

/* Each change of this key, even by a space, wakes the members' loops. */
static gboolean write_config(gpointer data, GError **error) {
    Deployment *deployment = data;
    PatroniLab *lab = deployment->state;
    g_autoptr(json_t) dynamic = json_copy(lab->config.dynamic);
    if (lab->bootstraps)
        json_object_del(dynamic, "pause");
    g_autofree char *line = json_line(dynamic);
    gboolean wakes = lab->bootstraps || patroni_logical_slots(&lab->config);
    g_autofree char *text =
        g_strconcat(line, wakes && lab->writes++ / WRITES_TO_A_WAKE % 2 ? " " : "", NULL);
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    return patroni_store_put(lab->store, members->pdata[0], "config", text, error);
}

static gboolean has_leader(gpointer deployment, GError **why_not) {
    Claims seen;
    if (!claims_get_recent(deployment, &seen, why_not))
        return FALSE;
    if (!seen.primary)
        return error_set(why_not, ERROR_FAILED, "see stack/n%d-patroni.log",
                         patroni_first_leader(patroni_config_of(deployment)) + 1);
    return TRUE;
}

static gboolean is_recorded(Deployment *deployment, GError **why_not) {
    g_autoptr(json_t) keys =
        patroni_store_read(patroni_lab_of(deployment)->store, deployment->site, why_not);
    g_autoptr(json_t) names = patroni_member_names(deployment);
    return keys && patroni_has_recorded(patroni_config_of(deployment), keys, names, why_not);
}

/* Patroni restarts each standby to give it a logical slot, which must not fall into the run. */
static gboolean has_slots(Deployment *deployment, GError **why_not) {
    const PatroniConfig *config = patroni_config_of(deployment);
    int logical = patroni_logical_slots(config);
    for (int i = 0; logical && i < config->instances; i++) {
        Node *node = deployment->site->nodes->pdata[i];
        if (!patroni_member_may_lead(config, i))
            continue;
        g_autoptr(json_t) rows =
            instance_sql(deployment, node,
                         "SELECT FROM pg_replication_slots WHERE slot_type = 'logical'", why_not);
        if (!rows)
            return FALSE;
        if ((int)json_array_size(rows) < logical)
            return error_set(why_not, ERROR_FAILED, "%s lacks a permanent logical slot",
                             node->name);
    }
    return TRUE;
}

static gboolean is_ready(gpointer deployment, GError **why_not) {
    if (has_slots(deployment, why_not) && is_recorded(deployment, why_not) &&
        patroni_converged(deployment, why_not))
        return TRUE;
    write_config(deployment, NULL);
    return FALSE;
}

/* Whether servers that the lab makes, all alike and each with a slot on the first, would differ
 * from those that Patroni makes. */
static gboolean needs_bootstrap(const Deployment *deployment) {
    const PatroniConfig *config = patroni_config_of(deployment);
    gboolean needs = json_is_false(json_at(config->dynamic, "postgresql.use_slots"));
    for (int i = 0; i < config->instances; i++)
        needs |= ((Node *)deployment->site->nodes->pdata[i])->alias ||
                 patroni_member_has(config, i, "tags.replicatefrom") ||
                 patroni_member_has(config, i, "postgresql.parameters") ||
                 json_array_size(patroni_member_has(config, i, "bootstrap.initdb"));
    return needs;
}

/* Patroni removes slots of members that it does not know, so it starts after the copies. */
static gboolean make_servers(Deployment *deployment, Node *first, GError **error) {
    const PatroniLab *lab = deployment->state;
    /* Patroni sets these on a server that it starts, but not on one that it adopts. */
    g_autoptr(json_t) parameters = json_pack("{ss}", "cluster_name", PATRONI_SCOPE);
    json_object_update(parameters, lab->config.parameters);
    json_object_update(parameters, json_at(lab->config.dynamic, "postgresql.parameters"));
    return instance_make_cluster(deployment, lab->postgres, first, parameters, NULL,
                                 deployment->archive ? deployment->archive->node : NULL, error);
}

static gboolean start_leader(Deployment *deployment, Node *first, GError **error) {
    const PatroniLab *lab = deployment->state;
    return (lab->bootstraps || make_servers(deployment, first, error)) &&
           loop_until(lab->store->title, write_config, deployment, MILLIS(50), BOOT_TIMEOUT,
                      error) &&
           start_patroni(deployment, first, error) &&
           loop_until("Patroni to take the lock", has_leader, deployment, MILLIS(50), BOOT_TIMEOUT,
                      error) &&
           (!lab->bootstraps || instance_admit_clients(first, error));
}

gboolean patroni_boot(Deployment *deployment, GError **error) {
    PatroniLab *lab = deployment->state;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    Node *first = nodes->pdata[patroni_first_leader(&lab->config)];
    lab->bootstraps = needs_bootstrap(deployment);
    gboolean ok = lab->store->start(deployment, lab->store_program, &lab->program, error) &&
                  archive_start(deployment, error) && start_leader(deployment, first, error);
    for (guint i = 0; ok && i < nodes->len; i++)
        ok = nodes->pdata[i] == first || start_patroni(deployment, nodes->pdata[i], error);
    ok = ok && loop_until("the Patroni cluster to form", is_ready, deployment, MILLIS(250),
                          BOOT_TIMEOUT, error);
    gboolean bootstrapped = lab->bootstraps;
    gboolean pauses = bootstrapped && json_at(lab->config.dynamic, "pause");
    lab->bootstraps = FALSE;
    return ok && (!pauses || write_config(deployment, error)) && archive_open(deployment, error) &&
           (!bootstrapped || archive_back_up(deployment, error));
}
