/* diff, sqllogictest and catalog: lists of statements, each of them an item. */
#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "suite/oracle/input.h"
#include "suite/oracle/verbs/verbs.h"

typedef struct {
    const Script *script;
    gboolean binary;
} Reading;

static gboolean ask_script(Turn *turn, gpointer data, GError **error G_GNUC_UNUSED) {
    const Reading *reading = data;
    const GPtrArray *statements = reading->script->statements;
    g_autoptr(Session) session = session_new(&turn->side->door);
    for (guint i = 0; i < statements->len && !loop_interrupted(); i++) {
        const Statement *statement = statements->pdata[i];
        answers_add(turn->answers, session_ask(session, statement, reading->binary), statement->sql,
                    "%s:%d%s", reading->script->name, statement->line,
                    reading->binary ? " in binary" : "");
        if (i % 256 == 255)
            progress_live("%s: %u of %u on the %s", reading->script->name, i + 1, statements->len,
                          turn->side->title);
    }
    return TRUE;
}

static gboolean compare_in(Oracle *oracle, const char *level, const char *name, Reading reading,
                           GError **error) {
    return oracle_compare(oracle, &(Suite){.level = level, .name = name, ask_script, &reading},
                          error);
}

/* Each statement is an item, once in text and once in binary, unless --format says otherwise. */
static gboolean compare_script(Oracle *oracle, const char *level, const char *name,
                               const Script *script, GError **error) {
    const char *format = oracle->options->format;
    return (g_strcmp0(format, "binary") == 0 ||
            compare_in(oracle, level, name, (Reading){script, FALSE}, error)) &&
           (g_strcmp0(format, "text") == 0 ||
            compare_in(oracle, level, name, (Reading){script, TRUE}, error));
}

typedef struct {
    const PGresult *rows;
    const char *const *chosen;
} Listing;

static gboolean ask_listed(Turn *turn, gpointer data, GError **error G_GNUC_UNUSED) {
    const Listing *listing = data;
    g_autoptr(Session) session = session_new(&turn->side->door);
    /* Compiling some views of information_schema takes a hundred times as long as running them. */
    answer_free(session_ask_sql(session, "SET jit = off"));
    for (int i = 0; i < PQntuples(listing->rows) && !loop_interrupted(); i++) {
        const char *name = PQgetvalue(listing->rows, i, 0), *sql = PQgetvalue(listing->rows, i, 1);
        guint64 exclusion = g_ascii_strtoull(PQgetvalue(listing->rows, i, 2), NULL, 10);
        if (is_chosen(listing->chosen, name))
            answers_add(turn->answers, session_ask_sql(session, sql), sql, "%s", name)->used |=
                exclusion ? 1U << exclusion : 0;
    }
    return TRUE;
}

/* The oracle lists the items itself: data/questions/`list`.sql gives a name, a statement, and the
 * exclusion that narrowed it, if any. */
static gboolean compare_listed(Oracle *oracle, Suite suite, const char *list,
                               const char *const *chosen, GError **error) {
    g_autofree char *path = g_strdup_printf("questions/%s.sql", list);
    g_autofree char *sql = input_shipped(path);
    g_autoptr(Pq) pq = oracle_open(oracle, error) ? target_open(oracle->real->home, error) : NULL;
    const PGresult *listed = pq ? pq_query(pq, sql, NULL, SECONDS(120), error) : NULL;
    if (!listed)
        return FALSE;
    g_autoptr(PGresult) rows = PQcopyResult(listed, PG_COPYRES_ATTRS | PG_COPYRES_TUPLES);
    g_clear_pointer(&pq, pq_close);
    g_autofree const char **names = g_new0(const char *, PQntuples(rows) + 1);
    for (int i = 0; i < PQntuples(rows); i++)
        names[i] = PQgetvalue(rows, i, 0);
    suite.ask = ask_listed;
    suite.data = &(Listing){rows, chosen};
    return check_chosen(chosen, "relation", names, error) && oracle_compare(oracle, &suite, error);
}

static gboolean compare_shipped(Oracle *oracle, const char *level, const char *name,
                                GError **error) {
    g_autofree char *folder = g_strconcat(ORACLE_DATA, name, NULL);
    g_auto(GStrv) files = shipped_list(folder, "");
    for (char **file = files; *file; file++) {
        g_autofree char *path = g_build_filename(name, *file, NULL);
        g_autoptr(Script) script = input_shipped_script(path);
        if (!(g_str_has_suffix(path, ".sql")
                  ? compare_script(oracle, level, name, script, error)
                  : compare_in(oracle, level, name, (Reading){script, FALSE}, error)))
            return FALSE;
    }
    return TRUE;
}

static GPtrArray *read_scripts(const char *const *paths, const char *const *suffixes,
                               ScriptParser parse, GError **error) {
    g_autoptr(GPtrArray) scripts = g_ptr_array_new_with_free_func((GDestroyNotify)script_free);
    g_auto(GStrv) files = input_expand(paths, suffixes, error);
    for (char **file = files; file && *file; file++) {
        Script *script = input_script(*file, parse, error);
        if (!script)
            return NULL;
        g_ptr_array_add(scripts, script);
    }
    return files ? g_steal_pointer(&scripts) : NULL;
}

/* A file's name that is mistyped must not pass as a statement that both servers refuse alike. */
static gboolean is_path(const char *argument) {
    return g_str_equal(argument, "-") || g_file_test(argument, G_FILE_TEST_EXISTS) ||
           g_str_has_suffix(argument, ".sql") ||
           (!strpbrk(argument, " \t\n(") && strpbrk(argument, "/."));
}

gboolean verb_diff(Oracle *oracle, const char *const *arguments, GError **error) {
    if (!*arguments)
        return compare_shipped(oracle, "L3", "corpus", error) &&
               compare_listed(oracle, (Suite){.level = "L3", .name = "functions"}, "functions",
                              arguments, error) &&
               compare_shipped(oracle, "L4", "errors", error) &&
               compare_listed(oracle, (Suite){.level = "L4", .name = "settings"}, "settings",
                              arguments, error);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(GString) typed = g_string_new(NULL);
    for (; *arguments; arguments++)
        if (is_path(*arguments))
            g_ptr_array_add(paths, (char *)*arguments);
        else
            g_string_append_printf(typed, "%s\n;", *arguments);
    g_ptr_array_add(paths, NULL);
    g_autoptr(GPtrArray) scripts =
        read_scripts((const char *const *)paths->pdata, STRV(".sql"), script_parse, error);
    Script *script = scripts && typed->len ? script_parse("command line", typed->str, error) : NULL;
    if (!scripts || (typed->len && !script))
        return FALSE;
    for (guint i = 0; script && i < script->statements->len; i++)
        ((Statement *)script->statements->pdata[i])->line = (int)i + 1;
    if (script)
        g_ptr_array_add(scripts, script);
    for (guint i = 0; i < scripts->len; i++)
        if (!compare_script(oracle, "L3", "diff", scripts->pdata[i], error))
            return FALSE;
    return TRUE;
}

gboolean verb_sqllogictest(Oracle *oracle, const char *const *arguments, GError **error) {
    if (!*arguments)
        return compare_shipped(oracle, "L3", "sqllogictest", error);
    g_auto(GStrv) files = input_expand(arguments, STRV(".test", ".slt"), error);
    /* The public corpus has millions of records: check all files first, but hold one at a time. */
    for (int asking = 0; files && asking <= 1; asking++)
        for (char **file = files; *file; file++) {
            if (!asking && !g_file_test(*file, G_FILE_TEST_IS_REGULAR) && !files[1])
                continue;
            g_autoptr(Script) script = input_script(*file, script_parse_sqllogictest, error);
            if (!script || (asking && !compare_in(oracle, "L3", "sqllogictest",
                                                  (Reading){script, FALSE}, error)))
                return FALSE;
        }
    return files != NULL;
}

gboolean verb_catalog(Oracle *oracle, const char *const *arguments, GError **error) {
    g_autoptr(Script) gate = oracle_read_schema("gate", error);
    Suite with_gate = {.level = "L2", .name = "catalog-gate", .schema = gate};
    const char *schema = oracle->options->schema;
    return (g_strcmp0(schema, "gate") == 0 ||
            compare_listed(oracle, (Suite){.level = "L2", .name = "catalog"}, "catalog", arguments,
                           error)) &&
           ((schema && !g_str_equal(schema, "gate")) ||
            compare_listed(oracle, with_gate, "catalog", arguments, error));
}
