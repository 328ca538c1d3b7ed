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

typedef struct {
    Session *real, *target;
    gboolean writes;
    gboolean empty; /* both databases have been found so, and the target to roll back */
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

static gboolean is_local(const char *sql) {
    Token token = {0};
    if (!sql_next(&sql, &token) || !token_is(&token, "create"))
        return token.start &&
               token_is_one_of(&token, STRV("select", "values", "table", "with", "show", "insert",
                                            "update", "delete", "merge"));
    while (sql_next(&sql, &token) &&
           token_is_one_of(&token, STRV("or", "replace", "temp", "temporary", "unlogged"))) {
    }
    return token_is_one_of(&token, STRV("table", "view", "type", "domain", "sequence", "function"));
}

/* Whether it names no function but built-in ones that change nothing, and no relation but, if it
 * only reads, the system's. */
static gboolean keeps_to_itself(Glance *glance, const char *sql) {
    if (!is_local(sql))
        return FALSE;
    g_autoptr(GString) names = g_string_new("NULL");
    for (Token token = {0}; sql_next(&sql, &token);) {
        glance->writes |=
            token_is_one_of(&token, STRV("create", "into", "insert", "update", "delete", "merge"));
        if (token.kind != TOKEN_WORD && token.kind != TOKEN_QUOTED)
            continue;
        g_autofree char *name = token_name(&token);
        g_autofree char *literal = pq_literal(name);
        g_string_append_printf(names, ", %s", literal);
    }
    g_autofree char *query = g_strdup_printf(
        "SELECT FROM pg_class WHERE relname IN (%s) AND oid >= %d UNION ALL"
        " SELECT FROM pg_proc WHERE proname IN (%s) AND (provolatile = 'v' OR oid >= %d)",
        names->str, glance->writes ? 0 : FIRST_USER_OID, names->str, FIRST_USER_OID);
    return finds_none(glance->real, query) && (!glance->writes || are_empty(glance));
}

static Answer *ask(const Glance *glance, Session *session, const Statement *statement,
                   gboolean binary) {
    if (glance->writes && !begin(session))
        return answer_broken("it begins no transaction");
    g_autoptr(Answer) answer = session_ask(session, statement, binary);
    return !glance->writes || roll_back(session) ? g_steal_pointer(&answer)
                                                 : answer_broken("it does not roll back");
}

/* An error but one about data may mean that it names something that only the target has. One about
 * rights would not come in a database of our own. */
static gboolean may_go_on(Glance *glance, const Answer *first) {
    const char *state = first->sqlstate;
    return !first->broken && !first->withheld &&
           (!*state || g_str_has_prefix(state, "22") ||
            (g_str_has_prefix(state, "42") && !g_str_equal(state, "42501") && are_empty(glance)));
}

/* The oracle's answer if all three are the same. */
static Answer *agreed_answer(Glance *glance, const Statement *statement, gboolean binary) {
    g_autoptr(Answer) first = ask(glance, glance->real, statement, binary);
    if (!may_go_on(glance, first))
        return NULL;
    g_autoptr(Answer) got = ask(glance, glance->target, statement, binary);
    g_autoptr(Answer) second = ask(glance, glance->real, statement, binary);
    return answer_equal(first, got) && answer_equal(first, second) ? g_steal_pointer(&got) : NULL;
}

gboolean glance_agrees(Oracle *oracle, const Suite *suite, const Script *script, gboolean text,
                       gboolean binary) {
    g_autoptr(Lists) lists = lists_load(oracle, suite, NULL);
    if (!lists || script->statements->len != 1 || oracle->schema || oracle->lending ||
        oracle->options->icu_locale)
        return FALSE;
    Micros start = clock_now();
    const Statement *statement = script->statements->pdata[0];
    side_use(oracle->real, target_get(oracle->real->home, "dbname"));
    side_use(oracle->target, target_get(oracle->target->home, "dbname"));
    g_autoptr(Session) real = session_new(&oracle->real->door);
    g_autoptr(Session) target = session_new(&oracle->target->door);
    Glance glance = {.real = real, .target = target};
    if (!keeps_to_itself(&glance, statement->sql))
        return FALSE;
    g_autoptr(Answers) answers = answers_new();
    for (int format = !text; format < FORMATS - !binary; format++) {
        Answer *answer = agreed_answer(&glance, statement, format);
        if (!answer)
            return FALSE;
        g_autofree char *id = script_item_name(script, statement, format);
        answers_add(answers, answer, statement->sql, "%s", id);
    }
    for (guint i = 0; i < answers->list->len; i++) {
        const Answer *answer = answers->list->pdata[i];
        judge_answer(oracle, suite, lists, answer, answer, answer);
    }
    oracle_spent(oracle, suite, start);
    return TRUE;
}
