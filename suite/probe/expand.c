#include "suite/probe/expand.h"

#include "common/error.h"
#include "suite/sql.h"

#define PLAIN G_CSET_a_2_z G_CSET_DIGITS "_"
enum { MOST_NESTED = 16 };

typedef struct {
    const Placeholders *values;
    GString *out;
    const char *at;
} Lexer;

/* The value of the placeholder that starts here, which is then passed; or NULL. */
static const char *take_value(Lexer *lexer) {
    const char *const table[][2] = {{"{runid}", lexer->values->runid},
                                    {"{dbname}", lexer->values->dbname},
                                    {"{user}", lexer->values->user}};
    for (size_t i = 0; *lexer->at == '{' && i < G_N_ELEMENTS(table); i++) {
        if (strncmp(lexer->at, table[i][0], strlen(table[i][0])) == 0) {
            lexer->at += strlen(table[i][0]);
            return table[i][1];
        }
    }
    return NULL;
}

static void append_doubling(GString *out, const char *value, const char *doubled) {
    for (; *value; value++) {
        if (strchr(doubled, *value))
            g_string_append_c(out, *value);
        g_string_append_c(out, *value);
    }
}

static void copy_up_to(Lexer *lexer, const char *end) {
    g_string_append_len(lexer->out, lexer->at, end - lexer->at);
    lexer->at = end;
}

/* In a value, each character of `doubled` is written twice. */
static void copy_filling(Lexer *lexer, const char *end, const char *doubled) {
    while (lexer->at < end) {
        const char *value = take_value(lexer);
        if (value)
            append_doubling(lexer->out, value, doubled);
        else
            copy_up_to(lexer, lexer->at + 1);
    }
}

static gboolean is_word_byte(char c) {
    return g_ascii_isalnum(c) || c == '_' || (c & 0x80);
}

/* A word with a value in it is quoted as a whole. Plain values stay bare where they cannot be a key
 * word, and in a dollar-quoted string, which may be text and not code. */
static void copy_word(Lexer *lexer, gboolean in_dollars) {
    const char *start = lexer->at;
    g_autoptr(GString) word = g_string_new(NULL);
    gboolean needs_quotes = FALSE;
    const char *value = NULL;
    while (*lexer->at) {
        const char *next = take_value(lexer);
        if (next) {
            value = next;
            needs_quotes |= value[strspn(value, PLAIN)] || g_ascii_isdigit(*value);
            append_doubling(word, value, "\"");
        } else if (is_word_byte(*lexer->at) || *lexer->at == '$') {
            g_string_append_c(word, g_ascii_tolower(*lexer->at++));
        } else {
            break;
        }
    }
    if (!value) {
        g_string_append_len(lexer->out, start, lexer->at - start);
        return;
    }
    needs_quotes |= !in_dollars && value != lexer->values->runid && g_str_equal(word->str, value);
    g_string_append_printf(lexer->out, needs_quotes ? "\"%s\"" : "%s", word->str);
}

static gboolean copy_code(Lexer *lexer, int depth, GError **error);

static gboolean copy_dollar_quoted(Lexer *lexer, const char *end, int depth, GError **error) {
    g_autofree char *tag = g_strndup(lexer->at, strchr(lexer->at + 1, '$') + 1 - lexer->at);
    copy_up_to(lexer, lexer->at + strlen(tag));
    const char *close = strstr(lexer->at, tag);
    g_autofree char *body = g_strndup(lexer->at, (close ? close : end) - lexer->at);
    size_t start = lexer->out->len;
    if (depth == MOST_NESTED)
        return error_set(error, ERROR_INPUT, "dollar quotes are nested too deeply");
    if (!copy_code(&(Lexer){lexer->values, lexer->out, body}, depth + 1, error))
        return FALSE;
    lexer->at += strlen(body);
    size_t length = lexer->out->len - start;
    copy_up_to(lexer, end);
    const char *first = strstr(lexer->out->str + start, tag);
    return !first || first == lexer->out->str + start + length ||
           error_set(error, ERROR_INPUT, "a placeholder's value would end the %s string", tag);
}

static gboolean copy_code(Lexer *lexer, int depth, GError **error) {
    const char *end = lexer->at;
    for (Token token = {0}; sql_next(&end, &token); end = lexer->at) {
        copy_up_to(lexer, token.start);
        Lexer ahead = *lexer;
        if (token.kind == TOKEN_QUOTED)
            copy_filling(lexer, end, "\"");
        else if (token.kind == TOKEN_SYMBOL && !take_value(&ahead))
            copy_up_to(lexer, end);
        else if (token.kind != TOKEN_STRING)
            copy_word(lexer, depth > 0);
        else if (*token.start != '$')
            copy_filling(lexer, end, g_ascii_tolower(*token.start) == 'e' ? "'\\" : "'");
        else if (!copy_dollar_quoted(lexer, end, depth, error))
            return FALSE;
    }
    copy_up_to(lexer, end);
    return TRUE;
}

char *expand_sql(const char *sql, const Placeholders *values, GError **error) {
    Lexer lexer = {values, g_string_new(NULL), sql};
    return g_string_free(lexer.out, !copy_code(&lexer, 0, error));
}

char *expand_text(const char *text, const Placeholders *values) {
    Lexer lexer = {values, g_string_new(NULL), text};
    copy_filling(&lexer, text + strlen(text), "");
    return g_string_free(lexer.out, FALSE);
}
