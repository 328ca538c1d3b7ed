#include "stacks/operator/template.h"

#include "common/error.h"

/* Its name, and perhaps what stands in; NULL for any other node. */
static char **placeholder(const Yaml *node) {
    if (!node->text || *node->text != '{' || !g_str_has_suffix(node->text, "}") ||
        strlen(node->text) < 3)
        return NULL;
    g_autofree char *inside = g_strndup(node->text + 1, strlen(node->text) - 2);
    return g_strsplit(inside, " or ", 2);
}

gboolean template_check(const Yaml *template, const char *const *known, GError **error) {
    g_auto(GStrv) words = placeholder(template);
    if (words && !strchr(*words, '.') && !g_strv_contains(known, *words))
        return error_unknown(error, "placeholder", *words, known) || yaml_locate(template, error);
    if (template->keys && template->count == 1 && g_strv_contains(known, template->keys[0]->text) &&
        g_strcmp0(template->items[0]->text, "") == 0)
        return yaml_error(template, error, "put quotes around a placeholder: \"{%s}\"",
                          template->keys[0]->text);
    for (guint i = 0; i < template->count; i++)
        if (!template_check(template->items[i], known, error))
            return FALSE;
    return TRUE;
}

static json_t *value_of(char **words, const json_t *values, const json_t *cluster) {
    const json_t *value = json_at(strchr(*words, '.') ? cluster : values, *words);
    if (words[1] && (!value || json_is_false(value)))
        return yaml_to_json(&(Yaml){YAML_SCALAR, .text = words[1], .plain = TRUE});
    return json_deep_copy(value);
}

json_t *template_fill(const Yaml *template, const json_t *values, const json_t *cluster) {
    g_auto(GStrv) words = placeholder(template);
    if (template->kind == YAML_SCALAR)
        return words ? value_of(words, values, cluster) : yaml_to_json(template);
    json_t *filled = template->kind == YAML_MAP ? json_object() : json_array();
    for (guint i = 0; i < template->count; i++) {
        json_t *item = template_fill(template->items[i], values, cluster);
        if (item && template->kind == YAML_MAP)
            json_object_set_new(filled, template->keys[i]->text, item);
        else if (item)
            json_array_append_new(filled, item);
    }
    return filled;
}
