/* diff, sqllogictest and catalog: lists of statements, each of them an item. */
#include <errno.h>
#include <unistd.h>

#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "common/sql.h"
#include "common/text.h"
#include "oracle/glance.h"
#include "oracle/input.h"
#include "oracle/judge.h"
#include "oracle/sqllogictest.h"
#include "oracle/verbs/verbs.h"

typedef struct {
    const Script *script;
    gboolean binary;
} ScriptReading;

static void close_session(gpointer session) {
    if (session)
        session_free(session);
}

/* One statement is asked at a time, so one that waited for another's lock would wait for ever. */
static Session *session_for(Turn *turn, const Script *script, const Statement *statement,
                            GPtrArray *sessions) {
    if (statement->reconnects)
        g_ptr_array_set_size(sessions, 0);
    g_ptr_array_set_size(sessions, (int)script->last_connection + 1);
    gpointer *session = &sessions->pdata[statement->connection];
    if (!*session) {
        *session = session_new(&turn->side->access);
        if (script->last_connection)
            answer_free(session_ask_sql(*session, "SET lock_timeout = '1s'"));
    }
    return *session;
}

/* What the script has failed to make so far. */
typedef struct {
    gboolean any;   /* a record that was to succeed did not */
    GString *names; /* the words of each failed CREATE up to its definition, each between spaces */
} Gaps;

static void note_unmade(Gaps *gaps, const char *sql) {
    for (Token token = {0};
         sql_next(&sql, &token) && !token_is(&token, "(") && !token_is(&token, "as");) {
        g_autofree char *name = token_name(&token);
        g_string_append_printf(gaps->names, " %s ", name);
    }
}

/* Whether the error is only that something which was never made is missing. A plain script does not
 * say what it expects, so there the error has to name the thing. */
static gboolean falls_in_gap(const Gaps *gaps, const Statement *statement, const Answer *answer) {
    if (!g_strv_contains(STRV("42P01", "42703", "42704", "42883", "3F000", "25P02"),
                         answer->sqlstate))
        return FALSE;
    g_autofree char *message = answer_error(answer);
    g_auto(GStrv) parts =
        g_regex_split_simple("^(?:relation|type|function|schema) \"?(?:\\w+\\.)?([^\"(]+)",
                             message ? message : "", G_REGEX_RAW, 0);
    g_autofree char *name = parts[0] && parts[1] ? g_strdup_printf(" %s ", parts[1]) : NULL;
    return statement->expected == EXPECT_ERROR ? gaps->any : name && strstr(gaps->names->str, name);
}

static void weigh(Answer *answer, const Script *script, const Statement *statement, Gaps *gaps) {
    answer->must_succeed =
        statement->expected == EXPECT_SUCCESS || falls_in_gap(gaps, statement, answer);
    gaps->any |= statement->unusable || (answer->must_succeed && *answer->sqlstate);
    if (*answer->sqlstate && sql_starts_with(statement->sql, "create"))
        note_unmade(gaps, statement->sql);
    answer->unscored = script->last_connection && g_str_equal(answer->sqlstate, "55P03")
                           ? "it waits for another connection's lock"
                           : statement->unusable;
}

static gboolean ends_in(const Answer *answer, char status) {
    char line[] = "ReadyForQuery \"?\"\n";
    *strchr(line, '?') = status;
    return answer && g_str_has_suffix(answer->text, line);
}

/* A transaction that only the target is left in fails that item, and must not fail all the rest.
 * COMMIT keeps what later statements build on, and ends an aborted transaction too. */
static void end_stray_transaction(const Turn *turn, Session *session, const Answer *answer) {
    if (turn->model && (ends_in(answer, 'T') || ends_in(answer, 'E')) &&
        ends_in(answers_get(turn->model, answer->name), 'I'))
        answer_free(session_ask_sql(session, "COMMIT"));
}

static gboolean ask_script(Turn *turn, gpointer data, GError **error G_GNUC_UNUSED) {
    const ScriptReading *reading = data;
    const Script *script = reading->script;
    const GPtrArray *statements = script->statements;
    g_autoptr(GPtrArray) sessions = g_ptr_array_new_with_free_func(close_session);
    g_autoptr(GString) unmade = g_string_new(NULL);
    Gaps gaps = {FALSE, unmade};
    for (guint i = 0; i < statements->len && !loop_interrupted(); i++) {
        const Statement *statement = statements->pdata[i];
        Session *session = session_for(turn, script, statement, sessions);
        Answer *answer = statement->unusable ? answer_new(g_strdup(""))
                                             : session_ask(session, statement, reading->binary);
        weigh(answer, script, statement, &gaps);
        g_autofree char *id = script_item_name(script, statement, reading->binary);
        end_stray_transaction(turn, session,
                              answers_add(turn->answers, answer, statement->sql, "%s", id));
        if (i % 256 == 255)
            progress_live("%s: %u of %u on the %s", reading->script->name, i + 1, statements->len,
                          turn->side->title);
    }
    return TRUE;
}

static gboolean compare_in(Oracle *oracle, const char *level, const char *name,
                           ScriptReading reading, GError **error) {
    return oracle_compare(oracle, &(Suite){.level = level, .name = name, ask_script, &reading},
                          error);
}

/* Each statement is an item, once in text and once in binary, unless --format says otherwise. */
static gboolean compare_script(Oracle *oracle, const char *level, const char *name,
                               const Script *script, GError **error) {
    const char *format = oracle->options->format;
    gboolean text = g_strcmp0(format, "binary") != 0, binary = g_strcmp0(format, "text") != 0;
    if (!oracle_connect(oracle, error))
        return FALSE;
    if (glance_settles(oracle, &(Suite){.level = level, .name = name}, script, text, binary))
        return TRUE;
    return (!text || compare_in(oracle, level, name, (ScriptReading){script, FALSE}, error)) &&
           (!binary || compare_in(oracle, level, name, (ScriptReading){script, TRUE}, error));
}

typedef struct {
    const PGresult *rows;
    const char *const *chosen;
} Listing;

static gboolean ask_listed(Turn *turn, gpointer data, GError **error G_GNUC_UNUSED) {
    const Listing *listing = data;
    g_autoptr(Session) session = session_new(&turn->side->access);
    /* Compiling some views of information_schema takes a hundred times as long as running them. */
    answer_free(session_ask_sql(session, "SET jit = off"));
    for (int i = 0; i < PQntuples(listing->rows) && !loop_interrupted(); i++) {
        const char *name = PQgetvalue(listing->rows, i, 0), *sql = PQgetvalue(listing->rows, i, 1);
        guint64 exclusion = g_ascii_strtoull(PQgetvalue(listing->rows, i, 2), NULL, 10);
        if (!is_chosen(listing->chosen, name))
            continue;
        Answer *answer = answers_add(turn->answers, session_ask_sql(session, sql), sql, "%s", name);
        answer->used |= exclusion ? 1U << exclusion : 0;
        end_stray_transaction(turn, session, answer);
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
                  : compare_in(oracle, level, name, (ScriptReading){script, FALSE}, error)))
            return FALSE;
    }
    return TRUE;
}

static GPtrArray *read_scripts(const char *const *paths, GError **error) {
    g_autoptr(GPtrArray) scripts = g_ptr_array_new_with_free_func((GDestroyNotify)script_free);
    g_auto(GStrv) files = input_expand(paths, STRV(".sql"), error);
    for (char **file = files; file && *file; file++) {
        Script *script = input_script(*file, error);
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
    g_autoptr(GPtrArray) scripts = read_scripts((const char *const *)paths->pdata, error);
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
    if (oracle->same_errors)
        results_note(oracle->results, "Passes that are the same error from both servers: %d.",
                     oracle->same_errors);
    return TRUE;
}

static gboolean has_usable(const Script *script) {
    for (guint i = 0; i < script->statements->len; i++)
        if (!((Statement *)script->statements->pdata[i])->unusable)
            return TRUE;
    return FALSE;
}

/* `found` is for a file from a folder. CockroachDB's have no suffix, but nor has a Makefile. */
static gboolean compare_records(Oracle *oracle, const char *path, gboolean found, guint *foreign,
                                GError **error) {
    Suite suite = {.level = "L3", .name = "sqllogictest"};
    g_autoptr(GError) unread = NULL;
    g_autofree char *text = input_text(path, &unread);
    g_autoptr(Script) script = sqllogictest_parse(path, text ? text : "");
    *foreign += script->foreign;
    if (found && !strchr(strrchr(path, '/'), '.') && !has_usable(script))
        return TRUE;
    if (script->statements->len)
        return compare_in(oracle, suite.level, suite.name, (ScriptReading){script, FALSE}, error);
    judge_not_scored(oracle, &suite, path,
                     text ? "it has no record for PostgreSQL" : unread->message);
    return TRUE;
}

gboolean verb_sqllogictest(Oracle *oracle, const char *const *arguments, GError **error) {
    if (!*arguments)
        return compare_shipped(oracle, "L3", "sqllogictest", error);
    for (const char *const *path = arguments; *path; path++)
        if (!g_str_equal(*path, "-") && access(*path, R_OK) != 0)
            return error_set(error, ERROR_INPUT, "cannot read %s: %s", *path, g_strerror(errno));
    g_auto(GStrv) files = input_expand(arguments, STRV(".test", ".slt", ".test_slow", ""), error);
    guint foreign = 0;
    /* The public corpus has millions of records, so one file is held at a time. */
    for (char **file = files; file && *file; file++)
        if (!compare_records(oracle, *file, !g_strv_contains(arguments, *file), &foreign, error))
            return FALSE;
    if (foreign)
        results_note(oracle->results, "Records that their files keep from PostgreSQL: %u.",
                     foreign);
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
