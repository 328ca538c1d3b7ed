#include "oracle/script.h"

#include "common/error.h"
#include "common/sql.h"

static void statement_free(gpointer data) {
    Statement *statement = data;
    g_free(statement->sql);
    g_free(statement->input);
    g_free(statement->id);
    g_free(statement);
}

Script *script_new(const char *name) {
    Script *script = g_new(Script, 1);
    *script = (Script){g_strdup(name), g_ptr_array_new_with_free_func(statement_free), 0, 0};
    return script;
}

void script_free(Script *script) {
    g_free(script->name);
    g_ptr_array_unref(script->statements);
    g_free(script);
}

Statement *script_add(Script *script, char *sql, int line) {
    Statement *statement = g_new(Statement, 1);
    *statement = (Statement){.sql = sql, .line = line};
    g_ptr_array_add(script->statements, statement);
    return statement;
}

static char *with_unix_lines(const char *text) {
    char *copy = g_malloc(strlen(text) + 1), *end = copy;
    for (; *text; text++)
        if (text[0] != '\r' || text[1] != '\n')
            *end++ = *text;
    *end = '\0';
    return copy;
}

static gboolean has_token(const char *sql, const char *text) {
    for (Token token = {0}; sql_next(&sql, &token);)
        if (token_is(&token, text))
            return TRUE;
    return FALSE;
}

/* The lines after this one, up to a line of "\." or the end. */
static char *take_copy_input(const char **at) {
    const char *start = strchrnul(*at, '\n');
    const char *end = start;
    while (*end && !(end[1] == '\\' && end[2] == '.' && (!end[3] || end[3] == '\n')))
        end = strchrnul(end + 1, '\n');
    *at = *end ? end + 3 : end;
    return *start ? g_strndup(start + 1, end - start) : g_strdup("");
}

static Script *unless_empty(Script *script, GError **error) {
    if (script->statements->len)
        return script;
    error_set(error, ERROR_INPUT, "%s: there is no SQL in it", script->name);
    script_free(script);
    return NULL;
}

Script *script_parse(const char *name, const char *text, GError **error) {
    g_autoptr(Script) script = script_new(name);
    g_autofree char *clean = with_unix_lines(text);
    const char *at = clean, *start = NULL, *counted = clean;
    int line = 1;
    for (char *sql = NULL; (sql = sql_take_statement(&at, &start));) {
        for (; counted < start; counted++)
            line += *counted == '\n';
        if (sql_is_dump_guard(sql)) {
            at = strchrnul(start, '\n');
            g_free(sql);
            continue;
        }
        Statement *statement = script_add(script, sql, line);
        if (strchr(sql, '\\') && has_token(sql, "\\")) {
            error_set(error, ERROR_INPUT, "%s:%d: a backslash command is psql's, not SQL", name,
                      line);
            error_hint(error,
                       "take it out, or run psql under 'pglab oracle record' and replay that");
            return NULL;
        }
        if (sql_starts_with(sql, "copy") && has_token(sql, "stdin"))
            statement->input = take_copy_input(&at);
    }
    return unless_empty(g_steal_pointer(&script), error);
}

char *script_item_name(const Script *script, const Statement *statement, gboolean binary) {
    return statement->id ? g_strdup(statement->id)
                         : g_strdup_printf("%s:%d%s", script->name, statement->line,
                                           binary ? " in binary" : "");
}

char *script_print(const Script *script) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < script->statements->len; i++) {
        const Statement *statement = script->statements->pdata[i];
        g_string_append_printf(text, "%s;\n", statement->sql);
        if (statement->input)
            g_string_append_printf(text, "%s\\.\n", statement->input);
    }
    return g_string_free(text, FALSE);
}
