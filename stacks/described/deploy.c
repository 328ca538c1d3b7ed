/* Carries out a description, node by node. */
#include "common/error.h"
#include "common/loop.h"
#include "stacks/described/server.h"
#include "stacks/program.h"

/* One node, and what its placeholders stand for. */
typedef struct {
    Deployment *deployment;
    const DescribedServer *server;
    Node *node;
    json_t *values;
} DescribedNode;

static json_t *placeholder_values(const DescribedServer *server, const GPtrArray *nodes,
                                  guint index) {
    const Node *node = nodes->pdata[index];
    g_autoptr(GString) addresses = g_string_new(NULL);
    for (guint i = 0; i < nodes->len; i++)
        g_string_append_printf(addresses, "%s%s", i ? "," : "", ((Node *)nodes->pdata[i])->address);
    g_autofree char *dir = server->launcher->dir(node);
    return json_pack("{ss ss so ss so ss ss}", "dir", dir, "node", node->name, "number",
                     json_sprintf("%u", index + 1), "address", node->address, "port",
                     json_sprintf("%d", server->description->port), "first",
                     ((Node *)nodes->pdata[0])->address, "addresses", addresses->str);
}

static char *run(const DescribedNode *member, const Yaml *command, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    description_add_words(builder, command, member->values);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    char *out = member->server->launcher->run(member->deployment, member->node, argv, error);
    if (!out)
        yaml_locate(command, error);
    return out;
}

static gboolean run_all(const DescribedNode *member, const Yaml *commands, GError **error) {
    for (guint i = 0; commands && i < commands->count; i++) {
        g_autofree char *out = run(member, commands->items[i], error);
        if (!out)
            return FALSE;
    }
    return TRUE;
}

static gboolean put_files(const DescribedNode *member, GError **error) {
    const Yaml *described = member->server->description->files;
    g_autoptr(json_t) files = json_object();
    for (guint i = 0; described && i < described->count; i++) {
        g_autofree char *text = description_fill(described->items[i]->text, member->values);
        json_object_set_new(files, described->keys[i]->text, json_text(text));
    }
    return member->server->launcher->put_files(member->deployment, member->node, files, error);
}

static gboolean check_version(const DescribedNode *member, GError **error) {
    const Description *description = member->server->description;
    g_autofree char *said =
        description->version ? run(member, description->version, error) : g_strdup("");
    if (!said)
        return FALSE;
    program_record_version(member->deployment, description->name, said);
    if (member->server->instances == 1 || !description->cluster_check)
        return TRUE;
    g_autoptr(GError) failure = NULL;
    g_autofree char *out = run(member, description->cluster_check, &failure);
    if (out && strstr(out, description->cluster_check_prints))
        return TRUE;
    error_set(error, ERROR_UNSUPPORTED,
              "%s %s has no cluster commands, so it cannot run on %d nodes%s%s", description->name,
              json_string_value(json_object_get(member->deployment->versions, description->name)),
              member->server->instances, failure ? ": " : "", failure ? failure->message : "");
    return error_hint(error, "use --cluster single, or a later version");
}

static gboolean serve(const DescribedNode *member, const Yaml *start, GError **error) {
    const DescribedServer *server = member->server;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    description_add_words(builder, start, member->values);
    g_autoptr(json_t) settings = json_copy(server->settings);
    json_object_update(settings, json_object_get(server->node_settings, member->node->name));
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, name, value) {
        g_autoptr(json_t) values = json_pack("{ss sO}", "name", name, "value", value);
        description_add_words(builder, server->description->setting, values);
    }
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return server->launcher->serve(member->deployment, member->node, argv, error);
}

static json_t *ask(const Deployment *deployment, Node *node, const char *sql, Micros timeout,
                   GError **error) {
    g_autofree char *conninfo = deployment_conninfo(deployment->admin, node->address);
    return node_sql(node, conninfo, sql, timeout, error);
}

static const char *first_value(json_t *rows) {
    return json_string_value(json_object_iter_value(json_object_iter(json_array_get(rows, 0))));
}

static gboolean is_ready(gpointer data, GError **why_not) {
    const DescribedNode *member = data;
    g_autoptr(json_t) rows = ask(member->deployment, member->node,
                                 member->server->description->ready, SECONDS(2), why_not);
    const char *answer = first_value(rows);
    return rows && ((answer && !g_str_equal(answer, "f")) ||
                    error_set(why_not, ERROR_FAILED, "the 'ready' query says no on %s",
                              member->node->name));
}

static gboolean await_ready(DescribedNode *member, GError **error) {
    const Description *description = member->server->description;
    g_autofree char *what = g_strdup_printf("%s on %s", description->name, member->node->name);
    return loop_until(what, is_ready, member, MILLIS(100), description->recovery, error) ||
           error_hint(error, "its output is in %s/stack", member->deployment->run_dir);
}

static gboolean start_member(DescribedNode *member, gboolean first, GError **error) {
    const Description *description = member->server->description;
    const Yaml *before = first || !description->join ? description->init : description->join;
    const Yaml *start =
        first || !description->start_joined ? description->start : description->start_joined;
    return put_files(member, error) && (!first || check_version(member, error)) &&
           run_all(member, before, error) && serve(member, start, error) &&
           await_ready(member, error) && (first || run_all(member, description->enrol, error));
}

static gboolean set_up(Deployment *deployment, Node *first, GError **error) {
    const Description *description = ((DescribedServer *)deployment->state)->description;
    for (char **sql = description->setup; sql && *sql; sql++) {
        g_autoptr(json_t) rows = ask(deployment, first, *sql, SECONDS(60), error);
        if (!rows)
            return yaml_locate(yaml_get(description->root, "setup"), error);
    }
    return TRUE;
}

/* A query that cannot be answered would otherwise show only as a cluster with no primary. */
static gboolean check_questions(Deployment *deployment, Node *first, GError **error) {
    const DescribedServer *server = deployment->state;
    g_autoptr(json_t) rows = ask(deployment, first, server->survey.sql, SECONDS(10), error);
    return rows || error_hint(error, "correct or add 'primary' and 'timeline' in %s",
                              server->description->root->file);
}

gboolean server_prepare(Deployment *deployment, GError **error) {
    return ((DescribedServer *)deployment->state)->launcher->prepare(deployment, error);
}

gboolean server_deploy(Deployment *deployment, GError **error) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    for (guint i = 0; i < nodes->len; i++) {
        g_autoptr(json_t) values = placeholder_values(deployment->state, nodes, i);
        DescribedNode member = {deployment, deployment->state, nodes->pdata[i], values};
        if (!start_member(&member, i == 0, error))
            return FALSE;
    }
    return set_up(deployment, nodes->pdata[0], error) &&
           check_questions(deployment, nodes->pdata[0], error);
}

gboolean server_read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error G_GNUC_UNUSED) {
    const DescribedServer *server = deployment->state;
    /* The settings were on the command line of a server that started. */
    json_object_set_new(
        settings, "described",
        json_pack("{sO sO}", "settings", server->settings, "nodes", server->node_settings));
    deployment_note_lone_instance(deployment);
    *timers = (Timers){.horizon = server->description->horizon,
                       .loop = SECONDS(1),
                       .settle = server->description->settle,
                       .recovery = server->description->recovery};
    return TRUE;
}

void server_claims(Deployment *deployment) {
    survey_claims(&((DescribedServer *)deployment->state)->survey, deployment);
}

gboolean server_converged(Deployment *deployment, GError **why_not) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    for (guint i = 0; i < nodes->len; i++)
        if (!is_ready(&(DescribedNode){deployment, deployment->state, nodes->pdata[i], NULL},
                      why_not))
            return FALSE;
    return TRUE;
}
