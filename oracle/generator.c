#include "oracle/generator.h"

#include "common/text.h"
#include "oracle/grammar.h"
#include "oracle/input.h"

enum { TABLES = 4, COLUMNS = 5, MOST_ROWS = 8, MOST_JOINED = 3, DEPTH = 3 };

const char *const judge_names[] = {"differential", "tlp", "norec", "pqs", "layout", NULL};

typedef struct {
    const Type *types[COLUMNS]; /* of c0, c1, ...; every table also has an integer id */
    int rows;
} Table;

struct Generator {
    GRand *random;
    guint32 round;
    Table tables[TABLES];
    Script *setup;
    int scope[MOST_JOINED + 1]; /* the tables that a0, a1, ... stand for */
    int in_scope;
    gboolean in_subquery;
    const Type *output[2]; /* the types of the two columns of the query being made */
};

void check_free(Check *check) {
    g_free(check->first);
    g_free(check->second);
    g_free(check->pivot);
    g_free(check);
}

static int below(Generator *generator, int limit) {
    return g_rand_int_range(generator->random, 0, limit);
}

static const char *pick(Generator *generator, const char *const *choices) {
    return choices[below(generator, (int)g_strv_length((char **)choices))];
}

static const Type *any_type(Generator *generator) {
    /* The first types are the common ones. */
    int first = below(generator, GRAMMAR_TYPES), second = below(generator, GRAMMAR_TYPES);
    return &grammar_types[MIN(first, second)];
}

static const Type *type_of(char letter) {
    const Type *type = grammar_types;
    while (type->letter != letter)
        type++;
    return type;
}

static void add_literal(Generator *generator, GString *out, const Type *type) {
    g_string_append_printf(
        out, "%s::%s", below(generator, 8) ? pick(generator, type->literals) : "NULL", type->name);
}

static void add_leaf(Generator *generator, GString *out, const Type *type) {
    for (int tries = below(generator, 4) && generator->in_scope ? 12 : 0; tries; tries--) {
        int alias = below(generator, generator->in_scope);
        int column = below(generator, COLUMNS);
        if (generator->tables[generator->scope[alias]].types[column] == type) {
            g_string_append_printf(out, "a%d.c%d", alias, column);
            return;
        }
    }
    add_literal(generator, out, type);
}

static void expand(Generator *generator, GString *out, const char *form, const Type *own,
                   int depth);

static void add_expression(Generator *generator, GString *out, const Type *type, int depth) {
    const char *form = pick(generator, below(generator, 6) ? type->forms : grammar_any_type);
    gboolean subquery = strstr(form, "{from}") != NULL;
    if (depth <= 0 || !below(generator, type->letter == 'b' ? 12 : 3) ||
        (subquery && generator->in_subquery)) {
        add_leaf(generator, out, type);
        return;
    }
    if (subquery) {
        generator->scope[generator->in_scope++] = below(generator, TABLES);
        generator->in_subquery = TRUE;
    }
    expand(generator, out, form, type, depth - 1);
    if (subquery) {
        generator->in_scope--;
        generator->in_subquery = FALSE;
    }
}

static void add_table(const Generator *generator, GString *out, int alias) {
    g_string_append_printf(out, "t%u_%d a%d", generator->round, generator->scope[alias], alias);
}

static void add_output(Generator *generator, GString *out, const Type *type, int depth) {
    /* Equal numbers that are spelled differently would make DISTINCT's choice show. */
    expand(generator, out, type->letter == 'n' ? "round({=}, 2)" : "{=}", type, depth);
}

static void expand(Generator *generator, GString *out, const char *form, const Type *own,
                   int depth) {
    const Type *other = any_type(generator);
    for (const char *open = NULL; (open = strchr(form, '{')); form = strchr(open, '}') + 1) {
        g_string_append_len(out, form, open - form);
        if (g_str_has_prefix(open, "{from}"))
            add_table(generator, out, generator->in_scope - 1);
        else if (g_str_has_prefix(open, "{id}"))
            g_string_append_printf(out, "a%d.id", generator->in_scope - 1);
        else if (g_str_has_prefix(open, "{compare}"))
            g_string_append(out, pick(generator, STRV("=", "<>", "<", "<=", ">", ">=")));
        else if (g_str_has_prefix(open, "{sort}"))
            g_string_append(out,
                            pick(generator, STRV("ASC", "DESC", "NULLS FIRST", "DESC NULLS LAST")));
        else if (g_str_has_prefix(open, "{count}"))
            g_string_append_printf(out, "%d", below(generator, 6));
        else if (g_ascii_isdigit(open[1]))
            add_output(generator, out, generator->output[open[1] - '1'], depth - 1);
        else
            add_expression(generator, out,
                           open[1] == '='   ? own
                           : open[1] == '?' ? other
                                            : type_of(open[1]),
                           depth);
    }
    g_string_append(out, form);
}

static char *make(Generator *generator, const char *form) {
    GString *out = g_string_new(NULL);
    expand(generator, out, form, NULL, DEPTH);
    return g_string_free(out, FALSE);
}

static void add_setup(Generator *generator, GString *sql) {
    script_add(generator->setup, g_strdup(sql->str), 0);
    g_string_truncate(sql, 0);
}

static void add_columns(GString *sql, const Table *table) {
    for (int i = 0; i < COLUMNS; i++)
        g_string_append_printf(sql, ", c%d %s", i, table->types[i]->name);
}

static void make_table(Generator *generator, int number) {
    Table *table = &generator->tables[number];
    g_autofree char *name = g_strdup_printf("t%u_%d", generator->round, number);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "CREATE TABLE %s (id int%s", name,
                    pick(generator, STRV("", " PRIMARY KEY")));
    for (int i = 0; i < COLUMNS; i++)
        table->types[i] = i ? any_type(generator) : type_of('i');
    add_columns(sql, table);
    add_setup(generator, g_string_append_c(sql, ')'));
    table->rows = 1 + below(generator, MOST_ROWS);
    g_string_printf(sql, "INSERT INTO %s VALUES ", name);
    for (int row = 1; row <= table->rows; row++) {
        g_string_append_printf(sql, "%s(%d", row > 1 ? ", " : "", row);
        for (int i = 0; i < COLUMNS; i++)
            add_literal(generator, g_string_append(sql, ", "), table->types[i]);
        g_string_append_c(sql, ')');
    }
    add_setup(generator, sql);
    for (int left = below(generator, 3); left; left--) {
        g_string_printf(sql, "CREATE INDEX ON %s (c%d", name, below(generator, COLUMNS));
        g_string_append(sql, pick(generator, STRV(")", " DESC)", ", c0)", ") WHERE c0 > 0",
                                                  ") WHERE c0 IS NOT NULL", ", (c0 + 1))")));
        add_setup(generator, sql);
    }
    g_string_printf(sql, "ANALYZE %s", name);
    add_setup(generator, sql);
}

Generator *generator_new(guint32 seed, guint32 round) {
    Generator *generator = g_new(Generator, 1);
    *generator = (Generator){.random = g_rand_new_with_seed_array((guint32[]){seed, round}, 2),
                             .round = round,
                             .setup = script_new("setup")};
    for (int i = 0; i < TABLES; i++)
        make_table(generator, i);
    return generator;
}

void generator_free(Generator *generator) {
    g_rand_free(generator->random);
    script_free(generator->setup);
    g_free(generator);
}

const Script *generator_setup(const Generator *generator) {
    return generator->setup;
}

Script *generator_layout(const Generator *generator, const char *layout) {
    g_autofree char *path = g_strdup_printf("layouts/%s.sql", layout);
    g_autofree char *form = input_shipped(path);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < TABLES; i++) {
        g_autofree char *source = g_strdup_printf("t%u_%d", generator->round, i);
        g_autofree char *table = g_strconcat(layout, "_", source, NULL);
        g_autoptr(GString) columns = g_string_new("id int");
        add_columns(columns, &generator->tables[i]);
        g_string_append(text, form);
        g_string_replace(text, "{source}", source, 0);
        g_string_replace(text, "{table}", table, 0);
        g_string_replace(text, "{columns}", columns->str, 0);
    }
    return script_parse(layout, text->str, NULL);
}

char *generator_in_layout(const Generator *generator, const char *sql, const char *layout) {
    g_autofree char *own = g_strdup_printf(" t%u_", generator->round);
    g_autofree char *other = g_strdup_printf(" %s_t%u_", layout, generator->round);
    GString *out = g_string_new(sql);
    g_string_replace(out, own, other, 0);
    return g_string_free(out, FALSE);
}

/* Puts one to three tables in scope. */
static char *make_from(Generator *generator, gboolean only_products) {
    GString *out = g_string_new("FROM ");
    int count = 1 + below(generator, 7) / 3;
    for (generator->in_scope = 0; generator->in_scope < count;) {
        int alias = generator->in_scope++;
        generator->scope[alias] = below(generator, TABLES);
        const char *join = only_products
                               ? "CROSS"
                               : pick(generator, STRV("INNER", "LEFT", "RIGHT", "FULL", "CROSS"));
        if (alias)
            g_string_append_printf(out, " %s JOIN ", join);
        add_table(generator, out, alias);
        if (!alias || *join == 'C')
            continue;
        if (*join == 'F' || below(generator, 2))
            g_string_append_printf(out, " ON a%d.c0 = a%d.%s", alias - 1, alias,
                                   pick(generator, STRV("c0", "id")));
        else
            expand(generator, out, " ON {b}", NULL, DEPTH - 1);
    }
    return g_string_free(out, FALSE);
}

static char *make_query(Generator *generator, const char *from) {
    g_autoptr(GString) form = g_string_new(pick(generator, grammar_queries));
    g_string_replace(form, "{tables}", "\1", 0);
    g_autofree char *made = make(generator, form->str);
    g_string_replace(g_string_assign(form, made), "\1", from, 0);
    return g_strdup(form->str);
}

static char *make_parts(const char *head, const char *predicate, const char *glue) {
    return g_strdup_printf("%s %s %s %s NOT %s %s %s %s IS NULL", head, predicate, glue, head,
                           predicate, glue, head, predicate);
}

static void make_tlp(Generator *generator, Check *check, const char *from, const char *predicate) {
    enum { ROWS, DISTINCT, AGGREGATES, GROUPS, VARIANTS };
    int variant = below(generator, VARIANTS);
    g_autofree char *list =
        make(generator, (const char *[]){"{1}, {2}", "DISTINCT {1}, {2}",
                                         "count({?}) AS n, min({i}) AS low, sum({i}) AS total",
                                         "{1}, count(*)"}[variant]);
    check->first =
        g_strdup_printf("SELECT %s %s%s", list, from, variant == GROUPS ? " GROUP BY 1" : "");
    g_autofree char *head =
        g_strconcat(check->first, variant == GROUPS ? " HAVING" : " WHERE", NULL);
    g_autofree char *of_group = g_strdup_printf("bool_and(%s)", predicate);
    g_autofree char *parts = make_parts(head, variant == GROUPS ? of_group : predicate,
                                        variant == DISTINCT ? "UNION" : "UNION ALL");
    check->second =
        variant == AGGREGATES
            ? g_strdup_printf("SELECT sum(n), min(low), sum(total) FROM (%s) parts", parts)
            : g_steal_pointer(&parts);
}

static void make_pqs(Generator *generator, Check *check, const char *from, const char *predicate) {
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GString) chosen = g_string_new(NULL);
    GString *pivot = g_string_new("row");
    for (int alias = 0; alias < generator->in_scope; alias++) {
        int id = 1 + below(generator, generator->tables[generator->scope[alias]].rows);
        g_string_append_printf(list, "%sa%d.id", alias ? ", " : "", alias);
        g_string_append_printf(chosen, "%sa%d.id = %d", alias ? " AND " : "", alias, id);
        g_string_append_printf(pivot, "%s \"%d\"", alias ? " |" : "", id);
    }
    check->first = g_strdup_printf("SELECT %s %s WHERE %s", list->str, from, predicate);
    check->second = g_strdup_printf("SELECT %s %s WHERE %s", predicate, from, chosen->str);
    check->pivot = g_string_free(g_string_append_c(pivot, '\n'), FALSE);
}

Check *generator_next(Generator *generator, QueryJudge judge) {
    Check *check = g_new0(Check, 1);
    check->judge = judge;
    generator->output[0] = any_type(generator);
    generator->output[1] = any_type(generator);
    g_autofree char *from = make_from(generator, judge == JUDGE_PQS);
    gboolean whole = judge == JUDGE_DIFFERENTIAL || judge == JUDGE_LAYOUT;
    g_autofree char *predicate = whole ? NULL : make(generator, "({b})");
    if (whole) {
        check->first = make_query(generator, from);
    } else if (judge == JUDGE_TLP) {
        make_tlp(generator, check, from, predicate);
    } else if (judge == JUDGE_PQS) {
        make_pqs(generator, check, from, predicate);
    } else {
        check->first = g_strdup_printf("SELECT count(*) %s WHERE %s", from, predicate);
        check->second = g_strdup_printf(
            "SELECT coalesce(sum(CASE WHEN %s THEN 1 ELSE 0 END), 0) %s", predicate, from);
    }
    return check;
}
