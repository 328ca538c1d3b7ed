#include "oracle/glance.h"

#include "oracle/judge.h"
#include "suite/sql.h"

enum { FORMATS = 2 };

/* Whether it names no relation, and no function but built-in ones that change nothing. */
static gboolean keeps_to_itself(Session *real, const char *sql) {
    if (!sql_starts_with(sql, "select") && !sql_starts_with(sql, "values"))
        return FALSE;
    g_autoptr(GString) names = g_string_new("NULL");
    for (Token token = {0}; sql_next(&sql, &token);) {
        if (token_is(&token, "into") || token.kind == TOKEN_QUOTED)
            return FALSE;
        g_autofree char *name = token.kind == TOKEN_WORD ? token_name(&token) : NULL;
        if (name)
            g_string_append_printf(names, ", '%s'", name);
    }
    g_autofree char *query = g_strdup_printf(
        "SELECT FROM pg_class WHERE relname IN (%s) UNION ALL"
        " SELECT FROM pg_proc WHERE proname IN (%s) AND (provolatile = 'v' OR oid >= %d)",
        names->str, names->str, FIRST_USER_OID);
    g_autoptr(Answer) answer = session_ask_sql(real, query);
    return strstr(answer->text, "CommandComplete \"SELECT 0\"") != NULL;
}

/* The oracle's answer if all three are the same. An error but one about data may mean that it names
 * something that only the target has. */
static Answer *agreed_answer(Session *real, Session *target, const Statement *statement,
                             gboolean binary) {
    g_autoptr(Answer) first = session_ask(real, statement, binary);
    if (first->broken || first->withheld ||
        (*first->sqlstate && !g_str_has_prefix(first->sqlstate, "22")))
        return NULL;
    g_autoptr(Answer) got = session_ask(target, statement, binary);
    g_autoptr(Answer) second = session_ask(real, statement, binary);
    return answer_equal(first, got) && answer_equal(first, second) ? g_steal_pointer(&got) : NULL;
}

gboolean glance_agrees(Oracle *oracle, const Suite *suite, const Script *script, gboolean text,
                       gboolean binary) {
    g_autoptr(Lists) lists = lists_load(oracle, suite, NULL);
    if (!lists || script->statements->len != 1 || oracle->schema || oracle->lending)
        return FALSE;
    Micros start = clock_now();
    const Statement *statement = script->statements->pdata[0];
    side_use(oracle->real, target_get(oracle->real->home, "dbname"));
    side_use(oracle->target, target_get(oracle->target->home, "dbname"));
    g_autoptr(Session) real = session_new(&oracle->real->door);
    g_autoptr(Session) target = session_new(&oracle->target->door);
    if (!keeps_to_itself(real, statement->sql))
        return FALSE;
    g_autoptr(Answers) answers = answers_new();
    for (int format = !text; format < FORMATS - !binary; format++) {
        Answer *answer = agreed_answer(real, target, statement, format);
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
