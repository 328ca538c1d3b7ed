#include "oracle/redact.h"

#include "common/sql.h"
#include "common/text.h"
#include "oracle/wire/message.h"
#include "suite/password.h"
#include "suite/server.h"

#define REDACTED "redacted"
/* In the set of secret statements, under a name that no text can have. */
#define LAST_STATEMENT "\xff"

enum { OID_TYPE = 26 };

static gboolean speaks_of_passwords(const char *text) {
    return strcasestr(text, "passw") || strcasestr(text, "crypt(");
}

static gboolean has_password(const char *start, size_t length, const char *password) {
    g_autoptr(GString) text = g_string_new_len(start, (gssize)length);
    g_autofree char *literal = password && *password ? server_quote(password, '\'') : NULL;
    return speaks_of_passwords(text->str) || g_strcmp0(text->str, literal) == 0 ||
           password_mask_known(text, password, REDACTED);
}

static void append_comments(GString *out, const char *start, const char *end,
                            const char *password) {
    if (has_password(start, end - start, password))
        g_string_append_c(out, ' ');
    else
        g_string_append_len(out, start, end - start);
}

static void append_token(GString *out, const Token *token) {
    g_autoptr(GString) text = g_string_new_len(token->start, (gssize)token->length);
    if (token->kind == TOKEN_STRING)
        password_mask_places(text, REDACTED);
    g_string_append(out, text->str);
}

/* Which string of a statement is the password cannot be told, so all of them are taken for it. */
static json_t *redact_sql(const char *sql, const char *password) {
    g_autoptr(GString) out = g_string_new(NULL);
    const char *copied = sql, *statement_end = sql, *start = NULL;
    gboolean secret = FALSE;
    for (Token token = {0}; sql_next(&sql, &token); copied = sql) {
        if (token.start >= statement_end) {
            g_autofree char *statement = sql_take_statement(&statement_end, &start);
            secret = statement && speaks_of_passwords(statement);
        }
        append_comments(out, copied, token.start, password);
        if (token.kind == TOKEN_STRING &&
            (secret || has_password(token.start, token.length, password)))
            g_string_append(out, "'" REDACTED "'");
        else
            append_token(out, &token);
    }
    append_comments(out, copied, sql, password);
    return bytes_to_json(out->str, out->len);
}

static json_t *redact_value(const char *text, const char *password) {
    g_autoptr(GString) clean = g_string_new(*text && !g_strcmp0(text, password) ? REDACTED : text);
    password_mask_known(clean, password, REDACTED);
    password_mask_places(clean, REDACTED);
    return bytes_to_json(clean->str, clean->len);
}

static char *text_of(const json_t *value) {
    GByteArray *bytes = g_byte_array_new();
    bytes_from_json(value, bytes);
    return (char *)g_byte_array_free(g_byte_array_append(bytes, (const guint8 *)"", 1), FALSE);
}

static void redact_values(json_t *values, const char *password, gboolean all) {
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *text = json_string_value(json_array_get(values, i));
        if (all && !json_is_null(json_array_get(values, i)))
            json_array_set_new(values, i, json_string(REDACTED));
        else if (text)
            json_array_set_new(values, i, redact_value(text, password));
    }
}

static void note_secret(GHashTable *secret, const char *name, const char *sql) {
    if (speaks_of_passwords(sql))
        g_hash_table_add(secret, g_strdup(name));
    else
        g_hash_table_remove(secret, name);
}

json_t *redact_sent(const json_t *message, const char *password, GHashTable *secret) {
    json_t *copy = json_deep_copy(message);
    size_t sql_at = message_is(copy, "Query") ? 1 : message_is(copy, "Parse") ? 2 : 0;
    if (sql_at) {
        g_autofree char *sql = text_of(json_array_get(copy, sql_at));
        json_array_set_new(copy, sql_at, redact_sql(sql, password));
        note_secret(secret, LAST_STATEMENT, sql);
        if (sql_at == 2)
            note_secret(secret, message_text(copy, 1), sql);
    } else if (message_is(copy, "Bind")) {
        redact_values(json_array_get(copy, 4), password,
                      g_hash_table_contains(secret, message_text(copy, 2)));
    } else if (message_is(copy, "CopyData") && g_hash_table_contains(secret, LAST_STATEMENT)) {
        json_array_set_new(copy, 1, json_string(""));
    } else if (message_is(copy, "CopyData") && json_is_string(json_array_get(copy, 1))) {
        json_array_set_new(copy, 1, redact_value(message_text(copy, 1), password));
    } else if (message_is(copy, "Startup")) {
        json_t *parameters = json_array_get(copy, 2), *value = NULL;
        const char *name = NULL;
        void *next = NULL;
        json_object_foreach_safe (parameters, next, name, value) {
            g_autofree char *text = text_of(value);
            if (g_strv_contains(STRV("user", "database"), name) || speaks_of_passwords(name))
                json_object_del(parameters, name);
            else
                json_object_set_new(parameters, name, redact_value(text, password));
        }
    }
    return copy;
}

static gboolean holds_oids(const json_t *column) {
    const char *name = message_text(column, 0);
    return json_integer_value(json_array_get(column, 3)) == OID_TYPE ||
           g_str_has_suffix(name, "oid") || g_str_has_suffix(name, "pid");
}

static json_t *only_oids(const json_t *values, const json_t *columns) {
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(values); i++) {
        if (!holds_oids(json_array_get(columns, i)))
            continue;
        while (json_array_size(kept) < i)
            json_array_append_new(kept, json_null());
        json_array_append(kept, json_array_get(values, i));
    }
    return kept;
}

json_t *redact_received(const json_t *message, Topic topic) {
    const char *name = message_text(message, 0);
    const json_t *first = json_array_get(message, 1);
    if (g_str_equal(name, "DataRow"))
        return json_pack("[so]", name, only_oids(first, topic.columns));
    if (g_str_equal(name, "ErrorResponse"))
        return json_pack("[s{sO*}]", name, "C", json_object_get(first, "C"));
    if (g_str_equal(name, "FunctionCallResponse"))
        return json_pack("[sn]", name);
    return g_strv_contains(STRV("Authentication", "BackendKeyData", "CopyData", "NoticeResponse",
                                "NotificationResponse", "ParameterStatus"),
                           name)
               ? NULL
               : json_deep_copy(message);
}
