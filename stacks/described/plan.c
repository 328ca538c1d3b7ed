/* A described server's cluster file. */
#include "common/error.h"
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/described/described.h"
#include "stacks/described/server.h"
#include "stacks/zones.h"

static gboolean read_node_settings(DescribedServer *server, const Yaml *nodes, GError **error) {
    if (nodes && !yaml_expect(nodes, YAML_MAP, error))
        return FALSE;
    for (guint i = 0; nodes && i < nodes->count; i++) {
        const char *name = nodes->keys[i]->text;
        if (name[0] != 'n' || name[1] == '0' ||
            !g_ascii_string_to_unsigned(name + 1, 10, 1, server->instances, NULL, NULL))
            return yaml_error(nodes->keys[i], error, "there is no node '%.40s', only n1 to n%d",
                              name, server->instances);
        json_t *settings = json_object();
        json_object_set_new(server->node_settings, name, settings);
        if (!cluster_settings(nodes->items[i], NULL, settings, error))
            return FALSE;
        json_object_del(settings, ZONE_KEY);
        if (!json_object_size(settings))
            json_object_del(server->node_settings, name);
    }
    return TRUE;
}

static gboolean read_cluster(const Yaml *cluster, gpointer data, GError **error) {
    DescribedServer *server = data;
    const Description *description = server->description;
    const Yaml *instances = yaml_require(cluster, "instances", error);
    if (!instances || !yaml_int(instances, 1, STACK_MAX_INSTANCES, &server->instances, error) ||
        !cluster_settings(yaml_get(cluster, "settings"), NULL, server->settings, error) ||
        !read_node_settings(server, yaml_get(cluster, "nodes"), error))
        return FALSE;
    if (server->instances > 1 && !description->join && !description->enrol &&
        !description->start_joined) {
        error_set(error, ERROR_UNSUPPORTED, "%s does not say how a second node joins",
                  description->root->file);
        return error_hint(error,
                          "give it 'join', 'start_joined' or 'enrol', or use --cluster single");
    }
    if (!description->setting &&
        json_object_size(server->settings) + json_object_size(server->node_settings) > 0)
        return yaml_error(cluster, error,
                          "there are settings, but %s has no 'setting' to pass them",
                          description->root->file);
    return TRUE;
}

gboolean server_plan(Deployment *deployment, const Launcher *launcher, GError **error) {
    g_autoptr(Yaml) root = described_root(deployment, error);
    Description *description = root ? description_new(root, error) : NULL;
    if (!description)
        return FALSE;
    DescribedServer *server = deployment->state = g_new(DescribedServer, 1);
    *server = (DescribedServer){.description = description,
                                .launcher = launcher,
                                .settings = json_object(),
                                .node_settings = json_object()};
    if (!cluster_read(deployment, STRV("instances", "settings", "nodes"), read_cluster, server,
                      error))
        return FALSE;

    server->survey.foreign = TRUE;
    server->survey.sql = server->survey_sql =
        g_strdup_printf("SELECT (%s\n) AS leads, (%s\n) AS term",
                        description->any_node_acks ? "true" : description->primary,
                        description->timeline ? description->timeline : SURVEY_TIMELINE);
    Part *parts = arena_take(deployment_arena(deployment), g_new0(Part, 3), g_free);
    parts[0] = (Part)POSTGRES_PART;
    parts[0].ports[0] = description->port;
    parts[0].restart.when = description->restart;
    parts[1] = launcher->store;
    deployment->parts = parts;
    deployment->login = g_strdup_printf("%s port=%d", description->login, description->port);
    deployment->admin = g_strdup_printf("%s port=%d", description->admin, description->port);
    deployment->server_sql = g_strdup(description->server);
    deployment->timeline_sql = g_strdup(description->timeline);
    deployment->any_node_acks = description->any_node_acks && server->instances > 1;
    /* Each node's clients use the instance beside them. */
    if (deployment->any_node_acks)
        deployment->service = g_strdup("127.0.0.1");
    site_add_databases(deployment->site, server->instances);
    site_add_node(deployment->site, "control", FALSE, TRUE);
    return TRUE;
}

void server_destroy(Deployment *deployment, gboolean keep G_GNUC_UNUSED) {
    DescribedServer *server = g_steal_pointer(&deployment->state);
    if (!server)
        return;
    survey_clear(&server->survey);
    description_free(server->description);
    json_decref(server->settings);
    json_decref(server->node_settings);
    g_free(server->survey_sql);
    g_free(server);
}
