#include "oracle/wire/message.h"

#include "common/error.h"

enum { OPENING_MAX_BYTES = 10000 };

/* In a layout: s string, c character, b/h/i signed and o unsigned integers, v value after its
 * length, r the rest, [..] a counted list, F an error's fields, P start-up parameters. */
typedef struct {
    Sender sender;
    char type;
    const char *name, *layout;
} Format;

static const Format formats[] = {
    {FROM_CLIENT, MESSAGE_OPENING, "Startup", "iP"},
    {FROM_CLIENT, 'B', "Bind", "ss[h][v][h]"},
    {FROM_CLIENT, 'C', "Close", "cs"},
    {FROM_CLIENT, 'D', "Describe", "cs"},
    {FROM_CLIENT, 'E', "Execute", "si"},
    {FROM_CLIENT, 'F', "FunctionCall", "o[h][v]h"},
    {FROM_CLIENT, 'H', "Flush", ""},
    {FROM_CLIENT, 'P', "Parse", "ss[o]"},
    {FROM_CLIENT, 'Q', "Query", "s"},
    {FROM_CLIENT, 'S', "Sync", ""},
    {FROM_CLIENT, 'X', "Terminate", ""},
    {FROM_CLIENT, 'c', "CopyDone", ""},
    {FROM_CLIENT, 'd', "CopyData", "r"},
    {FROM_CLIENT, 'f', "CopyFail", "s"},
    {FROM_SERVER, '1', "ParseComplete", ""},
    {FROM_SERVER, '2', "BindComplete", ""},
    {FROM_SERVER, '3', "CloseComplete", ""},
    {FROM_SERVER, 'A', "NotificationResponse", "iss"},
    {FROM_SERVER, 'C', "CommandComplete", "s"},
    {FROM_SERVER, 'D', "DataRow", "[v]"},
    {FROM_SERVER, 'E', "ErrorResponse", "F"},
    {FROM_SERVER, 'G', "CopyInResponse", "b[h]"},
    {FROM_SERVER, 'H', "CopyOutResponse", "b[h]"},
    {FROM_SERVER, 'I', "EmptyQueryResponse", ""},
    {FROM_SERVER, 'K', "BackendKeyData", "ir"},
    {FROM_SERVER, 'N', "NoticeResponse", "F"},
    {FROM_SERVER, 'R', "Authentication", "ir"},
    {FROM_SERVER, 'S', "ParameterStatus", "ss"},
    {FROM_SERVER, 'T', "RowDescription", "[sohohih]"},
    {FROM_SERVER, 'V', "FunctionCallResponse", "v"},
    {FROM_SERVER, 'W', "CopyBothResponse", "b[h]"},
    {FROM_SERVER, 'Z', "ReadyForQuery", "c"},
    {FROM_SERVER, 'c', "CopyDone", ""},
    {FROM_SERVER, 'd', "CopyData", "r"},
    {FROM_SERVER, 'n', "NoData", ""},
    {FROM_SERVER, 's', "PortalSuspended", ""},
    {FROM_SERVER, 't', "ParameterDescription", "[o]"},
    {FROM_SERVER, 'v', "NegotiateProtocolVersion", "iir"},
};

Cursor cursor_on(const Message *message) {
    return (Cursor){message->body, message->body + message->length, FALSE};
}

static const guint8 *take(Cursor *cursor, size_t length) {
    cursor->overrun |= length > (size_t)(cursor->end - cursor->at);
    if (cursor->overrun)
        return NULL;
    cursor->at += length;
    return cursor->at - length;
}

guint32 cursor_number(Cursor *cursor, size_t width) {
    const guint8 *bytes = take(cursor, width);
    guint32 number = 0;
    for (size_t i = 0; bytes && i < width; i++)
        number = number << 8 | bytes[i];
    return number;
}

const guint8 *cursor_value(Cursor *cursor, size_t *length) {
    *length = cursor_number(cursor, 4);
    return *length == G_MAXUINT32 ? NULL : take(cursor, *length);
}

void number_put(guint8 *at, guint32 number, size_t width) {
    for (size_t i = 0; i < width; i++)
        at[i] = number >> 8 * (width - 1 - i);
}

static void append_number(GByteArray *out, guint32 number, size_t width) {
    guint8 bytes[sizeof number];
    number_put(bytes, number, width);
    g_byte_array_append(out, bytes, width);
}

gssize message_frame(const guint8 *data, size_t size, gboolean opening, Message *message,
                     GError **error) {
    if (size < (opening ? 4U : 5U))
        return 0;
    Cursor cursor = {data, data + size, FALSE};
    message->type = (char)cursor_number(&cursor, !opening);
    guint32 length = cursor_number(&cursor, 4);
    if (length < 4 || length > (opening ? OPENING_MAX_BYTES : MESSAGE_MAX_BYTES)) {
        error_set(error, ERROR_FAILED, "%s message: type 0x%02x claims %u bytes",
                  length < 4 ? "malformed" : "oversized", (guint8)message->type, length);
        return -1;
    }
    if (!opening && message->type == MESSAGE_OPENING) {
        error_set(error, ERROR_FAILED, "malformed message: its type is 0");
        return -1;
    }
    message->length = length - 4;
    message->body = take(&cursor, message->length);
    return message->body ? cursor.at - data : 0;
}

void message_append(GByteArray *out, const Message *message) {
    append_number(out, (guint8)message->type, message->type != MESSAGE_OPENING);
    append_number(out, message->length + 4, 4);
    if (message->length)
        g_byte_array_append(out, message->body, message->length);
}

json_t *bytes_to_json(const void *data, size_t length) {
    if (!length || g_utf8_validate_len(data, length, NULL))
        return json_stringn_nocheck(length ? data : "", length);
    g_autofree char *hex = g_malloc(2 * length + 1);
    for (size_t i = 0; i < 2 * length; i++)
        hex[i] = "0123456789abcdef"[((const guint8 *)data)[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return json_pack("{ss%}", "hex", hex, 2 * length);
}

gboolean bytes_from_json(const json_t *value, GByteArray *out) {
    if (json_is_string(value)) {
        g_byte_array_append(out, (const guint8 *)json_string_value(value),
                            json_string_length(value));
        return TRUE;
    }
    const char *hex = json_string_value(json_object_get(value, "hex"));
    for (; hex && g_ascii_isxdigit(hex[0]) && g_ascii_isxdigit(hex[1]); hex += 2)
        append_number(out, g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]), 1);
    return hex && !*hex;
}

static json_t *decode_bytes(Cursor *cursor, size_t length) {
    const guint8 *bytes = take(cursor, length);
    return bytes ? bytes_to_json(bytes, length) : json_null();
}

static json_t *decode_string(Cursor *cursor) {
    json_t *text =
        decode_bytes(cursor, strnlen((const char *)cursor->at, cursor->end - cursor->at));
    take(cursor, 1);
    return text;
}

static json_t *decode_pairs(Cursor *cursor, char code) {
    json_t *pairs = json_object();
    while (!cursor->overrun && cursor->at < cursor->end && *cursor->at) {
        g_autoptr(json_t) key = code == 'F' ? decode_bytes(cursor, 1) : decode_string(cursor);
        cursor->overrun |=
            json_object_set_new(pairs, json_string_value(key), decode_string(cursor));
    }
    take(cursor, 1);
    return pairs;
}

static json_t *decode_field(Cursor *cursor, const char *layout);

static void decode_fields(Cursor *cursor, const char *layout, json_t *into) {
    for (; *layout && *layout != ']'; layout = (*layout == '[' ? strchr(layout, ']') : layout) + 1)
        json_array_append_new(into, decode_field(cursor, layout));
}

static json_t *decode_list(Cursor *cursor, const char *item) {
    json_t *list = json_array();
    for (guint32 left = cursor_number(cursor, 2); left && !cursor->overrun; left--) {
        json_t *into = item[1] == ']' ? list : json_array();
        decode_fields(cursor, item, into);
        if (into != list)
            json_array_append_new(list, into);
    }
    return list;
}

static json_t *decode_field(Cursor *cursor, const char *layout) {
    switch (*layout) {
    case 's':
        return decode_string(cursor);
    case 'c':
        return decode_bytes(cursor, 1);
    case 'b':
        return json_integer((gint8)cursor_number(cursor, 1));
    case 'h':
        return json_integer((gint16)cursor_number(cursor, 2));
    case 'i':
        return json_integer((gint32)cursor_number(cursor, 4));
    case 'o':
        return json_integer(cursor_number(cursor, 4));
    case 'r':
        return decode_bytes(cursor, cursor->end - cursor->at);
    case 'v': {
        size_t length = 0;
        const guint8 *value = cursor_value(cursor, &length);
        return value ? bytes_to_json(value, length) : json_null();
    }
    case '[':
        return decode_list(cursor, layout + 1);
    default:
        return decode_pairs(cursor, *layout);
    }
}

json_t *message_decode(Sender sender, const Message *message, GError **error) {
    for (const Format *format = formats; format < formats + G_N_ELEMENTS(formats); format++) {
        if (format->sender != sender || format->type != message->type)
            continue;
        g_autoptr(json_t) fields = json_pack("[s]", format->name);
        Cursor cursor = cursor_on(message);
        decode_fields(&cursor, format->layout, fields);
        if (!cursor.overrun && cursor.at == cursor.end)
            return g_steal_pointer(&fields);
        error_set(error, ERROR_FAILED, "malformed message: a %s of %zu bytes", format->name,
                  message->length);
        return NULL;
    }
    error_set(error, ERROR_FAILED, "malformed message: unknown type 0x%02x", (guint8)message->type);
    return NULL;
}

static gboolean encode_field(const json_t *value, const char *layout, GByteArray *out);

static gboolean encode_fields(const json_t *fields, size_t index, const char *layout,
                              GByteArray *out) {
    for (; *layout && *layout != ']'; layout = (*layout == '[' ? strchr(layout, ']') : layout) + 1)
        if (!encode_field(json_array_get(fields, index++), layout, out))
            return FALSE;
    return index == json_array_size(fields);
}

static gboolean encode_list(const json_t *list, const char *item, GByteArray *out) {
    append_number(out, json_array_size(list), 2);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *value = json_array_get(list, i);
        if (!(item[1] == ']' ? encode_field(value, item, out) : encode_fields(value, 0, item, out)))
            return FALSE;
    }
    return json_is_array(list) && json_array_size(list) <= G_MAXUINT16;
}

static gboolean encode_pairs(const json_t *pairs, char code, GByteArray *out) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)pairs, key, value) {
        g_byte_array_append(out, (const guint8 *)key, strlen(key) + (code == 'P'));
        if (!*key || (code == 'F' && key[1]) || !encode_field(value, "s", out))
            return FALSE;
    }
    append_number(out, 0, 1);
    return json_is_object(pairs);
}

static gboolean encode_integer(const json_t *value, size_t width, gboolean sign, GByteArray *out) {
    json_int_t number = json_integer_value(value);
    json_int_t limit = 1LL << (8 * width - sign);
    append_number(out, number, width);
    return json_is_integer(value) && number >= (sign ? -limit : 0) && number < limit;
}

static gboolean encode_field(const json_t *value, const char *layout, GByteArray *out) {
    guint start = out->len;
    switch (*layout) {
    case 's':
        if (!bytes_from_json(value, out))
            return FALSE;
        append_number(out, 0, 1);
        return start + strlen((const char *)out->data + start) + 1 == out->len;
    case 'c':
        return bytes_from_json(value, out) && out->len == start + 1;
    case 'b':
        return encode_integer(value, 1, TRUE, out);
    case 'h':
        return encode_integer(value, 2, TRUE, out);
    case 'i':
    case 'o':
        return encode_integer(value, 4, *layout == 'i', out);
    case 'r':
        return bytes_from_json(value, out);
    case 'v':
        append_number(out, G_MAXUINT32, 4);
        if (!bytes_from_json(value, out))
            return json_is_null(value);
        number_put(out->data + start, out->len - start - 4, 4);
        return TRUE;
    case '[':
        return encode_list(value, layout + 1, out);
    default:
        return encode_pairs(value, *layout, out);
    }
}

gboolean message_encode(Sender sender, const json_t *fields, GByteArray *out, GError **error) {
    const char *known[G_N_ELEMENTS(formats) + 1] = {NULL};
    size_t count = 0;
    for (const Format *format = formats; format < formats + G_N_ELEMENTS(formats); format++) {
        if (format->sender != sender)
            continue;
        known[count++] = format->name;
        if (!message_is(fields, format->name))
            continue;
        g_autoptr(GByteArray) body = g_byte_array_new();
        if (!encode_fields(fields, 1, format->layout, body))
            return error_set(error, ERROR_INPUT, "these are not the fields of a %s", format->name);
        message_append(out, &(Message){format->type, body->data, body->len});
        return TRUE;
    }
    return error_unknown(error, "message", message_text(fields, 0), known);
}

const char *message_text(const json_t *fields, size_t index) {
    const char *text = json_string_value(json_array_get(fields, index));
    return text ? text : "";
}

gboolean message_is(const json_t *fields, const char *name) {
    return g_str_equal(message_text(fields, 0), name);
}
