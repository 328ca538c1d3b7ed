#include "history/fields.h"

#include <math.h>

#include "common/array.h"
#include "history/timestamp.h"

/* Longer than any run, and short enough to count in microseconds. */
#define MOST_SECONDS 1e9

int fields_choice(const char *const *names, const char *name) {
    for (int i = 0; name && names[i]; i++)
        if (g_str_equal(names[i], name))
            return i;
    return -1;
}

static json_t *write_time(Micros time) {
    g_autoptr(GString) text = g_string_new(NULL);
    clock_append(text, time);
    return time ? json_string(text->str) : json_null();
}

static json_t *write_number(double number) {
    return !isfinite(number) ? json_null() : number == 0 ? json_integer(0) : json_real(number);
}

static json_t *write_flags(const char *const *names, unsigned flags) {
    json_t *list = json_array();
    for (int i = 0; names[i]; i++)
        if (flags & 1U << i)
            json_array_append_new(list, json_string(names[i]));
    return list;
}

static json_t *write_pairs(const GArray *pairs) {
    json_t *list = json_array();
    for (guint i = 0; pairs && i < pairs->len; i++) {
        const NamePair *pair = &g_array_index(pairs, NamePair, i);
        json_array_append_new(list, json_pack("[oo]", json_text(pair->from), json_text(pair->to)));
    }
    return list;
}

static json_t *write_list(const Field *field, const GArray *items) {
    json_t *list = json_array();
    for (guint i = 0; items && i < items->len; i++)
        json_array_append_new(
            list, fields_write(field->fields, items->data + i * field->size, json_object()));
    return list;
}

static json_t *write_field(const Field *field, gconstpointer member) {
    switch (field->type) {
    case FIELD_TEXT:
        return json_text(*(const char *const *)member);
    case FIELD_TEXTS:
        return json_from_strv(*(const char *const *const *)member);
    case FIELD_BOOL:
        return json_boolean(*(const gboolean *)member);
    case FIELD_MAYBE:
        return *(const Maybe *)member ? json_boolean(*(const Maybe *)member == MAYBE_YES)
                                      : json_null();
    case FIELD_INT:
        return json_integer(*(const gint64 *)member);
    case FIELD_COUNT:
        return *(const gint64 *)member < 0 ? json_null() : json_integer(*(const gint64 *)member);
    case FIELD_NUMBER:
        return write_number(*(const double *)member);
    case FIELD_SECONDS:
        return write_number(IN_SECONDS(*(const Micros *)member));
    case FIELD_TIME:
        return write_time(*(const Micros *)member);
    case FIELD_CHOICE:
        return json_string(field->names[*(const unsigned *)member]);
    case FIELD_FLAGS:
        return write_flags(field->names, *(const unsigned *)member);
    case FIELD_JSON:
        return json_incref(*(json_t *const *)member) ?: json_null();
    case FIELD_PAIRS:
        return write_pairs(*(GArray *const *)member);
    case FIELD_LIST:
        return write_list(field, *(GArray *const *)member);
    case FIELD_STRUCT:
        return field->nullable && !*(const gboolean *)member
                   ? json_null()
                   : fields_write(field->fields, member, json_object());
    }
    g_assert_not_reached();
}

static gboolean is_empty(const Field *field, gconstpointer member, const json_t *value) {
    if (field->type == FIELD_LIST)
        return !*(GArray *const *)member;
    if (field->type == FIELD_CHOICE)
        return !*(const unsigned *)member;
    if (field->type == FIELD_MAYBE || field->type == FIELD_COUNT || field->type == FIELD_NUMBER)
        return json_is_null(value);
    return json_is_null(value) || json_is_false(value) ||
           (json_is_integer(value) && !json_integer_value(value)) ||
           (json_is_array(value) && !json_array_size(value)) ||
           (json_is_object(value) && !json_object_size(value));
}

json_t *fields_write(const Field *fields, gconstpointer value, json_t *object) {
    for (const Field *field = fields; field->key; field++) {
        gconstpointer member = (const char *)value + field->offset;
        g_autoptr(json_t) written = write_field(field, member);
        if (!field->optional || !is_empty(field, member, written))
            json_put(object, field->key, g_steal_pointer(&written));
    }
    return object;
}

static Micros read_time(const char *text) {
    Timestamp stamp;
    return text && *text && timestamp_parse(text, strlen(text), &stamp) == strlen(text) ? stamp.time
                                                                                        : 0;
}

static const char *const *read_texts(const json_t *list, Arena *arena) {
    static const char *const none[] = {NULL};
    return json_array_size(list) ? arena_strv(arena, json_to_strv(list)) : none;
}

static unsigned read_flags(const char *const *names, const json_t *list) {
    unsigned flags = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        int bit = fields_choice(names, json_string_value(json_array_get(list, i)));
        flags |= bit < 0 ? 0 : 1U << bit;
    }
    return flags;
}

static GArray *read_pairs(const json_t *list, Arena *arena) {
    GArray *pairs = arena_array(arena, sizeof(NamePair));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        NamePair pair = {json_string_value(json_array_get(item, 0)),
                         json_string_value(json_array_get(item, 1))};
        if (pair.from && pair.to)
            g_array_append_val(pairs, pair);
    }
    return pairs;
}

static GArray *read_list(const Field *field, const json_t *list, Arena *arena) {
    if (field->optional && !json_is_array(list))
        return NULL;
    GArray *items = g_array_set_size(arena_array(arena, field->size), json_array_size(list));
    for (guint i = 0; i < items->len; i++)
        fields_read(field->fields, items->data + i * field->size, json_array_get(list, i), arena);
    return items;
}

static void read_field(const Field *field, gpointer member, json_t *value, Arena *arena) {
    switch (field->type) {
    case FIELD_TEXT:
        *(const char **)member = json_string_value(value);
        return;
    case FIELD_TEXTS:
        *(const char *const **)member = read_texts(value, arena);
        return;
    case FIELD_BOOL:
        *(gboolean *)member = json_is_true(value);
        return;
    case FIELD_MAYBE:
        *(Maybe *)member = json_is_boolean(value) ? MAYBE(json_is_true(value)) : MAYBE_UNKNOWN;
        return;
    case FIELD_INT:
        *(gint64 *)member = json_integer_value(value);
        return;
    case FIELD_COUNT:
        *(gint64 *)member = json_is_integer(value) ? json_integer_value(value) : -1;
        return;
    case FIELD_NUMBER:
        *(double *)member = json_is_number(value) ? json_number_value(value) : NAN;
        return;
    case FIELD_SECONDS:
        *(Micros *)member = llround(1e6 * CLAMP(json_number_value(value), 0, MOST_SECONDS));
        return;
    case FIELD_TIME:
        *(Micros *)member = read_time(json_string_value(value));
        return;
    case FIELD_CHOICE:
        *(unsigned *)member = MAX(fields_choice(field->names, json_string_value(value)), 0);
        return;
    case FIELD_FLAGS:
        *(unsigned *)member = read_flags(field->names, value);
        return;
    case FIELD_JSON:
        *(json_t **)member = json_is_null(value) ? NULL : value;
        return;
    case FIELD_PAIRS:
        *(GArray **)member = read_pairs(value, arena);
        return;
    case FIELD_LIST:
        *(GArray **)member = read_list(field, value, arena);
        return;
    case FIELD_STRUCT:
        fields_read(field->fields, member, value, arena);
        if (field->nullable)
            *(gboolean *)member = json_is_object(value);
    }
}

void fields_read(const Field *fields, gpointer value, const json_t *object, Arena *arena) {
    for (const Field *field = fields; field->key; field++)
        read_field(field, (char *)value + field->offset, json_at(object, field->key), arena);
}

const Field *fields_find(const Field *fields, const char *path) {
    for (const Field *field = fields; field->key; field++) {
        if (!g_str_has_prefix(path, field->key))
            continue;
        const char *rest = path + strlen(field->key);
        if (!*rest || (*rest == '.' && field->type == FIELD_JSON))
            return field;
        if (*rest == '.' && field->type == FIELD_STRUCT)
            return fields_find(field->fields, rest + 1);
    }
    return NULL;
}

void fields_list_paths(const Field *fields, const char *prefix, GStrvBuilder *paths) {
    for (const Field *field = fields; field->key; field++) {
        gboolean nested = field->type == FIELD_STRUCT;
        g_autofree char *path = g_strconcat(prefix, field->key, nested ? "." : "", NULL);
        if (nested)
            fields_list_paths(field->fields, path, paths);
        else
            g_strv_builder_add(paths, path);
    }
}
