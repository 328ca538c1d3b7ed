#include "stacks/cluster.h"

#include "common/error.h"
#include "common/text.h"
#include "stacks/zones.h"

const Yaml *cluster_file(const Deployment *deployment, guint index) {
    const GPtrArray *more = deployment->more_files;
    if (index == 0)
        return deployment->cluster;
    return more && index <= more->len ? more->pdata[index - 1] : NULL;
}

gboolean cluster_is_file_name(const char *name) {
    return *name != '.' && (g_str_has_suffix(name, ".yml") || g_str_has_suffix(name, ".yaml"));
}

const Yaml *cluster_override(Deployment *deployment, const char *key) {
    Arena *arena = deployment_arena(deployment);
    const json_t *value = json_object_get(deployment->overrides, key);
    Yaml *node = arena_take(arena, g_new(Yaml, 1), g_free);
    *node = (Yaml){.kind = YAML_SCALAR,
                   .file = (char *)arena_printf(arena, "--set %s", key),
                   .text = json_is_string(value) ? (char *)json_string_value(value)
                                                 : arena_take(arena, json_line(value), g_free),
                   .plain = !json_is_string(value)};
    return node;
}

static gboolean check_nodes(const Yaml *nodes, GError **error) {
    gboolean ok = !nodes || yaml_expect(nodes, YAML_MAP, error);
    for (guint i = 0; ok && nodes && i < nodes->count; i++)
        ok = yaml_check_keys(nodes->items[i], STRV(ZONE_KEY), error);
    return ok;
}

static gboolean read_checked(const Yaml *cluster, const char *const *keys, ClusterReader read,
                             gpointer data, GError **error) {
    gboolean own_nodes = g_strv_contains(keys, "nodes");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "description");
    g_strv_builder_addv(builder, (const char **)keys);
    g_strv_builder_add_many(builder, ZONE_LATENCY_KEY, own_nodes ? NULL : "nodes", NULL);
    g_auto(GStrv) known = g_strv_builder_end(builder);
    GError *problem = NULL;
    gboolean ok = yaml_check_keys(cluster, (const char *const *)known, error);
    if (!own_nodes && !check_nodes(yaml_get(cluster, "nodes"), &problem))
        ok = error_collect(error, &problem);
    if (cluster->kind == YAML_MAP && !read(cluster, data, &problem))
        ok = error_collect(error, &problem);
    return ok;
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
