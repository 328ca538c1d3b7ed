#include "oracle/reducer.h"

#include "common/loop.h"
#include "common/sql.h"
#include "common/text.h"

enum { WIDEST_SLIDE = 4, SHORT_ENOUGH = 40, MOST_VALUES = 8 };

typedef struct {
    Script *script;
    StillFails still_fails;
    gpointer data;
    GHashTable *tried;
    gboolean shrank;
} Reducer;

/* A statement that is being cut. A span is the tokens from `from` up to, not including, `to`. */
typedef struct {
    Statement *statement;
    GArray *tokens;
} Cutting;

static gboolean accepts(Reducer *reducer, const Script *candidate) {
    g_autofree char *text = script_print(candidate);
    gboolean fails = !loop_interrupted() &&
                     g_hash_table_add(reducer->tried,
                                      g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1)) &&
                     reducer->still_fails(candidate, reducer->data);
    reducer->shrank |= fails;
    return fails;
}

static gboolean try_without(Reducer *reducer, guint from, guint count) {
    GPtrArray *all = reducer->script->statements;
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    g_ptr_array_extend(rest, all, NULL, NULL);
    g_ptr_array_remove_range(rest, from, count);
    return accepts(reducer, &(Script){.name = reducer->script->name, .statements = rest}) &&
           g_ptr_array_remove_range(all, from, count);
}

static void drop_statements(Reducer *reducer) {
    const GPtrArray *all = reducer->script->statements;
    for (guint size = all->len - 1; size; size = size == 1 ? 0 : (size + 1) / 2)
        for (guint end = all->len - 1; end; end -= MIN(size, end))
            try_without(reducer, end - MIN(size, end), MIN(size, end));
}

static const Token *token_at(const Cutting *cutting, guint index) {
    return &g_array_index(cutting->tokens, Token, index);
}

static char *span_text(const Cutting *cutting, guint from, guint to) {
    const Token *last = token_at(cutting, to - 1);
    return g_strndup(token_at(cutting, from)->start,
                     last->start + last->length - token_at(cutting, from)->start);
}

/* The end of the piece that starts here: one token, or brackets with all that is in them. */
static guint piece_end(const Cutting *cutting, guint from) {
    guint to = from + 1;
    if (!strchr("([", *token_at(cutting, from)->start))
        return to;
    while (to < cutting->tokens->len &&
           token_at(cutting, to)->depth > token_at(cutting, from)->depth)
        to++;
    return MIN(to + 1, cutting->tokens->len);
}

/* The end of `count` pieces in a row; 0 if their brackets close first. */
static guint pieces_end(const Cutting *cutting, guint from, guint count) {
    for (; count; count--) {
        if (from >= cutting->tokens->len || strchr(")]", *token_at(cutting, from)->start))
            return 0;
        from = piece_end(cutting, from);
    }
    return from;
}

/* The end of the call, bracket or qualified name that starts here; 0 if none does. */
static guint term_end(const Cutting *cutting, guint from) {
    guint next = from + 1;
    if (*token_at(cutting, from)->start == '(')
        return piece_end(cutting, from);
    if (token_at(cutting, from)->kind == TOKEN_SYMBOL || next >= cutting->tokens->len)
        return 0;
    if (token_at(cutting, next)->start !=
        token_at(cutting, from)->start + token_at(cutting, from)->length)
        return 0;
    if (strchr("([", *token_at(cutting, next)->start))
        return piece_end(cutting, next);
    return strchr(".:", *token_at(cutting, next)->start) ? pieces_end(cutting, from, 3) : 0;
}

static gboolean is_gap(char before, char after) {
    return before && after && !strchr("([.:", before) && !strchr(")],.:", after);
}

static void append_spaced(GString *out, const char *text) {
    if (out->len && is_gap(out->str[out->len - 1], *text))
        g_string_append_c(out, ' ');
    g_string_append(out, text);
}

/* Every step lessens it, so the search ends: fewer tokens, or fewer names, or less text. */
static guint64 weight(const GArray *tokens, const char *sql) {
    guint64 names = 0;
    for (guint i = 0; i < tokens->len; i++)
        names += g_array_index(tokens, Token, i).kind == TOKEN_WORD;
    return ((guint64)tokens->len << 40) + (names << 20) + strlen(sql);
}

static gboolean try_instead(Reducer *reducer, Cutting *cutting, guint from, guint to,
                            const char *replacement) {
    guint count = cutting->tokens->len;
    g_autofree char *before = from ? span_text(cutting, 0, from) : NULL;
    g_autofree char *after = to < count ? span_text(cutting, to, count) : g_strdup("");
    g_autoptr(GString) sql = g_string_new(before);
    append_spaced(sql, replacement);
    append_spaced(sql, after);
    g_autoptr(GArray) tokens = sql_tokens(sql->str);
    char *original = cutting->statement->sql;
    if (!tokens->len || weight(tokens, sql->str) >= weight(cutting->tokens, original))
        return FALSE;
    cutting->statement->sql = sql->str;
    gboolean accepted = accepts(reducer, reducer->script);
    cutting->statement->sql = accepted ? g_strdup(sql->str) : original;
    if (accepted) {
        g_free(original);
        g_array_unref(cutting->tokens);
        cutting->tokens = sql_tokens(cutting->statement->sql);
    }
    return accepted;
}

/* Often one expression, or one subquery, is all that matters. */
static gboolean try_alone(Reducer *reducer, Cutting *cutting, guint from) {
    guint to = term_end(cutting, from);
    if (!to)
        return FALSE;
    g_autofree char *term = span_text(cutting, from, to);
    g_autofree char *query = g_strconcat("SELECT ", term, NULL);
    return try_instead(reducer, cutting, 0, cutting->tokens->len, query);
}

static gboolean try_deleting(Reducer *reducer, Cutting *cutting, guint from) {
    guint most = 0;
    for (guint at = from; (at = pieces_end(cutting, at, 1));)
        most++;
    for (guint count = most; count; count = count > 2 * WIDEST_SLIDE ? count / 2 : count - 1)
        if (try_instead(reducer, cutting, from, pieces_end(cutting, from, count), ""))
            return TRUE;
    return FALSE;
}

/* A term gives way to a constant, to a term inside it, or to what its brackets hold. */
static gboolean try_simplifying(Reducer *reducer, Cutting *cutting, guint from) {
    guint to = term_end(cutting, from);
    for (const char *const *constant = STRV("1", "NULL", "TRUE", "''"); to && *constant; constant++)
        if (try_instead(reducer, cutting, from, to, *constant))
            return TRUE;
    for (guint inner = from + 1; inner + 1 < to; inner++) {
        guint end = MAX(term_end(cutting, inner), inner + 1);
        if (end >= to || (end == inner + 1 && token_at(cutting, inner)->kind == TOKEN_SYMBOL))
            continue;
        g_autofree char *term = span_text(cutting, inner, end);
        if (try_instead(reducer, cutting, from, to, term))
            return TRUE;
        inner = end - 1;
    }
    if (*token_at(cutting, from)->start != '(' || to < from + 3)
        return FALSE;
    g_autofree char *inside = span_text(cutting, from + 1, to - 1);
    return try_instead(reducer, cutting, from, to, inside);
}

/* A column gives way to a value from the statements before, after which its table is needless. */
static gboolean try_values(Reducer *reducer, Cutting *cutting, guint from) {
    const GPtrArray *all = reducer->script->statements;
    if (token_at(cutting, from)->kind != TOKEN_WORD ||
        cutting->statement != all->pdata[all->len - 1] || cutting->tokens->len > SHORT_ENOUGH)
        return FALSE;
    gboolean qualified =
        from + 2 < cutting->tokens->len && token_is(token_at(cutting, from + 1), ".");
    for (guint i = 0, tried = 0; i + 1 < all->len; i++) {
        const char *at = ((Statement *)all->pdata[i])->sql;
        for (Token token = {0}; tried < MOST_VALUES && sql_next(&at, &token);) {
            g_autofree char *value = g_strndup(token.start, token.length);
            if ((token.kind == TOKEN_STRING || token.kind == TOKEN_NUMBER) && ++tried &&
                try_instead(reducer, cutting, from, from + (qualified ? 3 : 1), value))
                return TRUE;
        }
    }
    return FALSE;
}

static void cut_statement(Reducer *reducer, Statement *statement) {
    static gboolean (*const steps[])(Reducer *, Cutting *, guint) = {try_alone, try_deleting,
                                                                     try_simplifying, try_values};
    Cutting cutting = {statement, sql_tokens(statement->sql)};
    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++)
        for (guint at = 0; at < cutting.tokens->len && !loop_interrupted();)
            if (!steps[step](reducer, &cutting, at))
                at++;
            else if (steps[step] == try_alone)
                at = 0;
    g_array_unref(cutting.tokens);
}

void reducer_shrink(Script *script, StillFails still_fails, gpointer data) {
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reducer reducer = {script, still_fails, data, tried, TRUE};
    const GPtrArray *all = script->statements;
    while (reducer.shrank) {
        reducer.shrank = FALSE;
        drop_statements(&reducer);
        cut_statement(&reducer, all->pdata[all->len - 1]);
        /* The others are dearer to try, and may yet be dropped whole. */
        for (guint i = all->len - 1; i && !reducer.shrank; i--)
            cut_statement(&reducer, all->pdata[i - 1]);
    }
}
