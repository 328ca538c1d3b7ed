#include "oracle/rows.h"

#include "common/error.h"
#include "common/sql.h"
#include "common/text.h"

typedef struct {
    const ColumnRule *rule;
    gboolean binary;
    gboolean key; /* of the ORDER BY */
} RowField;

struct Rows {
    char *sql;
    RowField *fields;
    size_t count;
    gboolean is_plan;
    gboolean exact; /* the order is promised, by keys that are not in the result */
    GPtrArray *lines;
    guint tied_from; /* the first of the last lines that have `last_key` */
    GString *last_key, *key, *value, *line;
    Exclusions used;
};

void append_quoted(GString *out, const char *bytes, size_t length) {
    g_string_append_c(out, '"');
    for (const char *end = bytes + length; bytes < end;) {
        guchar c = *bytes;
        gunichar wide = c < 0x80 ? c : g_utf8_get_char_validated(bytes, end - bytes);
        if (c == '"' || c == '\\' || c == '\n') {
            g_string_append_c(out, '\\');
            g_string_append_c(out, *bytes++ == '\n' ? 'n' : (char)c);
        } else if (c < 0x80 && g_ascii_isprint(c)) {
            g_string_append_c(out, *bytes++);
        } else if (c >= 0x80 && g_unichar_validate(wide) && g_unichar_isprint(wide)) {
            g_string_append_unichar(out, wide);
            bytes = g_utf8_next_char(bytes);
        } else {
            g_string_append_printf(out, "\\x%02x", (guchar)*bytes++);
        }
    }
    g_string_append_c(out, '"');
}

static void append_hex(GString *out, const GString *value) {
    g_string_append(out, "0x");
    for (size_t i = 0; i < 2 * value->len; i++)
        g_string_append_c(out,
                          "0123456789abcdef"[(guchar)value->str[i / 2] >> (i % 2 ? 0 : 4) & 15]);
}

static json_int_t number_at(const json_t *list, size_t index) {
    return json_integer_value(json_array_get(list, index));
}

static void find_keys(Rows *rows, const json_t *columns) {
    g_auto(GStrv) keys = sql_order_keys(rows->sql);
    for (char **key = keys; key && *key; key++) {
        guint64 position = g_ascii_strtoull(*key, NULL, 10);
        gboolean found = FALSE;
        for (size_t i = 0; **key && i < rows->count; i++)
            if (position == i + 1 || g_str_equal(*key, message_text(json_array_get(columns, i), 0)))
                found = rows->fields[i].key = TRUE;
        rows->exact |= !found;
    }
}

Rows *rows_new(const char *sql, gboolean unordered, const json_t *columns, const json_t *formats) {
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){.sql = g_strdup(sql),
                   .fields = g_new0(RowField, json_array_size(columns)),
                   .count = json_array_size(columns),
                   .is_plan = sql_starts_with(sql, "explain"),
                   .lines = g_ptr_array_new_with_free_func(g_free),
                   .last_key = g_string_new(NULL),
                   .key = g_string_new(NULL),
                   .value = g_string_new(NULL),
                   .line = g_string_new(NULL)};
    for (size_t i = 0; i < rows->count; i++) {
        const json_t *fields = json_array_get(columns, i);
        Column column = {message_text(fields, 0), number_at(fields, 1), number_at(fields, 3),
                         (int)number_at(fields, 2)};
        rows->fields[i].rule = exclusion_rule(sql, &column);
        rows->fields[i].binary = formats ? number_at(formats, json_array_size(formats) == 1 ? 0 : i)
                                         : number_at(fields, 6);
    }
    if (!unordered)
        find_keys(rows, columns);
    return rows;
}

void rows_free(Rows *rows) {
    g_free(rows->sql);
    g_free(rows->fields);
    g_ptr_array_unref(rows->lines);
    g_string_free(rows->last_key, TRUE);
    g_string_free(rows->key, TRUE);
    g_string_free(rows->value, TRUE);
    g_string_free(rows->line, TRUE);
    g_free(rows);
}

static void sort_tied(Rows *rows) {
    if (!rows->exact && rows->lines->len > rows->tied_from)
        qsort(rows->lines->pdata + rows->tied_from, rows->lines->len - rows->tied_from,
              sizeof(gpointer), text_compare);
    rows->tied_from = rows->lines->len;
}

static void add_value(Rows *rows, const RowField *field, const guint8 *bytes, size_t length) {
    size_t start = rows->line->len;
    if (!bytes && !exclusion_covers_null(field->rule)) {
        g_string_append(rows->line, "NULL");
    } else {
        g_string_truncate(rows->value, 0);
        g_string_append_len(rows->value, (const char *)bytes, bytes ? (gssize)length : 0);
        rows->used |= exclusion_mask(field->rule, rows->sql, field->binary, rows->value);
        if (field->binary && !g_utf8_validate_len(rows->value->str, rows->value->len, NULL))
            append_hex(rows->line, rows->value);
        else
            append_quoted(rows->line, rows->value->str, rows->value->len);
    }
    if (field->key)
        g_string_append(rows->key, rows->line->str + start);
}

gboolean rows_add(Rows *rows, const Message *data_row, GError **error) {
    static const RowField undescribed = {0};
    Cursor cursor = cursor_on(data_row);
    g_string_assign(rows->line, "row");
    g_string_truncate(rows->key, 0);
    for (guint32 i = 0, count = cursor_number(&cursor, 2); i < count && !cursor.overrun; i++) {
        size_t length = 0;
        const guint8 *bytes = cursor_value(&cursor, &length);
        g_string_append(rows->line, i ? " | " : " ");
        add_value(rows, i < rows->count ? &rows->fields[i] : &undescribed, bytes, length);
    }
    if (cursor.overrun || cursor.at != cursor.end)
        return error_set(error, ERROR_FAILED, "malformed message: a DataRow of %zu bytes",
                         data_row->length);
    if (!g_string_equal(rows->key, rows->last_key)) {
        sort_tied(rows);
        g_string_assign(rows->last_key, rows->key->str);
    }
    g_ptr_array_add(rows->lines, g_strndup(rows->line->str, rows->line->len));
    return TRUE;
}

Exclusions rows_write(Rows *rows, GString *out) {
    if (rows->is_plan) {
        g_string_append_printf(out, "row <%d>\n", EXCLUDE_PLANS);
        return 1U << EXCLUDE_PLANS;
    }
    sort_tied(rows);
    for (guint i = 0; i < rows->lines->len; i++) {
        g_string_append(out, rows->lines->pdata[i]);
        g_string_append_c(out, '\n');
    }
    return rows->used;
}
