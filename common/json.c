#include "common/json.h"

#include <string.h>

#include "common/error.h"
#include "common/file.h"

enum { DUMP_FLAGS = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) };

json_t *json_at(const json_t *root, const char *path) {
    const char *dot = strchrnul(path, '.');
    json_t *child = json_object_getn(root, path, dot - path);
    return *dot ? json_at(child, dot + 1) : child;
}

const char *json_text_at(const json_t *root, const char *path) {
    return json_string_value(json_at(root, path));
}

void json_put(json_t *root, const char *path, json_t *value) {
    const char *dot = strchr(path, '.');
    if (!dot) {
        json_object_set_new(root, path, value);
        return;
    }
    if (!json_is_object(json_object_getn(root, path, dot - path)))
        json_object_setn_new(root, path, dot - path, json_object());
    json_put(json_object_getn(root, path, dot - path), dot + 1, value);
}

void json_merge_patch(json_t *object, json_t *patch) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (patch, key, value) {
        if (json_is_null(value)) {
            json_object_del(object, key);
        } else if (json_is_object(value)) {
            if (!json_is_object(json_object_get(object, key)))
                json_object_set_new(object, key, json_object());
            json_merge_patch(json_object_get(object, key), value);
        } else {
            json_object_set(object, key, value);
        }
    }
}

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *json_from_strv(const char *const *strings) {
    json_t *array = json_array();
    for (; strings && *strings; strings++)
        json_array_append_new(array, json_text(*strings));
    return array;
}

char **json_to_strv(const json_t *array) {
    char **strings = g_new0(char *, json_array_size(array) + 1);
    for (size_t i = 0, count = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            strings[count++] = g_strdup(json_string_value(json_array_get(array, i)));
    return strings;
}

json_t *json_counts(const char *const *names, const gint64 *counts) {
    json_t *object = json_object();
    for (size_t i = 0; names[i]; i++)
        if (counts[i])
            json_object_set_new(object, names[i], json_integer(counts[i]));
    return object;
}

char *json_line(const json_t *value) {
    return json_dumps(value, DUMP_FLAGS | JSON_COMPACT);
}

char *json_pretty(const json_t *value) {
    return json_dumps(value, DUMP_FLAGS | JSON_INDENT(2));
}

json_t *json_read_file(const char *path, GError **error) {
    g_autofree char *text = file_read_text(path, 64 << 20, error);
    if (!text)
        return NULL;
    json_error_t cause;
    json_t *value = json_loads(text, 0, &cause);
    if (!value)
        error_set(error, ERROR_INPUT, "%s:%d: %s", path, cause.line, cause.text);
    return value;
}

gboolean json_write_file(const char *path, const json_t *value, GError **error) {
    g_autofree char *text = json_pretty(value);
    g_autofree char *ended = g_strconcat(text, "\n", NULL);
    return file_write(path, ended, -1, error);
}

void json_append_string(GString *out, const char *text) {
    const char *end = text;
    while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
        end++;
    if (*end) {
        g_autoptr(json_t) string = json_text(text);
        g_autofree char *quoted = json_line(string);
        g_string_append(out, quoted);
        return;
    }
    g_string_append_c(out, '"');
    g_string_append_len(out, text, end - text);
    g_string_append_c(out, '"');
}
