#include "common/sql.h"

#include "common/text.h"

static gboolean is_letter(char c) {
    return g_ascii_isalpha(c) || c == '_' || (guchar)c >= 0x80;
}

static const char *skip_block_comment(const char *at) {
    int depth = 0;
    do {
        int step = (at[0] == '/' && at[1] == '*') - (at[0] == '*' && at[1] == '/');
        depth += step;
        at += step ? 2 : 1;
    } while (*at && depth);
    return at;
}

static const char *skip_blanks(const char *at) {
    for (;;) {
        if (g_ascii_isspace(*at))
            at++;
        else if (at[0] == '-' && at[1] == '-')
            at += strcspn(at, "\r\n");
        else if (at[0] == '/' && at[1] == '*')
            at = skip_block_comment(at);
        else
            return at;
    }
}

static const char *skip_quoted(const char *at, gboolean backslashes) {
    char quote = *at++;
    for (; *at && (*at != quote || at[1] == quote); at++)
        at += *at == quote || (backslashes && *at == '\\' && at[1]);
    return at + (*at != '\0');
}

/* NULL unless a dollar quote opens here. */
static const char *skip_dollar_quoted(const char *at) {
    const char *end = at + 1;
    while (is_letter(*end) || (end > at + 1 && g_ascii_isdigit(*end)))
        end++;
    if (*at != '$' || *end++ != '$')
        return NULL;
    g_autofree char *tag = g_strndup(at, end - at);
    const char *closing = strstr(end, tag);
    return closing ? closing + (end - at) : end + strlen(end);
}

static const char *skip_operator(const char *at) {
    static const char characters[] = "+-*/<>=~!@#%^&|`?:";
    const char *end = at;
    while (*end && strchr(characters, *end) && !(end[0] == '-' && end[1] == '-') &&
           !(end[0] == '/' && end[1] == '*'))
        end++;
    return MAX(end, at + 1);
}

static const char *scan(const char *at, TokenKind *kind) {
    *kind = *at == '"' ? TOKEN_QUOTED : TOKEN_STRING;
    if (*at == '\'' || *at == '"')
        return skip_quoted(at, FALSE);
    if (strchr("eEbBxX", *at) && at[1] == '\'')
        return skip_quoted(at + 1, g_ascii_tolower(*at) == 'e');
    const char *end = *at == '$' ? skip_dollar_quoted(at) : NULL;
    if (end)
        return end;
    *kind = is_letter(*at) || *at == '$' ? TOKEN_WORD
            : g_ascii_isdigit(*at)       ? TOKEN_NUMBER
                                         : TOKEN_SYMBOL;
    if (*kind == TOKEN_SYMBOL)
        return skip_operator(at);
    do
        at++;
    while (is_letter(*at) || g_ascii_isdigit(*at) || *at == (*kind == TOKEN_WORD ? '$' : '.'));
    return at;
}

gboolean sql_next(const char **at, Token *token) {
    const char *start = skip_blanks(*at);
    *at = start;
    if (!*start)
        return FALSE;
    token->depth += token->start && strchr("([", *token->start);
    token->depth -= token->depth && strchr(")]", *start);
    *at = scan(start, &token->kind);
    token->start = start;
    token->length = *at - start;
    return TRUE;
}

GArray *sql_tokens(const char *sql) {
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(Token));
    for (Token token = {0}; sql_next(&sql, &token);)
        g_array_append_val(tokens, token);
    return tokens;
}

gboolean token_is(const Token *token, const char *text) {
    return token->length == strlen(text) &&
           g_ascii_strncasecmp(token->start, text, token->length) == 0;
}

char *token_name(const Token *token) {
    return token->kind == TOKEN_QUOTED && token->length >= 2
               ? g_strndup(token->start + 1, token->length - 2)
               : g_ascii_strdown(token->start, (gssize)token->length);
}

char *token_string(const Token *token) {
    const char *start = token->start;
    if (token->kind != TOKEN_STRING || !strchr("$'", *start))
        return NULL;
    size_t quote = *start == '$' ? strcspn(start + 1, "$") + 2 : 1;
    GString *text = g_string_new_len(start + quote, MAX(token->length, 2 * quote) - 2 * quote);
    if (*start == '\'')
        g_string_replace(text, "''", "'", 0);
    return g_string_free(text, FALSE);
}

gboolean sql_starts_with(const char *sql, const char *keyword) {
    Token token = {0};
    return sql_next(&sql, &token) && token_is(&token, keyword);
}

char *sql_take_statement(const char **at, const char **start) {
    const char *end = NULL;
    int blocks = 0; /* of BEGIN ATOMIC, and of CASE inside it: their semicolons end nothing */
    Token token = {0};
    for (Token last = {0}; sql_next(at, &token); last = token) {
        if (token_is(&token, ";") && !token.depth && !blocks) {
            if (end)
                break;
            continue;
        }
        blocks += (token_is(&token, "atomic") && token_is(&last, "begin")) ||
                  (blocks && token_is(&token, "case"));
        blocks -= blocks && token_is(&token, "end");
        *start = end ? *start : token.start;
        end = *at;
    }
    return end ? g_strndup(*start, end - *start) : NULL;
}

gboolean sql_is_dump_guard(const char *at) {
    return g_str_has_prefix(at, "\\restrict ") || g_str_has_prefix(at, "\\unrestrict ");
}

char *sql_without_dump_guards(const char *script) {
    GString *kept = g_string_new(NULL);
    const char *at = script;
    for (Token token = {0}; sql_next(&at, &token);) {
        if (*token.start != '\\' || !sql_is_dump_guard(token.start))
            continue;
        g_string_append_len(kept, script, token.start - script);
        script = at = strchrnul(token.start, '\n');
    }
    return g_string_free(g_string_append(kept, script), FALSE);
}

gboolean token_is_one_of(const Token *token, const char *const *words) {
    while (*words && !token_is(token, *words))
        words++;
    return *words != NULL;
}

/* Reads one key, and leaves `token` on the comma or the word that ends it. */
static char *take_key(const char **at, Token *token, gboolean *more) {
    Token name = {0};
    gboolean plain = TRUE, wants_name = TRUE, in_direction = FALSE;
    *more = FALSE;
    while (sql_next(at, token)) {
        *more = !token->depth && token_is(token, ",");
        if (*more ||
            (!token->depth && token_is_one_of(token, STRV("limit", "offset", "fetch", "for"))))
            break;
        in_direction |=
            !token->depth && token_is_one_of(token, STRV("asc", "desc", "nulls", "using"));
        if (in_direction)
            continue;
        plain &= wants_name ? token->kind != TOKEN_SYMBOL && token->kind != TOKEN_STRING
                            : token_is(token, ".");
        name = *token;
        wants_name = !wants_name;
    }
    return plain && name.start ? token_name(&name) : g_strdup("");
}

char **sql_order_keys(const char *sql) {
    Token token = {0}, last = {0};
    while (sql_next(&sql, &token)) {
        if (!token.depth && token_is(&token, "by") && token_is(&last, "order")) {
            GPtrArray *keys = g_ptr_array_new();
            for (gboolean more = TRUE; more;)
                g_ptr_array_add(keys, take_key(&sql, &token, &more));
            g_ptr_array_add(keys, NULL);
            return (char **)g_ptr_array_free(keys, FALSE);
        }
        last = token;
    }
    return NULL;
}

char *sql_brief(const char *sql, int width) {
    g_autofree char *head = g_strndup(sql, 16 * width);
    g_autofree char *printable = text_printable(head);
    GString *line = g_string_new(NULL);
    for (const char *at = g_strstrip(printable); *at; at++)
        if (!g_ascii_isspace(*at) || !g_ascii_isspace(at[1]))
            g_string_append_c(line, g_ascii_isspace(*at) ? ' ' : *at);
    if (g_utf8_strlen(line->str, -1) > width) {
        g_string_truncate(line, g_utf8_offset_to_pointer(line->str, width - 3) - line->str);
        g_string_append(line, "...");
    }
    return g_string_free(line, FALSE);
}
