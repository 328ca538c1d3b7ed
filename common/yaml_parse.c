/* Builds the tree from libyaml's events, so that the limits hold before any work is spent. */
#include "common/yaml.h"

#include <yaml.h>

#include "common/error.h"
#include "common/file.h"

typedef struct {
    size_t nodes, bytes, depth;
} Weight;

typedef struct {
    Yaml *node;
    Weight weight;
} Anchor;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    char *file;
    const char *text;
    GHashTable *anchors;
    gboolean lenient;
    Weight total; /* its depth is the deepest reached below the open node */
} YamlBuilder;

static void clear_node(gpointer data) {
    Yaml *node = data;
    for (guint i = 0; i < node->count; i++) {
        yaml_unref(node->items[i]);
        if (node->keys)
            yaml_unref(node->keys[i]);
    }
    g_free(node->items);
    g_free(node->keys);
    g_free(node->text);
    g_ref_string_release(node->file);
}

Yaml *yaml_ref(const Yaml *node) {
    return g_rc_box_acquire((Yaml *)node);
}

void yaml_unref(Yaml *node) {
    g_rc_box_release_full(node, clear_node);
}

static void free_anchor(gpointer anchor) {
    yaml_unref(((Anchor *)anchor)->node);
    g_free(anchor);
}

static Yaml *new_node(const YamlBuilder *builder, YamlKind kind) {
    Yaml *node = g_rc_box_new0(Yaml);
    node->kind = kind;
    node->file = g_ref_string_acquire(builder->file);
    node->line = (int)builder->event.start_mark.line + 1;
    return node;
}

/* Takes `key`, which is NULL for a list, and `item`. */
static void append(Yaml *node, Yaml *key, Yaml *item) {
    if ((node->count & (node->count - 1)) == 0) {
        node->items = g_renew(Yaml *, node->items, MAX(1, 2 * node->count));
        if (key)
            node->keys = g_renew(Yaml *, node->keys, MAX(1, 2 * node->count));
    }
    if (key)
        node->keys[node->count] = key;
    node->items[node->count++] = item;
}

static gboolean advance(YamlBuilder *builder, GError **error) {
    const yaml_parser_t *parser = &builder->parser;
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return TRUE;
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR)
        for (size_t i = 0; i < parser->problem_offset; i++)
            line += builder->text[i] == '\n';
    error_set(error, ERROR_INPUT, "%s:%zu: not valid YAML: %s%s%s", builder->file, line,
              parser->problem, parser->context ? " " : "", parser->context ? parser->context : "");
    return error_hint(error, parser->error == YAML_READER_ERROR
                                 ? "save the file as UTF-8"
                                 : "indent with spaces, not tabs, close each bracket, and quote "
                                   "text that has ': ' in it");
}

static gboolean weigh(YamlBuilder *builder, Weight more, GError **error) {
    Weight *total = &builder->total;
    total->nodes += more.nodes;
    total->bytes += more.bytes;
    total->depth = MAX(total->depth, more.depth);
    if (total->nodes <= YAML_MAX_NODES && total->bytes <= YAML_MAX_BYTES &&
        total->depth <= YAML_MAX_DEPTH)
        return TRUE;
    return error_set(error, ERROR_INPUT,
                     "%s:%zu: past the limits of %d levels of nesting, %d values and %d MiB, "
                     "aliases included",
                     builder->file, builder->event.start_mark.line + 1, YAML_MAX_DEPTH,
                     YAML_MAX_NODES, YAML_MAX_BYTES >> 20);
}

static Yaml *build(YamlBuilder *builder, size_t depth, GError **error);

static gboolean fill_list(YamlBuilder *builder, Yaml *list, size_t depth, GError **error) {
    while (advance(builder, error)) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT)
            return TRUE;
        Yaml *item = build(builder, depth, error);
        if (!item)
            break;
        append(list, NULL, item);
    }
    return FALSE;
}

/* "<<" lends a map, or a list of maps, the keys that it lacks. */
static void merge(Yaml *map, const Yaml *from, GHashTable *seen) {
    for (guint i = 0; i < from->count; i++) {
        if (from->kind == YAML_LIST)
            merge(map, from->items[i], seen);
        else if (g_hash_table_add(seen, from->keys[i]->text))
            append(map, yaml_ref(from->keys[i]), yaml_ref(from->items[i]));
    }
}

static void replace(Yaml *map, const char *key, Yaml *value) {
    guint i = 0;
    while (!g_str_equal(map->keys[i]->text, key))
        i++;
    yaml_unref(map->items[i]);
    map->items[i] = value;
}

static gboolean fill_map(YamlBuilder *builder, Yaml *map, size_t depth, GError **error) {
    g_autoptr(Yaml) lent = new_node(builder, YAML_LIST);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    while (advance(builder, error)) {
        if (builder->event.type == YAML_MAPPING_END_EVENT) {
            merge(map, lent, seen);
            return TRUE;
        }
        g_autoptr(Yaml) key = build(builder, depth, error);
        if (!key || !yaml_expect(key, YAML_SCALAR, error) || !advance(builder, error))
            break;
        gboolean repeated = g_hash_table_contains(seen, key->text);
        if (repeated && !builder->lenient)
            return yaml_error(key, error, "the key '%.80s' is given twice; keep one", key->text);
        Yaml *value = build(builder, depth, error);
        if (!value)
            break;
        if (key->plain && g_str_equal(key->text, "<<")) {
            append(lent, NULL, value);
        } else if (repeated) {
            replace(map, key->text, value);
        } else {
            g_hash_table_add(seen, key->text);
            append(map, g_steal_pointer(&key), value);
        }
    }
    return FALSE;
}

static Yaml *follow_alias(YamlBuilder *builder, size_t depth, GError **error) {
    const char *name = (const char *)builder->event.data.alias.anchor;
    const Anchor *anchor = g_hash_table_lookup(builder->anchors, name);
    if (!anchor) {
        error_set(error, ERROR_INPUT, "%s:%zu: no anchor '%.80s' ends before this alias",
                  builder->file, builder->event.start_mark.line + 1, name);
        return NULL;
    }
    Weight weight = anchor->weight;
    weight.depth += depth;
    return weigh(builder, weight, error) ? yaml_ref(anchor->node) : NULL;
}

static Yaml *build(YamlBuilder *builder, size_t depth, GError **error) {
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT)
        return follow_alias(builder, depth, error);
    gboolean scalar = event->type == YAML_SCALAR_EVENT;
    gboolean list = event->type == YAML_SEQUENCE_START_EVENT;
    g_autofree char *name = g_strdup((const char *)(scalar ? event->data.scalar.anchor
                                                    : list ? event->data.sequence_start.anchor
                                                           : event->data.mapping_start.anchor));
    g_autoptr(Yaml) node = new_node(builder, scalar ? YAML_SCALAR : list ? YAML_LIST : YAML_MAP);
    Weight before = builder->total;
    builder->total.depth = depth;
    if (!weigh(builder, (Weight){1, scalar ? event->data.scalar.length : 0, depth}, error))
        return NULL;
    if (scalar) {
        node->text = g_strdup((const char *)event->data.scalar.value);
        node->plain = event->data.scalar.plain_implicit;
    } else if (!(list ? fill_list : fill_map)(builder, node, depth + 1, error)) {
        return NULL;
    }
    if (name) {
        Anchor anchor = {yaml_ref(node),
                         {builder->total.nodes - before.nodes, builder->total.bytes - before.bytes,
                          builder->total.depth - depth}};
        g_hash_table_insert(builder->anchors, g_steal_pointer(&name),
                            g_memdup2(&anchor, sizeof anchor));
    }
    builder->total.depth = MAX(builder->total.depth, before.depth);
    return g_steal_pointer(&node);
}

static gboolean fill_stream(YamlBuilder *builder, Yaml *documents, GError **error) {
    while (advance(builder, error)) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return TRUE;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        g_autoptr(Yaml) root = advance(builder, error) ? build(builder, 0, error) : NULL;
        if (!root)
            break;
        /* A stray "---" makes an empty document. */
        if (!root->plain || *root->text)
            append(documents, NULL, g_steal_pointer(&root));
    }
    return FALSE;
}

static Yaml *parse_all(const char *file, const char *text, size_t length, gboolean lenient,
                       GError **error) {
    g_autoptr(GRefString) name = g_ref_string_new(file);
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_anchor);
    YamlBuilder builder = {.file = name, .text = text, .anchors = anchors, .lenient = lenient};
    yaml_parser_initialize(&builder.parser);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)text, length);
    g_autoptr(Yaml) documents = new_node(&builder, YAML_LIST);
    gboolean ok = fill_stream(&builder, documents, error);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    return ok ? g_steal_pointer(&documents) : NULL;
}

Yaml *yaml_parse_all(const char *file, const char *text, size_t length, GError **error) {
    return parse_all(file, text, length, FALSE, error);
}

/* Takes `all`, which may be NULL. */
static Yaml *only_document(Yaml *all, GError **error) {
    g_autoptr(Yaml) documents = all;
    if (!documents)
        return NULL;
    if (documents->count == 1)
        return yaml_ref(documents->items[0]);
    if (documents->count == 0)
        yaml_error(documents, error, "the file is empty");
    else
        yaml_error(documents->items[1], error, "a second document starts here; keep one to a file");
    return NULL;
}

Yaml *yaml_parse(const char *file, const char *text, size_t length, GError **error) {
    return only_document(yaml_parse_all(file, text, length, error), error);
}

Yaml *yaml_load_lenient(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = file_read(path, YAML_MAX_BYTES, error);
    size_t length = 0;
    const char *text = bytes ? g_bytes_get_data(bytes, &length) : NULL;
    return bytes ? only_document(parse_all(path, text, length, TRUE, error), error) : NULL;
}

static Yaml *parse_bytes(const char *file, GBytes *bytes, GError **error) {
    return yaml_parse(file, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

Yaml *yaml_load(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = file_read(path, YAML_MAX_BYTES, error);
    return bytes ? parse_bytes(path, bytes, error) : NULL;
}

Yaml *yaml_load_named(const char *what, const char *folder, const char *name, GError **error) {
    g_autofree char *path = g_strdup_printf("%s/%s.yaml", folder, name);
    g_autoptr(GBytes) bytes = shipped_read(path);
    if (bytes)
        return parse_bytes(path, bytes, error);
    if (strpbrk(name, "/.") || g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return yaml_load(name, error);
    g_auto(GStrv) known = shipped_list(folder, ".yaml");
    error_unknown(error, what, name, (const char *const *)known);
    return NULL;
}
