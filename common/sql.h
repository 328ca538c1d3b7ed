/* As much of SQL's syntax as it takes to cut a script into statements, and a statement into
 * tokens. Nothing is refused here: judging SQL is the servers' job. */
#pragma once

#include <glib.h>

typedef enum { TOKEN_WORD, TOKEN_QUOTED, TOKEN_STRING, TOKEN_NUMBER, TOKEN_SYMBOL } TokenKind;

typedef struct {
    TokenKind kind;
    const char *start;
    size_t length;
    int depth; /* of the brackets around it; a bracket is outside its own pair */
} Token;

/* The token at or after *at, which moves past it. `token` carries the depth from call to call, so
 * start with a zeroed one. FALSE at the end. */
gboolean sql_next(const char **at, Token *token);
GArray *sql_tokens(const char *sql);

/* Whether it is this keyword or symbol, in any case. */
gboolean token_is(const Token *token, const char *text);
gboolean token_is_one_of(const Token *token, const char *const *words);

/* A name as the server reads it: folded to lower case, or without its quotes. */
char *token_name(const Token *token);

/* What a string in plain or dollar quotes holds; NULL for any other token. */
char *token_string(const Token *token);

gboolean sql_starts_with(const char *sql, const char *keyword);

/* The first statement of *at without its semicolon, moving *at past it; NULL if none is left. */
char *sql_take_statement(const char **at, const char **start);

/* Whether psql's \restrict or \unrestrict starts here. pg_dump writes them into every dump, and
 * each runs to the end of its line. */
gboolean sql_is_dump_guard(const char *at);
char *sql_without_dump_guards(const char *script);

/* The keys of the outermost ORDER BY: each a column's name, a position, or "" for an expression.
 * NULL if there is no ORDER BY. */
char **sql_order_keys(const char *sql);

/* The statement on one line, cut to `width` characters. */
char *sql_brief(const char *sql, int width);
