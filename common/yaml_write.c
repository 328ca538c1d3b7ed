/* Documents out through libyaml's emitter. */
#include "common/yaml.h"

#include <yaml.h>

/* A string that would read back as another type is quoted. */
static int add_string(yaml_document_t *document, const char *text) {
    const Yaml plain = {.kind = YAML_SCALAR, .text = (char *)text, .plain = TRUE};
    g_autoptr(json_t) read_back = yaml_to_json(&plain);
    yaml_scalar_style_t style = json_is_string(read_back) && !g_str_equal(text, "<<")
                                    ? YAML_ANY_SCALAR_STYLE
                                    : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    return yaml_document_add_scalar(document, NULL, (yaml_char_t *)text, -1, style);
}

static int add(yaml_document_t *document, const json_t *value) {
    const char *key = NULL;
    size_t index = 0;
    json_t *item = NULL;
    if (json_is_string(value))
        return add_string(document, json_string_value(value));
    if (json_is_array(value)) {
        int list = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
        json_array_foreach (value, index, item)
            yaml_document_append_sequence_item(document, list, add(document, item));
        return list;
    }
    if (json_is_object(value)) {
        int map = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
        json_object_foreach ((json_t *)value, key, item) {
            int name = add_string(document, key);
            yaml_document_append_mapping_pair(document, map, name, add(document, item));
        }
        return map;
    }
    g_autofree char *text = json_line(value);
    return yaml_document_add_scalar(document, NULL, (yaml_char_t *)text, -1,
                                    YAML_PLAIN_SCALAR_STYLE);
}

static int collect(void *out, unsigned char *buffer, size_t size) {
    g_string_append_len(out, (const char *)buffer, (gssize)size);
    return 1;
}

static char *emit(yaml_document_t *document) {
    GString *out = g_string_new(NULL);
    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, collect, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, document);
    yaml_emitter_close(&emitter);
    yaml_emitter_delete(&emitter);
    return g_string_free(out, FALSE);
}

char *yaml_from_json(const json_t *value) {
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    add(&document, value);
    return emit(&document);
}

typedef struct {
    yaml_document_t document;
    gboolean (*hides)(const char *key);
} Copy;

static int add_tree(Copy *copy, const char *key, const Yaml *node) {
    yaml_document_t *document = &copy->document;
    if (node->kind == YAML_SCALAR && copy->hides(key))
        return add_string(document, "***");
    if (node->kind == YAML_SCALAR)
        return node->plain ? yaml_document_add_scalar(document, NULL, (yaml_char_t *)node->text, -1,
                                                      YAML_ANY_SCALAR_STYLE)
                           : add_string(document, node->text);
    int whole = node->kind == YAML_LIST
                    ? yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE)
                    : yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
    for (guint i = 0; i < node->count; i++) {
        if (node->kind == YAML_LIST) {
            yaml_document_append_sequence_item(document, whole,
                                               add_tree(copy, key, node->items[i]));
            continue;
        }
        g_autofree char *inner = g_strjoin(*key ? "." : "", key, node->keys[i]->text, NULL);
        int name = add_string(document, node->keys[i]->text);
        yaml_document_append_mapping_pair(document, whole, name,
                                          add_tree(copy, inner, node->items[i]));
    }
    return whole;
}

char *yaml_to_text(const Yaml *node, gboolean (*hides)(const char *key)) {
    Copy copy = {.hides = hides};
    yaml_document_initialize(&copy.document, NULL, NULL, NULL, 1, 1);
    add_tree(&copy, "", node);
    return emit(&copy.document);
}
