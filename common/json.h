/* jansson, with clean-up and the few shortcuts that every user of it needs. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* The value at a dotted path of object keys, or NULL. Borrowed. */
json_t *json_at(const json_t *root, const char *path);

/* The string at a dotted path, or NULL. Borrowed. */
const char *json_text_at(const json_t *root, const char *path);

/* Sets a dotted path, making the objects on the way. Takes `value`. */
void json_put(json_t *root, const char *path, json_t *value);

/* Applies a merge patch (RFC 7386) to an object: null removes a key. */
void json_merge_patch(json_t *object, json_t *patch);

/* A string from any bytes, invalid UTF-8 replaced; JSON's null for NULL. */
json_t *json_text(const char *text);

json_t *json_from_strv(const char *const *strings);
char **json_to_strv(const json_t *array);

/* An object of each of the NULL-ended `names` whose count is not 0. */
json_t *json_counts(const char *const *names, const gint64 *counts);

/* The document as text, for g_free: on one line, or indented. */
char *json_line(const json_t *value);
char *json_pretty(const json_t *value);

/* An error names the file and the line. */
json_t *json_read_file(const char *path, GError **error);
gboolean json_write_file(const char *path, const json_t *value, GError **error);

/* Appends `text` as a quoted JSON string, for records that are written without jansson. */
void json_append_string(GString *out, const char *text);
