#include "oracle/sqllogictest.h"

#include <glob.h>

#include "common/file.h"
#include "common/text.h"

enum { MOST_NESTED = 16, MOST_ROUNDS = 100000, MOST_CONNECTIONS = 50 };

typedef struct {
    Script *script;
    GHashTable *ids;         /* how often each place has been given as one */
    GHashTable *variables;   /* of the loops around */
    GHashTable *results;     /* the variables that `let` binds */
    GHashTable *connections; /* numbers by name; the default is 0 */
    int depth, rounds;
    size_t bytes;
    gboolean halted, unordered, substituting, skipping, other_user;
    /* For the next record alone: */
    gboolean foreign, reconnects;
    guint connection;
    gint64 repeats;
} LogicTestReader;

typedef struct {
    const char *path;
    char **lines;
    int at;       /* the line in hand */
    int line;     /* of the record's head, from 1 */
    char **words; /* of the head; followed by three more NULLs */
} Place;

typedef void Handler(LogicTestReader *reader, Place *place);
static Handler *find_handler(const char *word);
static void read_lines(LogicTestReader *reader, const char *path, char **lines, int from, int to);
static void read_text(LogicTestReader *reader, const char *path, const char *text);

static gboolean is_blank(const char *line) {
    return !line || !line[strspn(line, " \t")];
}

static gboolean is_one_of(const char *word, const char *const *words) {
    return word && g_strv_contains(words, word);
}

static char **split_words(const char *line) {
    GPtrArray *words = g_ptr_array_new();
    while (*(line += strspn(line, " \t")) && *line != '#') {
        size_t length = strcspn(line, " \t");
        g_ptr_array_add(words, g_strndup(line, length));
        line += length;
    }
    g_ptr_array_set_size(words, (int)words->len + 4);
    return (char **)g_ptr_array_free(words, FALSE);
}

static Statement *add(LogicTestReader *reader, const Place *place, const char *sql,
                      const char *unusable) {
    Statement *statement = script_add(reader->script, g_strdup(unusable ? "" : sql), place->line);
    char *id = g_strdup_printf("%s:%d", place->path, place->line);
    guint times = GPOINTER_TO_UINT(g_hash_table_lookup(reader->ids, id)) + 1;
    statement->id = times > 1 ? g_strdup_printf("%s, round %u", id, times) : g_strdup(id);
    g_hash_table_insert(reader->ids, id, GUINT_TO_POINTER(times));
    statement->unusable = unusable;
    reader->bytes += strlen(statement->sql) + sizeof *statement;
    return statement;
}

static void skip_paragraph(Place *place) {
    while (!is_blank(place->lines[place->at + 1]))
        place->at++;
}

static gboolean starts_record(const char *line) {
    g_auto(GStrv) words = split_words(line);
    return !*words || find_handler(*words);
}

/* From the line "----". CockroachDB doubles that line around an answer with blank lines in it. In
 * sqllogictest-rs a message runs on to two blank lines, but in DuckDB it ends at one. */
static void skip_answer(Place *place, gboolean is_message) {
    char **lines = place->lines;
    if (!g_strcmp0(lines[place->at + 1], "----")) {
        int end = place->at + 2;
        while (lines[end] &&
               (!g_str_equal(lines[end], "----") || g_strcmp0(lines[end + 1], "----")))
            end++;
        place->at = lines[end] ? end : place->at;
    }
    skip_paragraph(place);
    while (is_message && lines[place->at + 1] &&
           !starts_record(lines[place->at + 2] ? lines[place->at + 2] : "")) {
        place->at++;
        skip_paragraph(place);
    }
}

/* The lines after the head, and before any answer. */
static GString *take_body(Place *place, gboolean has_message) {
    GString *body = g_string_new(NULL);
    while (!is_blank(place->lines[place->at + 1])) {
        const char *line = place->lines[++place->at];
        if (g_str_has_prefix(line, "----")) {
            skip_answer(place, has_message);
            break;
        }
        if (*line != '#')
            g_string_append_printf(body, "%s%s", body->len ? "\n" : "", line);
    }
    return body;
}

static void substitute(gpointer name, gpointer value, gpointer sql) {
    g_autofree char *form = g_strdup_printf("${%s}", (char *)name);
    if (((GString *)sql)->len > SCRIPT_MAX_BYTES / (strlen(value) + 1))
        return;
    g_string_replace(sql, form, value, 0);
    g_string_replace(sql, form + 1, value, 0);
}

static gboolean needs_value(const LogicTestReader *reader, const char *sql) {
    for (const char *at = sql; (at = strchr(at, '$')); at++) {
        g_autofree char *name =
            g_strndup(at + 1, strspn(at + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"));
        if ((at[1] == '{' && reader->substituting) || g_hash_table_contains(reader->results, name))
            return TRUE;
    }
    return FALSE;
}

static guint connection_named(LogicTestReader *reader, const char *name) {
    if (!name || g_str_equal(name, "default"))
        return 0;
    if (!g_hash_table_contains(reader->connections, name))
        g_hash_table_insert(reader->connections, g_strdup(name),
                            GUINT_TO_POINTER(g_hash_table_size(reader->connections) + 1));
    return GPOINTER_TO_UINT(g_hash_table_lookup(reader->connections, name));
}

/* DuckDB has a connection's name where the others have a pattern or a way to sort. */
static guint connection_of(LogicTestReader *reader, char **words) {
    const char *name = words[3] ? NULL : words[2];
    gboolean named =
        name && (g_str_equal(words[1], "ok") || g_hash_table_contains(reader->connections, name) ||
                 g_regex_match_simple("^conn?\\d*$", name, G_REGEX_RAW, 0));
    return named ? connection_named(reader, name) : reader->connection;
}

static gboolean has_option(char **words, const char *option) {
    while (*words && !strstr(*words, option))
        words++;
    return *words != NULL;
}

static const char *find_obstacle(const LogicTestReader *reader, gboolean async, guint connection,
                                 const char *sql) {
    return !*sql                           ? "the record has no SQL"
           : async                         ? "it is to run beside the records that follow"
           : reader->other_user            ? "it is to run as another user"
           : connection > MOST_CONNECTIONS ? "the file has too many connections"
           : needs_value(reader, sql)      ? "it needs the value of a variable"
                                           : NULL;
}

static void end_record(LogicTestReader *reader) {
    reader->foreign = FALSE;
    reader->connection = 0;
    reader->repeats = 1;
}

static void read_sql(LogicTestReader *reader, Place *place) {
    char **words = place->words;
    gboolean fails = is_one_of(words[1], STRV("error", "maybe"));
    g_autoptr(GString) sql = take_body(place, fails);
    g_hash_table_foreach(reader->variables, substitute, sql);
    gboolean async = !g_strcmp0(words[1], "async") || (!fails && has_option(words, "async"));
    gboolean unordered = !has_option(words, "nosort") &&
                         (reader->unordered || has_option(words, "rowsort") ||
                          has_option(words, "valuesort") || has_option(words, "partialsort"));
    guint connection = connection_of(reader, words);
    const char *unusable = find_obstacle(reader, async, connection, sql->str);
    gboolean foreign = reader->foreign || reader->skipping;
    reader->script->foreign += foreign;
    for (int i = 0; !foreign && i < reader->repeats && (!i || reader->bytes < SCRIPT_MAX_BYTES);
         i++) {
        Statement *statement = add(reader, place, sql->str, unusable);
        statement->unordered = unordered;
        statement->expected = fails ? EXPECT_ERROR : EXPECT_SUCCESS;
        statement->connection = unusable ? 0 : connection;
        statement->reconnects = reader->reconnects;
        reader->script->last_connection =
            MAX(reader->script->last_connection, statement->connection);
        reader->reconnects = FALSE;
    }
    end_record(reader);
}

static void set_aside(LogicTestReader *reader, Place *place, gboolean has_message,
                      const char *why) {
    g_string_free(take_body(place, has_message), TRUE);
    if (!reader->foreign && !reader->skipping)
        add(reader, place, NULL, why);
    end_record(reader);
}

static void read_system(LogicTestReader *reader, Place *place) {
    set_aside(reader, place, TRUE, "it is a shell command");
}

static void read_let(LogicTestReader *reader, Place *place) {
    for (char **name = place->words + 1; *name; name++)
        g_hash_table_add(reader->results, g_strstrip(g_strdelimit(g_strdup(*name), "$,", ' ')));
    set_aside(reader, place, FALSE, "it sets a variable from a query's result");
}

/* One of DuckDB's, on a loop's variable: "i=1", "i<>2", "i>=3". */
static gboolean comparison_holds(const LogicTestReader *reader, const char *term) {
    g_autofree char *name = g_strndup(term, strcspn(term, "<>=!"));
    const char *sign = term + strlen(name), *wanted = sign + strspn(sign, "<>=!");
    const char *value = g_hash_table_lookup(reader->variables, name);
    if (!value)
        return FALSE;
    gint64 left = g_ascii_strtoll(value, NULL, 10), right = g_ascii_strtoll(wanted, NULL, 10);
    if (g_str_equal(value, wanted))
        return *sign != '!' && wanted[-1] == '=';
    return *sign == '!' || g_str_has_prefix(sign, "<>") || (*sign == '<' && left < right) ||
           (*sign == '>' && left > right);
}

static void read_condition(LogicTestReader *reader, Place *place) {
    const char *subject = place->words[1];
    /* CockroachDB's ways of running itself. */
    if (!subject || g_str_equal(subject, "config"))
        return;
    g_auto(GStrv) terms = g_strsplit(subject, "&&", -1);
    gboolean holds = TRUE;
    for (char **term = terms; *term; term++)
        holds &=
            is_one_of(*term, STRV("postgresql", "postgres")) || comparison_holds(reader, *term);
    reader->foreign |= holds == g_str_equal(place->words[0], "skipif");
}

static void read_setting(LogicTestReader *reader, Place *place) {
    const char *word = place->words[0], *value = place->words[1];
    if (g_str_equal(word, "halt")) {
        reader->halted = !reader->foreign && !reader->skipping;
        end_record(reader);
    } else if (g_str_equal(word, "connection")) {
        reader->connection = connection_named(reader, value);
    } else if (g_str_equal(word, "repeat")) {
        reader->repeats = g_ascii_strtoll(value ? value : "", NULL, 10);
        reader->repeats = MAX(reader->repeats, 1);
    } else if (g_str_equal(word, "user")) {
        reader->other_user = g_strcmp0(value, "root") != 0;
    } else if (is_one_of(word, STRV("restart", "reconnect"))) {
        reader->reconnects = TRUE;
    } else if (g_str_equal(word, "mode") && is_one_of(value, STRV("skip", "unskip"))) {
        reader->skipping = g_str_equal(value, "skip");
    } else if (g_str_equal(word, "control") && !g_strcmp0(value, "sortmode")) {
        reader->unordered = g_strcmp0(place->words[2], "nosort") != 0;
    } else if (g_str_equal(word, "control") && !g_strcmp0(value, "substitution")) {
        reader->substituting = !g_strcmp0(place->words[2], "on");
    }
}

static gboolean may_repeat(LogicTestReader *reader) {
    return reader->depth < MOST_NESTED && reader->rounds++ < MOST_ROUNDS &&
           reader->bytes < SCRIPT_MAX_BYTES;
}

static void read_include(LogicTestReader *reader, Place *place) {
    const char *name = place->words[1] ? place->words[1] : "";
    g_autofree char *parent = g_path_get_dirname(place->path);
    g_autoptr(GRegex) special = g_regex_new("[][*?\\\\]", G_REGEX_RAW, 0, NULL);
    g_autofree char *folder = g_regex_replace(special, parent, -1, 0, "\\\\\\0", 0, NULL);
    name += g_str_has_prefix(name, "./") ? 2 : 0;
    g_autofree char *pattern = g_build_filename(*name == '/' ? "/" : folder, name, NULL);
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) != 0)
        add(reader, place, NULL, "it includes a file that is not there");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        gboolean is_file = g_file_test(path, G_FILE_TEST_IS_REGULAR);
        g_autofree char *text =
            is_file && may_repeat(reader) ? file_read_text(path, SCRIPT_MAX_BYTES, NULL) : NULL;
        if (text)
            read_text(reader, path, text);
        else
            add(reader, place, NULL, "it includes itself, or a file that cannot be read");
    }
    globfree(&found);
}

/* The line of the loop's "endloop", or of the file's end. */
static int find_end(const Place *place) {
    int at = place->at + 1;
    for (int open = 1; place->lines[at]; at++) {
        if (place->lines[at][0] == ' ' || !strchr("cefl", place->lines[at][0]))
            continue;
        g_auto(GStrv) words = split_words(place->lines[at]);
        open += is_one_of(*words, STRV("loop", "foreach", "concurrentloop", "concurrentforeach")) &&
                words[2];
        if (!g_strcmp0(*words, "endloop") && --open == 0)
            break;
    }
    return at;
}

/* DuckDB's groups of types, as far as PostgreSQL has them. */
static GPtrArray *loop_values(char **words) {
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    if (g_str_has_suffix(words[0], "loop")) {
        gint64 end = g_ascii_strtoll(words[3] ? words[3] : "", NULL, 10);
        for (gint64 i = g_ascii_strtoll(words[2], NULL, 10); i < end && values->len <= MOST_ROUNDS;
             i++)
            g_ptr_array_add(values, g_strdup_printf("%" G_GINT64_FORMAT, i));
        return values;
    }
    static const char *const types[] = {"smallint", "integer", "bigint",   "real",
                                        "float8",   "bool",    "interval", "varchar"};
    for (char **word = words + 2; *word; word++) {
        size_t count = is_one_of(*word, STRV("<integral>", "<signed>")) ? 3
                       : g_str_equal(*word, "<numeric>")                ? 5
                       : g_str_equal(*word, "<alltypes>")               ? G_N_ELEMENTS(types)
                                                                        : 0;
        for (size_t i = 0; i < MAX(count, 1); i++)
            g_ptr_array_add(values, g_strdup(count ? types[i] : *word));
    }
    return values;
}

/* The rounds of a concurrent loop run one after another. */
static void read_loop(LogicTestReader *reader, Place *place) {
    if (!place->words[2]) {
        set_aside(reader, place, FALSE, "the loop has no values");
        return;
    }
    int end = find_end(place);
    g_auto(GStrv) names = g_strsplit(place->words[1], ",", -1);
    g_autoptr(GPtrArray) values = loop_values(place->words);
    guint round = 0;
    for (; round < values->len && may_repeat(reader); round++) {
        g_auto(GStrv) parts = g_strsplit(values->pdata[round], ",", (int)g_strv_length(names));
        for (guint i = 0; parts[i]; i++)
            g_hash_table_insert(reader->variables, g_strdup(names[i]), g_strdup(parts[i]));
        read_lines(reader, place->path, place->lines, place->at + 1, end);
    }
    for (char **name = names; *name; name++)
        g_hash_table_remove(reader->variables, *name);
    if (round < values->len)
        add(reader, place, NULL, "the rest of the loop is too long");
    place->at = place->lines[end] ? end : end - 1;
}

static Handler *find_handler(const char *word) {
    if (is_one_of(word, STRV("statement", "query")))
        return read_sql;
    if (is_one_of(word, STRV("skipif", "onlyif")))
        return read_condition;
    if (is_one_of(word, STRV("loop", "foreach", "concurrentloop", "concurrentforeach")))
        return read_loop;
    /* Those after "control" say nothing that matters when the oracle gives the answers. */
    if (is_one_of(word, STRV("halt", "connection", "repeat", "user", "restart", "reconnect", "mode",
                             "control", "hash-threshold", "subtest", "sleep", "retry", "require",
                             "require-env", "test-env", "tags", "set", "reset", "load", "unzip",
                             "traceon", "traceoff", "awaitstatement", "awaitquery", "endloop")))
        return read_setting;
    return g_str_equal(word, "include")  ? read_include
           : g_str_equal(word, "system") ? read_system
           : g_str_equal(word, "let")    ? read_let
                                         : NULL;
}

static void read_lines(LogicTestReader *reader, const char *path, char **lines, int from, int to) {
    reader->depth++;
    for (Place place = {.path = path, .lines = lines, .at = from}; place.at < to && !reader->halted;
         place.at++) {
        g_auto(GStrv) words = split_words(lines[place.at]);
        place.words = words;
        place.line = place.at + 1;
        Handler *handler = *words ? find_handler(*words) : NULL;
        if (handler)
            handler(reader, &place);
        else if (*words)
            set_aside(reader, &place, FALSE, "it is not a kind of record that pglab knows");
    }
    reader->depth--;
}

static void read_text(LogicTestReader *reader, const char *path, const char *text) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t length = 0; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        g_ptr_array_add(lines, g_strndup(text, length - (length && text[length - 1] == '\r')));
    }
    read_lines(reader, path, text_strv(lines), 0, (int)lines->len);
}

static GHashTable *table_new(GDestroyNotify free_value) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

Script *sqllogictest_parse(const char *path, const char *text) {
    g_autoptr(GHashTable) ids = table_new(NULL);
    g_autoptr(GHashTable) variables = table_new(g_free);
    g_autoptr(GHashTable) results = table_new(NULL);
    g_autoptr(GHashTable) connections = table_new(NULL);
    LogicTestReader reader = {.script = script_new(path),
                              .ids = ids,
                              .variables = variables,
                              .results = results,
                              .connections = connections,
                              .repeats = 1};
    read_text(&reader, path, text);
    return reader.script;
}
