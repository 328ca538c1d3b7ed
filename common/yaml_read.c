/* Typed values out of the tree. */
#include "common/yaml.h"

#include "common/error.h"
#include "common/text.h"

gboolean yaml_locate(const Yaml *node, GError **error) {
    if (*node->file && !node->line)
        return error_context(error, "%s", node->file);
    return *node->file ? error_context(error, "%s:%d", node->file, node->line) : FALSE;
}

gboolean yaml_error(const Yaml *node, GError **error, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(PGLAB_ERROR, ERROR_INPUT, format, args));
    va_end(args);
    return yaml_locate(node, error);
}

const Yaml *yaml_get(const Yaml *map, const char *key) {
    for (guint i = 0; map && map->kind == YAML_MAP && i < map->count; i++)
        if (g_str_equal(map->keys[i]->text, key))
            return map->items[i];
    return NULL;
}

const Yaml *yaml_require(const Yaml *map, const char *key, GError **error) {
    const Yaml *value = yaml_get(map, key);
    if (!value && yaml_expect(map, YAML_MAP, error))
        yaml_error(map, error, "'%s' is missing here", key);
    return value;
}

gboolean yaml_expect(const Yaml *node, YamlKind kind, GError **error) {
    static const char *const names[] = {"a single value", "a list", "'key: value' pairs"};
    if (node->kind == kind)
        return TRUE;
    if (node->kind == YAML_SCALAR)
        return yaml_error(node, error, "expected %s, not '%.40s'", names[kind], node->text);
    return yaml_error(node, error, "expected %s, not %s", names[kind], names[node->kind]);
}

gboolean yaml_check_keys(const Yaml *map, const char *const *known, GError **error) {
    if (!yaml_expect(map, YAML_MAP, error))
        return FALSE;
    gboolean ok = TRUE;
    int index = 0;
    for (guint i = 0; i < map->count; i++) {
        GError *problem = NULL;
        yaml_choice(map->keys[i], "key", known, &index, &problem);
        ok &= error_collect(error, &problem);
    }
    return ok;
}

gboolean yaml_text(const Yaml *node, const char **value, GError **error) {
    if (node && !yaml_expect(node, YAML_SCALAR, error))
        return FALSE;
    if (node)
        *value = node->text;
    return TRUE;
}

static gboolean read_bool(const char *text, gboolean *value) {
    g_autofree char *word = g_ascii_strdown(text, (gssize)strnlen(text, 6));
    gboolean yes = g_strv_contains(STRV("true", "yes", "on"), word);
    if (!yes && !g_strv_contains(STRV("false", "no", "off"), word))
        return FALSE;
    *value = yes;
    return TRUE;
}

gboolean yaml_bool(const Yaml *node, gboolean *value, GError **error) {
    return !node || (yaml_expect(node, YAML_SCALAR, error) &&
                     (read_bool(node->text, value) ||
                      yaml_error(node, error, "expected true or false, not '%.40s'", node->text)));
}

gboolean yaml_int(const Yaml *node, int least, int most, int *value, GError **error) {
    gint64 number = 0;
    if (!node || !yaml_expect(node, YAML_SCALAR, error))
        return !node;
    if (!g_ascii_string_to_signed(node->text, 10, least, most, &number, NULL))
        return yaml_error(node, error, "expected a whole number from %d to %d, not '%.40s'", least,
                          most, node->text);
    *value = (int)number;
    return TRUE;
}

gboolean yaml_duration(const Yaml *node, Micros *value, GError **error) {
    return !node || (yaml_expect(node, YAML_SCALAR, error) &&
                     (duration_parse(node->text, value, error) || yaml_locate(node, error)));
}

gboolean yaml_choice(const Yaml *node, const char *what, const char *const *choices, int *index,
                     GError **error) {
    if (!node || !yaml_expect(node, YAML_SCALAR, error))
        return !node;
    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(choices[i], node->text)) {
            *index = i;
            return TRUE;
        }
    }
    error_unknown(error, what, node->text, choices);
    return yaml_locate(node, error);
}

gboolean yaml_strings(const Yaml *node, char ***value, GError **error) {
    if (!node)
        return TRUE;
    guint count = node->kind == YAML_LIST ? node->count : 1;
    g_auto(GStrv) strings = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++) {
        const Yaml *item = node->kind == YAML_LIST ? node->items[i] : node;
        if (!yaml_expect(item, YAML_SCALAR, error))
            return FALSE;
        strings[i] = g_strdup(item->text);
    }
    g_strfreev(*value);
    *value = g_steal_pointer(&strings);
    return TRUE;
}

static json_t *plain_to_json(const char *text) {
    gboolean flag = FALSE;
    gint64 whole = 0;
    if (g_strv_contains(STRV("", "~", "null", "Null", "NULL"), text))
        return json_null();
    if (read_bool(text, &flag))
        return json_boolean(flag);
    if (g_ascii_string_to_signed(text, text[0] == '0' ? 8 : 10, G_MININT64, G_MAXINT64, &whole,
                                 NULL))
        return json_integer(whole);
    json_t *real =
        strchr("-" G_CSET_DIGITS, text[0]) ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    return real ? real : json_text(text);
}

json_t *yaml_to_json(const Yaml *node) {
    if (node->kind == YAML_SCALAR)
        return node->plain ? plain_to_json(node->text) : json_text(node->text);
    json_t *container = node->kind == YAML_LIST ? json_array() : json_object();
    for (guint i = 0; i < node->count; i++) {
        if (node->kind == YAML_LIST)
            json_array_append_new(container, yaml_to_json(node->items[i]));
        else
            json_object_set_new(container, node->keys[i]->text, yaml_to_json(node->items[i]));
    }
    return container;
}
