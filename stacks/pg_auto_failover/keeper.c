#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "stacks/pg_auto_failover/formation.h"
#include "stacks/program.h"

#define LOG_NAME "postgres.log"

/* pg_autoctl's command line and environment on one node. */
typedef struct {
    char **argv, **env;
    NodeCommand command;
} KeeperCommand;

static void invocation_clear(KeeperCommand *invocation) {
    g_strfreev(invocation->argv);
    g_strfreev(invocation->env);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeeperCommand, invocation_clear)

static KeeperCommand invoke(const Deployment *deployment, const Node *node,
                            const char *const *args) {
    const Formation *formation = deployment->state;
    g_autofree char *data = instance_data_dir(node);
    g_autofree char *path =
        g_strconcat(formation->streaming.postgres->bindir, ":/usr/bin:/bin", NULL);
    char **env = g_environ_setenv(NULL, "PGDATA", data, TRUE);
    env = g_environ_setenv(env, "PATH", path, TRUE);
    env = g_environ_setenv(env, "PGUSER", "postgres", TRUE);
    /* Its configuration and state belong on the node's disk. */
    env = g_environ_setenv(env, "HOME", node->dir, TRUE);
    char **argv = program_argv(STRV(formation->program), args);
    return (KeeperCommand){
        argv, env, {.argv = (const char *const *)argv, .env = (const char *const *)env}};
}

char *keeper_run(const Deployment *deployment, Node *node, const char *const *args,
                 GError **error) {
    g_auto(KeeperCommand) invocation = invoke(deployment, node, args);
    return node_exec(node, &invocation.command, SECONDS(180), error);
}

static gboolean command(const Deployment *deployment, Node *node, const char *const *args,
                        GError **error) {
    g_autofree char *out = keeper_run(deployment, node, args, error);
    return out != NULL;
}

static gboolean start(const Deployment *deployment, Node *node, GError **error) {
    g_auto(KeeperCommand) invocation = invoke(deployment, node, STRV("run"));
    return deployment_start(deployment, node, "pg_autoctl",
                            node->database ? PART_AGENT : PART_STORE, invocation.command, error);
}

/* pg_autoctl adopts a stopped instance, which then has the lab's roles and parameters. */
static gboolean create_instance(Deployment *deployment, Node *node, json_t *parameters,
                                GError **error) {
    const Formation *formation = deployment->state;
    g_autoptr(json_t) all = json_pack("{ss}", "log_filename", LOG_NAME);
    json_object_update(all, parameters);
    return instance_make(formation->streaming.postgres, node, all, error);
}

static gboolean create_monitor(Deployment *deployment, GError **error) {
    const Formation *formation = deployment->state;
    Node *node = site_node(deployment->site, "control");
    g_autoptr(json_t) parameters = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (formation->monitor, name, value) {
        g_autofree char *full = g_strconcat("pgautofailover.", name, NULL);
        json_object_set(parameters, full, value);
    }
    return create_instance(deployment, node, parameters, error) &&
           command(
               deployment, node,
               STRV("create", "monitor", "--hostname", node->address, "--skip-pg-hba", "--no-ssl"),
               error) &&
           start(deployment, node, error);
}

static gboolean add_node(Deployment *deployment, Node *node, GError **error) {
    const Formation *formation = deployment->state;
    g_autofree char *monitor = g_strdup_printf("postgres://autoctl_node@%s:5432/pg_auto_failover",
                                               site_node(deployment->site, "control")->address);
    gboolean ok = command(
        deployment, node,
        STRV("create", "postgres", "--name", node->name, "--hostname", node->address, "--monitor",
             monitor, "--username", "postgres", "--dbname", "app", "--skip-pg-hba", "--no-ssl",
             "--replication-quorum", formation->replication_quorum ? "true" : "false"),
        error);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (formation->timeout, name, value) {
        g_autofree char *full = g_strconcat("timeout.", name, NULL);
        ok = ok && command(deployment, node, STRV("config", "set", full, json_string_value(value)),
                           error);
    }
    return ok && start(deployment, node, error);
}

gboolean keeper_deploy(Deployment *deployment, GError **error) {
    const Formation *formation = deployment->state;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    gboolean ok =
        create_monitor(deployment, error) &&
        create_instance(deployment, nodes->pdata[0], formation->streaming.parameters, error) &&
        monitor_await(deployment, 0, error);
    for (int i = 0; ok && i < (int)nodes->len; i++)
        ok =
            add_node(deployment, nodes->pdata[i], error) && monitor_await(deployment, i + 1, error);
    return ok && monitor_apply_replication(deployment, error) &&
           monitor_await(deployment, (int)nodes->len, error);
}

/* The keeper takes its instance down with it, and its unit's Restart=always brings both back. */
gboolean keeper_restart(Deployment *deployment, Node *node, GError **error) {
    return command(deployment, node, STRV("stop"), error);
}

/* Dropping a node may lower number_sync_standbys. */
gboolean keeper_recreate(Deployment *deployment, Node *node, GError **error) {
    if (!node_expect_end(node, "pg_autoctl", TRUE, error))
        return FALSE;
    if (!command(deployment, node, STRV("drop", "node", "--destroy"), error)) {
        /* It may have stopped the keeper before it failed. */
        node_expect_end(node, "pg_autoctl", FALSE, NULL);
        node_revive(node, PART_AGENT, NULL);
        return FALSE;
    }
    return add_node(deployment, node, error) && monitor_apply_replication(deployment, error);
}

static void save(const Deployment *deployment, const char *owner, const char *name,
                 const char *text) {
    g_autofree char *path = g_strdup_printf("%s/stack/%s-%s", deployment->run_dir, owner, name);
    if (text)
        file_write(path, text, -1, NULL);
}

void keeper_collect(Deployment *deployment) {
    g_autoptr(json_t) events =
        monitor_sql(deployment,
                    "SELECT eventtime, nodename, reportedstate, goalstate, description "
                    "FROM pgautofailover.event ORDER BY eventid",
                    NULL);
    g_autofree char *text = events ? json_pretty(events) : NULL;
    save(deployment, "monitor", "events.json", text);
    for (guint i = 0; i < deployment->site->nodes->len; i++) {
        Node *node = deployment->site->nodes->pdata[i];
        g_autofree char *data = instance_data_dir(node);
        g_autofree char *path = g_build_filename(data, "log", LOG_NAME, NULL);
        g_autofree char *log = node_exec(
            node, &(NodeCommand){.argv = STRV("tail", "-c", "1M", path)}, SECONDS(10), NULL);
        save(deployment, node->name, "postgres.txt", log);
    }
}
