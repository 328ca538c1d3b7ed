#include "stacks/cluster.h"

#include "common/error.h"

static gboolean read_checked(const Yaml *cluster, const char *const *keys, ClusterReader read,
                             gpointer data, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "description");
    g_strv_builder_addv(builder, (const char **)keys);
    g_auto(GStrv) known = g_strv_builder_end(builder);
    return yaml_check_keys(cluster, (const char *const *)known, error) &&
           read(cluster, data, error);
}

gboolean cluster_read(const Deployment *deployment, const char *const *keys, ClusterReader read,
                      gpointer data, GError **error) {
    if (!read_checked(deployment->cluster, keys, read, data, error))
        return FALSE;
    if (!json_object_size(deployment->overrides))
        return TRUE;
    g_autoptr(json_t) config = deployment_config(deployment);
    g_autofree char *text = yaml_from_json(config);
    g_autofree char *source = g_strconcat(deployment->cluster->file, " after --set", NULL);
    g_autoptr(Yaml) merged = yaml_parse(source, text, strlen(text), error);
    return merged && read_checked(merged, keys, read, data, error);
}

static gboolean add_settings(const Yaml *map, const char *prefix, ClusterReserved reserved,
                             json_t *settings, GError **error) {
    for (guint i = 0; i < map->count; i++) {
        const Yaml *key = map->keys[i];
        const Yaml *value = map->items[i];
        g_autofree char *name = g_strjoin(*prefix ? "." : "", prefix, key->text, NULL);
        if (!g_regex_match_simple("\\A[a-zA-Z_][\\w.-]{0,200}\\z", name, G_REGEX_RAW, 0))
            return yaml_error(key, error, "'%.40s' is not the name of a setting", name);
        if (reserved && reserved(name))
            return yaml_error(key, error, "only the lab may set %s; remove it", name);
        if (value->kind == YAML_MAP) {
            if (!add_settings(value, name, reserved, settings, error))
                return FALSE;
        } else if (!yaml_expect(value, YAML_SCALAR, error)) {
            return FALSE;
        } else if (strpbrk(value->text, "\r\n")) {
            return yaml_error(value, error, "the value of %s must be on one line", name);
        } else {
            json_object_set_new(settings, name, json_text(value->text));
        }
    }
    return TRUE;
}

gboolean cluster_settings(const Yaml *map, ClusterReserved reserved, json_t *settings,
                          GError **error) {
    return !map ||
           (yaml_expect(map, YAML_MAP, error) && add_settings(map, "", reserved, settings, error));
}

void cluster_append_conf(GString *out, json_t *settings) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, name, value) {
        g_autoptr(GString) quoted = g_string_new(json_string_value(value));
        g_string_replace(quoted, "\\", "\\\\", 0);
        g_string_replace(quoted, "'", "''", 0);
        g_string_append_printf(out, "%s = '%s'\n", name, quoted->str);
    }
}
