#include "stacks/postgres/reload.h"

#include "common/error.h"
#include "common/pq.h"
#include "stacks/postgres/streaming.h"

#define PARAMETERS "parameters."

gboolean reload_check_parameter(const char *name, GError **error) {
    return !instance_parameter_is_reserved(name) ||
           error_set(error, ERROR_INPUT,
                     "%.60s cannot be set: the lab chooses commands, files and addresses itself",
                     name);
}

gboolean reload_has_parameter(const Deployment *deployment, const Instance *instance,
                              const char *name, const json_t *value, GError **why_not) {
    if (json_is_null(value))
        return TRUE;
    g_autofree char *asked = instance_value_text(value);
    g_autofree char *literal = pq_literal(asked);
    g_autofree char *conninfo = deployment_conninfo(deployment->admin, instance->address);
    /* PostgreSQL shows 1024MB as 1GB, but its files have the value as it was written. */
    g_autofree char *sql =
        g_strdup_printf("SELECT current_setting('%1$s') AS live, %2$s IN (current_setting('%1$s'), "
                        "(SELECT setting FROM pg_settings WHERE lower(name) = lower('%1$s')), "
                        "(SELECT setting FROM pg_file_settings WHERE lower(name) = lower('%1$s') "
                        "ORDER BY seqno DESC LIMIT 1)) AS has",
                        name, literal);
    g_autoptr(json_t) rows = node_sql(instance->node, conninfo, sql, SECONDS(5), why_not);
    const json_t *row = json_array_get(rows, 0);
    return row && (g_strcmp0(json_text_at(row, "has"), "t") == 0 ||
                   error_set(why_not, ERROR_FAILED, "%s is %s, not %s", name,
                             json_text_at(row, "live"), asked));
}

static gboolean check(const char *key, const json_t *value G_GNUC_UNUSED,
                      gboolean of_node G_GNUC_UNUSED, GError **error) {
    if (!g_str_has_prefix(key, PARAMETERS))
        return error_set(error, ERROR_INPUT,
                         "this stack can reload only PostgreSQL's settings; write " PARAMETERS
                         "NAME");
    if (g_ascii_strcasecmp(key, PARAMETERS "synchronous_standby_names") == 0)
        return error_set(error, ERROR_INPUT, "use the step 'synchronous' for this");
    return reload_check_parameter(key + strlen(PARAMETERS), error);
}

static gboolean change_on(Deployment *deployment, Node *node, json_t *settings, GError **error) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, key, value) {
        g_autofree char *text = json_is_null(value) ? NULL : instance_value_text(value);
        if (!streaming_alter(deployment, node, key + strlen(PARAMETERS), text, error))
            return error_context(error, "on %s", node->name);
    }
    return TRUE;
}

static gboolean change(Deployment *deployment, Node *node, json_t *settings, GError **error) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < nodes->len; i++)
        if (!node || node == nodes->pdata[i])
            ok = change_on(deployment, nodes->pdata[i], settings, error);
    return ok;
}

static gboolean is_done(Deployment *deployment, const Instance *instance, json_t *settings,
                        GError **why_not) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, key, value)
        if (!reload_has_parameter(deployment, instance, key + strlen(PARAMETERS), value, why_not))
            return FALSE;
    return TRUE;
}

const Reloading reload_by_alter_system = {check, change, is_done};
