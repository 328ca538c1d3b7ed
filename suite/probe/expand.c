#include "suite/probe/expand.h"

#include "common/error.h"

#define PLAIN G_CSET_a_2_z G_CSET_DIGITS "_"
enum { MOST_NESTED = 16 };

typedef struct {
    const Placeholders *values;
    GString *out;
    const char *at, *end;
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

static void copy(Lexer *lexer, size_t length) {
    length = MIN(length, (size_t)(lexer->end - lexer->at));
    g_string_append_len(lexer->out, lexer->at, (gssize)length);
    lexer->at += length;
}

/* `special` is the quote, and then a backslash if that escapes too. */
static void copy_quoted(Lexer *lexer, const char *special) {
    copy(lexer, 1);
    while (lexer->at < lexer->end) {
        const char *value = take_value(lexer);
        if (value)
            append_doubling(lexer->out, value, special);
        else if (*lexer->at == special[0] && lexer->at[1] != special[0])
            break;
        else
            copy(lexer, strchr(special, *lexer->at) ? 2 : 1);
    }
    copy(lexer, 1);
}

static void copy_comment(Lexer *lexer) {
    int depth = 0;
    do {
        int step = strncmp(lexer->at, "/*", 2) == 0 ? 1 : -(strncmp(lexer->at, "*/", 2) == 0);
        depth += step;
        copy(lexer, step ? 2 : 1);
    } while (depth > 0 && lexer->at < lexer->end);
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
    while (lexer->at < lexer->end) {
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
        if (g_str_equal(word->str, "e") && *lexer->at == '\'')
            copy_quoted(lexer, "'\\");
        return;
    }
    needs_quotes |= !in_dollars && value != lexer->values->runid && g_str_equal(word->str, value);
    g_string_append_printf(lexer->out, needs_quotes ? "\"%s\"" : "%s", word->str);
}

static size_t dollar_tag_length(const Lexer *lexer) {
    const char *c = lexer->at + 1;
    while (c < lexer->end && is_word_byte(*c) && !g_ascii_isdigit(lexer->at[1]))
        c++;
    return c < lexer->end && *c == '$' ? (size_t)(c + 1 - lexer->at) : 0;
}

static gboolean copy_code(Lexer *lexer, int depth, GError **error);

static gboolean copy_dollar_quoted(Lexer *lexer, int depth, GError **error) {
    g_autofree char *tag = g_strndup(lexer->at, dollar_tag_length(lexer));
    copy(lexer, strlen(tag));
    const char *close = memmem(lexer->at, lexer->end - lexer->at, tag, strlen(tag));
    Lexer body = {lexer->values, lexer->out, lexer->at, close ? close : lexer->end};
    size_t start = lexer->out->len;
    if (depth == MOST_NESTED)
        return error_set(error, ERROR_INPUT, "dollar quotes are nested too deeply");
    if (!copy_code(&body, depth + 1, error))
        return FALSE;
    lexer->at = body.end;
    size_t length = lexer->out->len - start;
    copy(lexer, strlen(tag));
    const char *first = strstr(lexer->out->str + start, tag);
    return !first || first == lexer->out->str + start + length ||
           error_set(error, ERROR_INPUT, "a placeholder's value would end the %s string", tag);
}

static gboolean copy_code(Lexer *lexer, int depth, GError **error) {
    while (lexer->at < lexer->end) {
        Lexer ahead = *lexer;
        if (*lexer->at == '\'' || *lexer->at == '"')
            copy_quoted(lexer, *lexer->at == '"' ? "\"" : "'");
        else if (strncmp(lexer->at, "--", 2) == 0)
            copy(lexer, strcspn(lexer->at, "\r\n"));
        else if (strncmp(lexer->at, "/*", 2) == 0)
            copy_comment(lexer);
        else if (is_word_byte(*lexer->at) || take_value(&ahead))
            copy_word(lexer, depth > 0);
        else if (*lexer->at != '$' || !dollar_tag_length(lexer))
            copy(lexer, 1);
        else if (!copy_dollar_quoted(lexer, depth, error))
            return FALSE;
    }
    return TRUE;
}

char *expand_sql(const char *sql, const Placeholders *values, GError **error) {
    Lexer lexer = {values, g_string_new(NULL), sql, sql + strlen(sql)};
    return g_string_free(lexer.out, !copy_code(&lexer, 0, error));
}

char *expand_text(const char *text, const Placeholders *values) {
    Lexer lexer = {values, g_string_new(NULL), text, text + strlen(text)};
    while (lexer.at < lexer.end) {
        const char *value = take_value(&lexer);
        if (value)
            g_string_append(lexer.out, value);
        else
            copy(&lexer, 1);
    }
    return g_string_free(lexer.out, FALSE);
}
