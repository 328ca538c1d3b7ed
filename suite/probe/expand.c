#include "suite/probe/expand.h"

#include "common/error.h"
#include "common/sql.h"

#define PLAIN G_CSET_a_2_z G_CSET_DIGITS "_"
enum { MOST_NESTED = 16 };

typedef struct {
    const Placeholders *values;
    GString *out;
    const char *at;
} Filling;

/* The value of the placeholder that starts here, which is then passed; or NULL. */
static const char *take_value(Filling *filling) {
    const char *const table[][2] = {{"{runid}", filling->values->runid},
                                    {"{dbname}", filling->values->dbname},
                                    {"{user}", filling->values->user}};
    for (size_t i = 0; *filling->at == '{' && i < G_N_ELEMENTS(table); i++) {
        if (strncmp(filling->at, table[i][0], strlen(table[i][0])) == 0) {
            filling->at += strlen(table[i][0]);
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

static void copy_up_to(Filling *filling, const char *end) {
    g_string_append_len(filling->out, filling->at, end - filling->at);
    filling->at = end;
}

/* In a value, each character of `doubled` is written twice. */
static void copy_filling(Filling *filling, const char *end, const char *doubled) {
    while (filling->at < end) {
        const char *value = take_value(filling);
        if (value)
            append_doubling(filling->out, value, doubled);
        else
            copy_up_to(filling, filling->at + 1);
    }
}

static gboolean is_word_byte(char c) {
    return g_ascii_isalnum(c) || c == '_' || (c & 0x80);
}

/* A word with a value in it is quoted as a whole. Plain values stay bare where they cannot be a key
 * word, and in a dollar-quoted string, which may be text and not code. */
static void copy_word(Filling *filling, gboolean in_dollars) {
    const char *start = filling->at;
    g_autoptr(GString) word = g_string_new(NULL);
    gboolean needs_quotes = FALSE;
    const char *value = NULL;
    while (*filling->at) {
        const char *next = take_value(filling);
        if (next) {
            value = next;
            needs_quotes |= value[strspn(value, PLAIN)] || g_ascii_isdigit(*value);
            append_doubling(word, value, "\"");
        } else if (is_word_byte(*filling->at) || *filling->at == '$') {
            g_string_append_c(word, g_ascii_tolower(*filling->at++));
        } else {
            break;
        }
    }
    if (!value) {
        g_string_append_len(filling->out, start, filling->at - start);
        return;
    }
    needs_quotes |= !in_dollars && value != filling->values->runid && g_str_equal(word->str, value);
    g_string_append_printf(filling->out, needs_quotes ? "\"%s\"" : "%s", word->str);
}

static gboolean copy_code(Filling *filling, int depth, GError **error);

static gboolean copy_dollar_quoted(Filling *filling, const char *end, int depth, GError **error) {
    g_autofree char *tag = g_strndup(filling->at, strchr(filling->at + 1, '$') + 1 - filling->at);
    copy_up_to(filling, filling->at + strlen(tag));
    const char *close = strstr(filling->at, tag);
    g_autofree char *body = g_strndup(filling->at, (close ? close : end) - filling->at);
    size_t start = filling->out->len;
    if (depth == MOST_NESTED)
        return error_set(error, ERROR_INPUT, "dollar quotes are nested too deeply");
    if (!copy_code(&(Filling){filling->values, filling->out, body}, depth + 1, error))
        return FALSE;
    filling->at += strlen(body);
    size_t length = filling->out->len - start;
    copy_up_to(filling, end);
    const char *first = strstr(filling->out->str + start, tag);
    return !first || first == filling->out->str + start + length ||
           error_set(error, ERROR_INPUT, "a placeholder's value would end the %s string", tag);
}

static gboolean copy_code(Filling *filling, int depth, GError **error) {
    const char *end = filling->at;
    for (Token token = {0}; sql_next(&end, &token); end = filling->at) {
        copy_up_to(filling, token.start);
        Filling ahead = *filling;
        if (token.kind == TOKEN_QUOTED)
            copy_filling(filling, end, "\"");
        else if (token.kind == TOKEN_SYMBOL && !take_value(&ahead))
            copy_up_to(filling, end);
        else if (token.kind != TOKEN_STRING)
            copy_word(filling, depth > 0);
        else if (*token.start != '$')
            copy_filling(filling, end, g_ascii_tolower(*token.start) == 'e' ? "'\\" : "'");
        else if (!copy_dollar_quoted(filling, end, depth, error))
            return FALSE;
    }
    copy_up_to(filling, end);
    return TRUE;
}

char *expand_sql(const char *sql, const Placeholders *values, GError **error) {
    Filling filling = {values, g_string_new(NULL), sql};
    return g_string_free(filling.out, !copy_code(&filling, 0, error));
}

char *expand_text(const char *text, const Placeholders *values) {
    Filling filling = {values, g_string_new(NULL), text};
    copy_filling(&filling, text + strlen(text), "");
    return g_string_free(filling.out, FALSE);
}
