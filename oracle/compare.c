/* The turns that a suite takes on the two servers. */
#include "common/loop.h"
#include "common/progress.h"
#include "oracle/judge.h"

enum { MOST_RESTARTS = 20 }; /* in one turn */

/* It is an item only if it fails, and then says how. */
static void load_schema(Turn *turn, const Script *schema) {
    g_autoptr(Session) session = session_new(&turn->side->access);
    for (guint i = 0; i < schema->statements->len; i++) {
        const Statement *statement = schema->statements->pdata[i];
        g_autoptr(Answer) answer = session_ask(session, statement, FALSE);
        if (!answer->broken && !*answer->sqlstate)
            continue;
        answer->broken |= turn->side == turn->oracle->real;
        answers_add(turn->answers, g_steal_pointer(&answer), statement->sql, "schema %s:%d",
                    schema->name, statement->line);
    }
    /* It is not to blame for what a trace does to the server afterwards. */
    if (!turn->side->access.silences)
        g_clear_pointer(&turn->side->access.last_sent, g_free);
}

/* The database stays lent. */
static Answers *take_turn(Oracle *oracle, const Suite *suite, Side *side, GHashTable *only,
                          GError **error) {
    g_autoptr(Answers) answers = answers_new();
    g_autoptr(GError) cause = NULL;
    Turn turn = {oracle, side, only, answers, oracle->model};
    const Script *schema = suite->schema ? suite->schema : oracle->schema;
    progress_live("%s %s: asking the %s", suite->level, suite->name, side->title);
    gboolean entered = side_enter(side, &cause);
    if (side == oracle->target) {
        if (!entered && !oracle->refusing)
            oracle_blame(oracle, suite, "a fresh database", cause);
        oracle->refusing = !entered;
    }
    if (!entered) {
        error_set(error, ERROR_FAILED, "the %s: %s", side->title, cause->message);
        return NULL;
    }
    if (suite->whole_server)
        footprint_take_server(side->footprint);
    if (schema)
        load_schema(&turn, schema);
    /* Answers that Ctrl-C cut short are no evidence. */
    gboolean asked = suite->ask(&turn, suite->data, error) && loop_sleep(0, error);
    return asked ? g_steal_pointer(&answers) : NULL;
}

static gboolean restart_stopped(Oracle *oracle, Side *side) {
    Access *access = &side->access;
    if (!access->last_sent || access->silences < MOST_SILENCES ||
        g_hash_table_size(access->fatal) == MOST_RESTARTS)
        return FALSE;
    g_hash_table_add(access->fatal, g_steal_pointer(&access->last_sent));
    g_autoptr(GError) error = NULL;
    if (!restart_now(&side->restart, side->home, "since it has stopped answering", &error)) {
        results_not_run(oracle->results, "the restart", error->message);
        return FALSE;
    }
    results_note(oracle->results, "The target stopped answering, so it was restarted, and asked "
                                  "again without the statement at fault.");
    return TRUE;
}

Answers *oracle_ask(Oracle *oracle, const Suite *suite, Side *side, GHashTable *only,
                    GError **error) {
    g_autoptr(GHashTable) fatal = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    side->access.fatal = side->restart.run ? fatal : NULL;
    Answers *answers = take_turn(oracle, suite, side, only, error);
    while (answers && restart_stopped(oracle, side)) {
        answers_free(answers);
        answers = take_turn(oracle, suite, side, only, error);
    }
    side->access.fatal = NULL;
    g_clear_pointer(&side->access.last_sent, g_free);
    if (side->lent)
        side_leave(side);
    return answers;
}

Answers *oracle_ask_all(Oracle *oracle, const Suite *suite, Side *side, GError **error) {
    usage_begin(side->usage);
    Answers *answers = oracle_ask(oracle, suite, side, NULL, error);
    usage_end(side->usage, oracle_effort(oracle, suite->level, suite->name), side->title);
    return answers;
}

/* A target that gives no database ends no verb: the rest is still listed, and it may come back. */
static gboolean give_up(Oracle *oracle, const Suite *suite, const Answers *known, GError **error) {
    judge_unreached(oracle, suite, known, *error);
    if (!known || !oracle->refusing || loop_interrupted())
        return FALSE;
    results_not_run(oracle->results, suite->name, (*error)->message);
    g_clear_error(error);
    return TRUE;
}

json_t *oracle_effort(Oracle *oracle, const char *level, const char *name) {
    g_autofree char *key = g_strconcat(level, " ", name, NULL);
    if (!json_object_get(oracle->efforts, key))
        json_object_set_new(oracle->efforts, key, json_pack("{sf}", "seconds", 0.0));
    return json_object_get(oracle->efforts, key);
}

void oracle_spent(Oracle *oracle, const Suite *suite, Micros start) {
    json_t *seconds = json_at(oracle_effort(oracle, suite->level, suite->name), "seconds");
    json_real_set(seconds, json_real_value(seconds) + IN_SECONDS(clock_now() - start));
}

gboolean oracle_compare(Oracle *oracle, const Suite *suite, GError **error) {
    g_autoptr(Lists) lists = lists_load(oracle, suite, error);
    if (!lists || !oracle_open(oracle, error))
        return FALSE;
    Micros start = clock_now();
    /* With the target between them, whatever depends on the time differs between these two. */
    g_autoptr(Answers) first = oracle_ask_all(oracle, suite, oracle->real, error);
    oracle->model = first;
    g_autoptr(Answers) got = first ? oracle_ask_all(oracle, suite, oracle->target, error) : NULL;
    oracle->model = NULL;
    g_autoptr(Answers) second = got ? oracle_ask(oracle, suite, oracle->real, NULL, error) : NULL;
    if (!second)
        return give_up(oracle, suite, first, error);
    for (guint i = 0; i < first->list->len; i++) {
        const Answer *answer = first->list->pdata[i];
        judge_answer(oracle, suite, lists, answer, answers_get(got, answer->name),
                     answers_get(second, answer->name));
    }
    for (guint i = 0; i < got->list->len; i++) {
        const Answer *answer = got->list->pdata[i];
        /* A statement of the schema counts once, however many clients or scripts load it. */
        if (!answers_get(first, answer->name) &&
            g_hash_table_add(oracle->extras, g_strconcat(suite->name, "/", answer->name, NULL)))
            judge_answer(oracle, suite, lists, NULL, answer, answers_get(second, answer->name));
    }
    oracle_spent(oracle, suite, start);
    return TRUE;
}

static gboolean has_passed(const Answers *answers, const char *name) {
    const Answer *answer = answers_get(answers, name);
    return answer && g_str_equal(answer->text, ANSWER_PASSED);
}

/* Keeps in `names` those that have passed. */
static void keep_passed(GHashTable *names, const Answers *answers) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, names);
    for (gpointer name = NULL; g_hash_table_iter_next(&iterator, &name, NULL);)
        if (!has_passed(answers, name))
            g_hash_table_iter_remove(&iterator);
}

static Answers *ask_if_any(Oracle *oracle, const Suite *suite, Side *side, GHashTable *only,
                           GError **error) {
    return g_hash_table_size(only) ? oracle_ask(oracle, suite, side, only, error) : answers_new();
}

static void judge_outcome(Oracle *oracle, const Suite *suite, const Lists *lists, const Answer *got,
                          const Answers *first, const Answers *second) {
    const Answer *wanted = answers_get(first, got->name);
    if (got->withheld || g_str_equal(got->text, ANSWER_PASSED) ||
        lists_oracle_fails(lists, got->name))
        judge_answer(oracle, suite, lists, got, got, got);
    else if (has_passed(first, got->name))
        judge_answer(oracle, suite, lists, wanted, got, answers_get(second, got->name));
    else if (wanted && !wanted->broken && !got->broken)
        judge_not_scored(oracle, suite, got->name, "the oracle does not pass it either");
    else
        /* What the oracle fails does not excuse a hang, a crash, or a test of the target's own. */
        judge_answer(oracle, suite, lists, wanted, got, wanted);
}

/* A suite that died on the target does not report the tests that it never reached. */
static void judge_missing(Oracle *oracle, const Suite *suite, const Lists *lists,
                          const Answers *got, const Answers *first) {
    for (guint i = 0; i < first->list->len; i++) {
        const Answer *wanted = first->list->pdata[i];
        if (answers_get(got, wanted->name))
            continue;
        if (has_passed(first, wanted->name))
            judge_answer(oracle, suite, lists, wanted, NULL, wanted);
        else
            judge_not_scored(oracle, suite, wanted->name, "the oracle does not pass it either");
    }
}

gboolean oracle_confirm(Oracle *oracle, const Suite *suite, GError **error) {
    g_autoptr(Lists) lists = lists_load(oracle, suite, error);
    if (!lists || !oracle_open(oracle, error))
        return FALSE;
    Micros start = clock_now();
    g_autoptr(Answers) got = oracle_ask_all(oracle, suite, oracle->target, error);
    if (!got)
        return FALSE;
    g_autoptr(GHashTable) doubted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < got->list->len; i++) {
        const Answer *answer = got->list->pdata[i];
        if (!has_passed(got, answer->name) && !answer->withheld &&
            !lists_oracle_fails(lists, answer->name))
            g_hash_table_add(doubted, answer->name);
    }
    g_autoptr(Answers) first = ask_if_any(oracle, suite, oracle->real, doubted, error);
    if (!first)
        return give_up(oracle, suite, got, error);
    keep_passed(doubted, first);
    g_autoptr(Answers) second = ask_if_any(oracle, suite, oracle->real, doubted, error);
    /* The oracle ran those few by themselves, so the target may too. */
    g_autoptr(Answers) again =
        second ? ask_if_any(oracle, suite, oracle->target, doubted, error) : NULL;
    if (!again)
        return give_up(oracle, suite, got, error);
    for (guint i = 0; i < got->list->len; i++) {
        const Answer *answer = got->list->pdata[i];
        if (g_hash_table_contains(doubted, answer->name) && !answer->broken &&
            has_passed(again, answer->name))
            judge_not_scored(oracle, suite, answer->name, "it failed, but passed when run again");
        else
            judge_outcome(oracle, suite, lists, answer, first, second);
    }
    judge_missing(oracle, suite, lists, got, first);
    oracle_spent(oracle, suite, start);
    return TRUE;
}
