#include "oracle/glance.h"

#include "common/sql.h"
#include "common/text.h"
#include "oracle/judge.h"

enum { FORMATS = 2 };

#define USERS_OWN "NOT IN ('pg_catalog', 'information_schema', 'pg_toast')"

static const char contents[] =
    "SELECT 1 FROM pg_namespace n WHERE nspname " USERS_OWN " AND (nspname !~ '^(pg_|public$)'"
    " OR n.oid IN (SELECT relnamespace FROM pg_class) OR n.oid IN (SELECT pronamespace FROM "
    "pg_proc)"
    " OR n.oid IN (SELECT typnamespace FROM pg_type)) LIMIT 1";

/* What an answer may owe to the database that it is asked in, besides its contents and its name. */
static const char properties[] =
    "SELECT encoding, datcollate, datctype, pg_get_userbyid(datdba) = current_user,"
    " coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale'),"
    " current_setting('lc_messages'), current_setting('lc_monetary'),"
    " current_setting('lc_numeric'), current_setting('lc_time')"
    " FROM pg_database d WHERE datname = current_database()";

typedef struct {
    Session *real, *target;
    GString *names;      /* all that the statement has, as a list of literals */
    gboolean sets;       /* it is a SET or RESET */
    gboolean writes;     /* it may */
    gboolean procedural; /* it may hide an error, or name what it never gets to */
    gboolean empty;      /* both databases have been found so, and the target to roll back */
} Glance;

static gboolean says(Session *session, const char *sql, const char *part) {
    g_autoptr(Answer) answer = session_ask_sql(session, sql);
    return !answer->broken && !*answer->sqlstate && strstr(answer->text, part);
}

static gboolean finds_none(Session *session, const char *sql) {
    return says(session, sql, "CommandComplete \"SELECT 0\"");
}

static gboolean begin(Session *session) {
    return says(session, "BEGIN", "ReadyForQuery \"T\"");
}

static gboolean roll_back(Session *session) {
    return says(session, "ROLLBACK", "ReadyForQuery \"I\"");
}

/* A table that comes and goes shows that the target's catalogs and its ROLLBACK can be believed. */
static gboolean are_empty(Glance *glance) {
    Session *target = glance->target;
    if (glance->empty || !finds_none(glance->real, contents) || !begin(target))
        return glance->empty;
    gboolean seen = says(target, "CREATE TEMPORARY TABLE pglab_glance (a int)", "") &&
                    says(target, contents, "CommandComplete \"SELECT 1\"");
    glance->empty = roll_back(target) && seen && finds_none(target, contents);
    return glance->empty;
}

/* `sql` follows CREATE. */
static gboolean creates_locally(const char *sql) {
    Token token = {0};
    while (sql_next(&sql, &token) &&
           token_is_one_of(&token, STRV("or", "replace", "temp", "temporary", "unlogged"))) {
    }
    return token_is_one_of(&token, STRV("table", "view", "type", "domain", "sequence", "function"));
}

static void note_word(Glance *glance, const Token *token) {
    glance->writes |=
        token_is_one_of(token, STRV("create", "into", "insert", "update", "delete", "merge"));
    if (token->kind != TOKEN_WORD && token->kind != TOKEN_QUOTED)
        return;
    g_autofree char *name = token_name(token);
    g_autofree char *literal = pq_literal(name);
    g_string_append_printf(glance->names, ", %s", literal);
}

/* PL/pgSQL runs any statement, so each word that begins one with a wider reach rules it out. */
static gboolean read_body(Glance *glance, const Token *string) {
    g_autofree char *body = token_string(string);
    const char *at = body;
    for (Token token = {0}; at && sql_next(&at, &token);) {
        if ((token_is(&token, "create") && !creates_locally(at)) ||
            token_is_one_of(&token,
                            STRV("alter", "analyse", "analyze", "call", "checkpoint", "cluster",
                                 "comment", "commit", "copy", "deallocate", "discard", "do", "drop",
                                 "execute", "grant", "import", "listen", "load", "lock", "notify",
                                 "prepare", "reassign", "refresh", "reindex", "repack", "reset",
                                 "revoke", "rollback", "security", "set", "truncate", "unlisten",
                                 "vacuum")))
            return FALSE;
        note_word(glance, &token);
    }
    return body != NULL;
}

/* Reads the statement, and says whether it is of a kind that stays inside its transaction. */
static gboolean is_local(Glance *glance, const char *sql) {
    Token token = {0};
    if (!sql_next(&sql, &token))
        return FALSE;
    glance->sets = token_is_one_of(&token, STRV("set", "reset"));
    glance->procedural = token_is(&token, "do");
    gboolean local = glance->sets || glance->procedural ||
                     (token_is(&token, "create") && creates_locally(sql)) ||
                     token_is_one_of(&token, STRV("select", "values", "table", "with", "show",
                                                  "insert", "update", "delete", "merge"));
    for (note_word(glance, &token); local && sql_next(&sql, &token); note_word(glance, &token)) {
        /* These mean something else inside a transaction. */
        if (glance->sets)
            local = !token_is_one_of(&token, STRV("local", "constraints")) &&
                    g_ascii_strncasecmp(token.start, "transaction", strlen("transaction")) != 0;
        else if (glance->procedural)
            local =
                token_is_one_of(&token, STRV("language", "plpgsql")) || read_body(glance, &token);
    }
    return local;
}

/* Whether it names no function but built-in ones that change nothing, and no relation with an OID
 * from `first_oid` on. */
static gboolean names_nothing(const Glance *glance, int first_oid) {
    g_autofree char *query = g_strdup_printf(
        "SELECT FROM pg_class WHERE relname IN (%s) AND oid >= %d UNION ALL"
        " SELECT FROM pg_proc WHERE proname IN (%s) AND (provolatile = 'v' OR oid >= %d)",
        glance->names->str, first_oid, glance->names->str, FIRST_USER_OID);
    return finds_none(glance->real, query);
}

static gboolean keeps_to_itself(Glance *glance, const char *sql) {
    return is_local(glance, sql) && names_nothing(glance, glance->writes ? 0 : FIRST_USER_OID) &&
           (!(glance->writes || glance->procedural) || are_empty(glance));
}

/* A pooler would pass a setting on to its next client. */
static gboolean is_undone(const Glance *glance) {
    return glance->writes || glance->sets;
}

static Answer *ask(const Glance *glance, Session *session, const Statement *statement,
                   gboolean binary) {
    if (is_undone(glance) && !begin(session))
        return answer_broken("it begins no transaction");
    g_autoptr(Answer) answer = session_ask(session, statement, binary);
    return !is_undone(glance) || roll_back(session) ? g_steal_pointer(&answer)
                                                    : answer_broken("it does not roll back");
}

/* An error but one about data may mean that it names something that only the target has. One about
 * rights would not come in a database of our own. */
static gboolean may_go_on(Glance *glance, const Answer *first) {
    const char *state = first->sqlstate;
    if (first->broken || first->withheld || g_str_equal(state, "42501"))
        return FALSE;
    return !*state || g_str_has_prefix(state, "22") || glance->sets ||
           ((g_str_has_prefix(state, "42") || g_str_has_prefix(state, "P0")) && are_empty(glance));
}

static gboolean may_see_name(const Oracle *oracle, const char *sql) {
    const char *ours = oracle->real->access.database, *theirs = oracle->target->access.database;
    return !g_str_equal(ours, theirs) &&
           (strcasestr(sql, "current_database") || strcasestr(sql, "current_catalog") ||
            strcasestr(sql, ours) || strcasestr(sql, theirs));
}

/* Whether a difference cannot have come from the given databases, or from the transaction. */
static gboolean difference_stands(Glance *glance, const Oracle *oracle, const char *sql,
                                  const Answer *first, const Answer *got) {
    gboolean one_refuses = !*first->sqlstate != !*got->sqlstate;
    if (got->broken || glance->writes || may_see_name(oracle, sql) ||
        (glance->sets && (!one_refuses || g_str_has_prefix(got->sqlstate, "25"))) ||
        !names_nothing(glance, 0) || !are_empty(glance))
        return FALSE;
    g_autoptr(Answer) ours = session_ask_sql(glance->real, properties);
    g_autoptr(Answer) theirs = session_ask_sql(glance->target, properties);
    return !*ours->sqlstate && answer_same_rows(ours, theirs);
}

/* Adds the oracle's answer and the target's. */
static gboolean ask_both(Glance *glance, const Oracle *oracle, const Script *script,
                         gboolean binary, Answers *wanted, Answers *given) {
    const Statement *statement = script->statements->pdata[0];
    g_autofree char *id = script_item_name(script, statement, binary);
    const Answer *first =
        answers_add(wanted, ask(glance, glance->real, statement, binary), statement->sql, "%s", id);
    if (!may_go_on(glance, first))
        return FALSE;
    const Answer *got = answers_add(given, ask(glance, glance->target, statement, binary),
                                    statement->sql, "%s", id);
    g_autoptr(Answer) second = ask(glance, glance->real, statement, binary);
    return answer_equal(first, second) &&
           (answer_equal(first, got) ||
            difference_stands(glance, oracle, statement->sql, first, got));
}

gboolean glance_settles(Oracle *oracle, const Suite *suite, const Script *script, gboolean text,
                        gboolean binary) {
    g_autoptr(Lists) lists = lists_load(oracle, suite, NULL);
    if (!lists || script->statements->len != 1 || oracle->schema || oracle->lending ||
        oracle->options->icu_locale)
        return FALSE;
    Micros start = clock_now();
    const Statement *statement = script->statements->pdata[0];
    side_use(oracle->real, target_get(oracle->real->home, "dbname"));
    side_use(oracle->target, target_get(oracle->target->home, "dbname"));
    g_autoptr(Session) real = session_new(&oracle->real->access);
    g_autoptr(Session) target = session_new(&oracle->target->access);
    g_autoptr(GString) names = g_string_new("NULL");
    Glance glance = {.real = real, .target = target, .names = names};
    if (!keeps_to_itself(&glance, statement->sql))
        return FALSE;
    g_autoptr(Answers) wanted = answers_new();
    g_autoptr(Answers) given = answers_new();
    for (int format = !text; format < FORMATS - !binary; format++)
        if (!ask_both(&glance, oracle, script, format, wanted, given))
            return FALSE;
    for (guint i = 0; i < wanted->list->len; i++)
        judge_answer(oracle, suite, lists, wanted->list->pdata[i], given->list->pdata[i],
                     wanted->list->pdata[i]);
    oracle_spent(oracle, suite, start);
    return TRUE;
}
