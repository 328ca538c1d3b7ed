#include "stacks/manifests.h"

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"

static void add_objects(GPtrArray *objects, const Yaml *document) {
    const Yaml *items = yaml_get(document, "items");
    if (items && g_str_has_suffix(manifest_text(document, "kind") ?: "", "List"))
        for (guint i = 0; i < items->count; i++)
            add_objects(objects, items->items[i]);
    else if (document->kind == YAML_MAP)
        g_ptr_array_add(objects, yaml_ref(document));
}

GPtrArray *manifests_load(const char *path, GError **error) {
    g_autofree char *text = file_read_text(path, YAML_MAX_BYTES, error);
    g_autoptr(Yaml) documents = text ? yaml_parse_all(path, text, strlen(text), error) : NULL;
    if (!documents) {
        if (text && strstr(text, "{{"))
            error_hint(error, "if this is a Helm template, give the output of 'helm template'");
        return NULL;
    }
    GPtrArray *objects = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_unref);
    for (guint i = 0; i < documents->count; i++)
        add_objects(objects, documents->items[i]);
    return objects;
}

const Yaml *manifest_at(const Yaml *object, const char *path) {
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (char **key = keys; *key; key++)
        object = yaml_get(object, *key);
    return object;
}

const char *manifest_text(const Yaml *object, const char *path) {
    const Yaml *node = manifest_at(object, path);
    return node ? node->text : NULL;
}

gboolean manifest_is(const Yaml *object, const char *group, const char *kind) {
    return g_strcmp0(manifest_text(object, "kind"), kind) == 0 &&
           g_str_has_prefix(manifest_text(object, "apiVersion") ?: group, group);
}

char *manifest_name(const Yaml *object) {
    const char *space = manifest_text(object, "metadata.namespace");
    return g_strconcat(space ?: "", space ? "/" : "", manifest_text(object, "metadata.name"), NULL);
}

gboolean manifest_is_called(const Yaml *object, const char *name) {
    g_autofree char *whole = manifest_name(object);
    return g_str_equal(name, whole) || g_strcmp0(name, manifest_text(object, "metadata.name")) == 0;
}

gboolean manifest_kind_decides(const char *kind) {
    return g_strv_contains(STRV("Pooler", "NetworkPolicy", "PodDisruptionBudget"), kind);
}

json_t *manifest_hidden(const Yaml *node, const char *const *telling) {
    if (node->kind == YAML_SCALAR)
        return json_string("***");
    json_t *shape = node->kind == YAML_LIST ? json_array() : json_object();
    for (guint i = 0; i < node->count; i++) {
        const Yaml *item = node->items[i];
        if (!node->keys)
            json_array_append_new(shape, manifest_hidden(item, telling));
        else if (item->text && g_strv_contains(telling, node->keys[i]->text))
            json_object_set_new(shape, node->keys[i]->text, yaml_to_json(item));
        else
            json_object_set_new(shape, node->keys[i]->text, manifest_hidden(item, telling));
    }
    return shape;
}

json_t *manifest_heading(const Yaml *object) {
    json_t *heading = json_object();
    for (const char *const *path =
             STRV("apiVersion", "kind", "metadata.name", "metadata.namespace");
         *path; path++)
        if (manifest_text(object, *path))
            json_put(heading, *path, json_text(manifest_text(object, *path)));
    return heading;
}
