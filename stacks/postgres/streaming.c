#include "stacks/postgres/streaming.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/pq.h"
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/postgres/remedies.h"
#include "stacks/program.h"

static gboolean is_reserved(const char *name) {
    return instance_parameter_is_reserved(name) ||
           g_ascii_strcasecmp(name, "synchronous_standby_names") == 0;
}

static const char tag[] = "Streaming";

Streaming *streaming_of(const Deployment *deployment) {
    Streaming *streaming = deployment->state;
    g_assert(streaming && streaming->tag == tag);
    return streaming;
}

const Postgres *streaming_postgres(const Deployment *deployment, const Node *node) {
    const Streaming *streaming = streaming_of(deployment);
    guint index = 0;
    g_ptr_array_find(deployment->site->nodes, node, &index);
    return streaming->upgraded[index].bindir ? &streaming->upgraded[index] : streaming->postgres;
}

gboolean streaming_read(const Yaml *cluster, gpointer data, GError **error) {
    Streaming *streaming = data;
    streaming->tag = tag;
    if (!streaming->parameters)
        streaming->parameters = json_object();
    const Yaml *instances = yaml_require(cluster, "instances", error);
    return instances && yaml_int(instances, 1, STACK_MAX_INSTANCES, &streaming->instances, error) &&
           yaml_int(yaml_get(cluster, "synchronous"), 0, streaming->instances - 1,
                    &streaming->synchronous, error) &&
           cluster_settings(yaml_get(cluster, "parameters"), is_reserved, streaming->parameters,
                            error);
}

gboolean streaming_prepare(Deployment *deployment, GError **error) {
    Streaming *streaming = streaming_of(deployment);
    streaming->postgres = instance_prepare(deployment, error);
    return streaming->postgres != NULL;
}

void streaming_claims(Deployment *deployment) {
    survey_claims(&streaming_of(deployment)->survey, deployment);
}

void streaming_destroy(Deployment *deployment, gboolean keep G_GNUC_UNUSED) {
    g_autofree Streaming *streaming = g_steal_pointer(&deployment->state);
    if (streaming) {
        survey_clear(&streaming->survey);
        json_decref(streaming->parameters);
        g_clear_pointer(&streaming->postgres, postgres_free);
    }
}

/* The same on every node: a primary never matches its own name. */
static char *standby_names(const Streaming *streaming) {
    GString *names = g_string_new(NULL);
    for (int i = 1; streaming->synchronous && i <= streaming->instances; i++) {
        if (i == 1)
            g_string_append_printf(names, "ANY %d (", streaming->synchronous);
        g_string_append_printf(names, "n%d%s", i, i < streaming->instances ? ", " : ")");
    }
    return g_string_free(names, FALSE);
}

typedef struct {
    Deployment *deployment;
    const Streaming *streaming;
    Instance primary;
} StreamingGoal;

static gboolean reached(gpointer data, GError **why_not) {
    const StreamingGoal *goal = data;
    return instance_replicating(goal->deployment, &goal->primary, goal->streaming->instances - 1,
                                goal->streaming->synchronous, why_not);
}

gboolean streaming_deploy(Deployment *deployment, Streaming *streaming, GError **error) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    g_assert(streaming == streaming_of(deployment) && streaming->instances == (int)nodes->len);
    Node *first = nodes->pdata[0];
    /* A standby gets its slot on a new primary only after the promotion. */
    g_autoptr(json_t) parameters = json_pack("{ss}", "wal_keep_size", "128MB");
    json_object_update(parameters, streaming->parameters);
    g_autofree char *names = standby_names(streaming);
    json_object_set_new(parameters, "synchronous_standby_names", json_string(names));
    if (!instance_make_cluster(deployment, streaming->postgres, first, parameters, PART_POSTGRES,
                               NULL, error))
        return FALSE;
    StreamingGoal goal = {deployment, streaming, {.node = first}};
    g_strlcpy(goal.primary.address, first->address, sizeof goal.primary.address);
    return loop_until("the standbys", reached, &goal, MILLIS(100), SECONDS(120), error);
}

gboolean streaming_whole(Deployment *deployment, const Streaming *streaming, GError **why_not) {
    StreamingGoal goal = {deployment, streaming, {0}};
    return claims_get_primary(deployment, &goal.primary, why_not) && reached(&goal, why_not);
}

gboolean streaming_read_settings(Deployment *deployment, const Streaming *streaming,
                                 json_t *settings, GError **error) {
    Instance primary = {0};
    json_t *live = json_object();
    json_object_set_new(settings, "parameters", live);
    return claims_get_primary(deployment, &primary, error) &&
           instance_check_parameters(deployment, &primary, streaming->parameters, live, error) &&
           remedies_read_postgres(deployment, &primary, NULL, error) &&
           streaming_whole(deployment, streaming, error);
}

gboolean streaming_alter(Deployment *deployment, Node *node, const char *name, const char *value,
                         GError **error) {
    g_autofree char *literal = value ? pq_literal(value) : NULL;
    g_autofree char *sql = g_strdup_printf("ALTER SYSTEM SET %s = %s", name, literal ?: "DEFAULT");
    return streaming_do(deployment, node, sql, error) &&
           streaming_do(deployment, node, "SELECT pg_reload_conf()", error);
}

gboolean streaming_set_synchronous(Deployment *deployment, int standbys, GError **error) {
    Streaming *streaming = streaming_of(deployment);
    Instance primary = {0};
    if (!claims_get_primary(deployment, &primary, error))
        return FALSE;
    streaming->synchronous = standbys;
    g_autofree char *names = standby_names(streaming);
    if (!streaming_alter(deployment, primary.node, "synchronous_standby_names", names, error))
        return FALSE;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    for (guint i = 0; i < nodes->len; i++)
        if (nodes->pdata[i] != primary.node)
            streaming_alter(deployment, nodes->pdata[i], "synchronous_standby_names", names, NULL);
    return TRUE;
}

gboolean streaming_stop(const Streaming *streaming, Node *node, const char *mode, GError **error) {
    g_autofree char *pg_ctl = g_build_filename(streaming->postgres->bindir, "pg_ctl", NULL);
    g_autofree char *data = instance_data_dir(node);
    /* A fast stop waits up to wal_sender_timeout, a minute, for a standby that is silent. */
    return node_expect_end(node, "postgres", TRUE, error) &&
           program_run(node, STRV(pg_ctl, "stop", "-D", data, "-m", mode, "-t", "80"), SECONDS(90),
                       error);
}

gboolean streaming_restart(Deployment *deployment, Node *node, GError **error) {
    const Streaming *streaming = streaming_of(deployment);
    return streaming_stop(streaming, node, "fast", error) &&
           instance_start(deployment, streaming_postgres(deployment, node), node, PART_POSTGRES,
                          error);
}

gboolean streaming_recreate(Deployment *deployment, Node *node, GError **error) {
    Streaming *streaming = streaming_of(deployment);
    Instance primary = {0};
    if (!claims_get_primary(deployment, &primary, error))
        return FALSE;
    if (node == primary.node)
        return error_set(error, ERROR_FAILED, "%s is the primary, and there is nothing to copy",
                         node->name);
    g_autofree char *source = deployment_conninfo(deployment->admin, primary.address);
    g_autoptr(json_t) reached = node_sql(node, source, "SELECT 1", SECONDS(5), error);
    if (!reached)
        return error_context(error, "%s could not copy the primary, so its data is kept",
                             node->name);
    /* It may be down already. */
    streaming_stop(streaming, node, "immediate", NULL);
    g_autofree char *data = instance_data_dir(node);
    return program_run(node, STRV("rm", "-rf", data), SECONDS(60), error) &&
           instance_clone(deployment, streaming_postgres(deployment, node), primary.node, node,
                          PART_POSTGRES, error);
}

gboolean streaming_do(const Deployment *deployment, Node *node, const char *sql, GError **error) {
    g_autoptr(json_t) rows = instance_sql(deployment, node, sql, error);
    return rows != NULL;
}
