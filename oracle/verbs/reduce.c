/* reduce: the shortest script found that still shows the first difference. */
#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "common/sql.h"
#include "common/text.h"
#include "oracle/input.h"
#include "oracle/judge.h"
#include "oracle/reducer.h"
#include "oracle/verbs/verbs.h"

typedef struct {
    Side *side;
    Session *session;
} Bench;

typedef struct {
    const Script *script, *schema;
    gboolean binary;
    gboolean rolls_back;  /* a trial is a transaction, which is far quicker than a fresh database */
    Answer *wanted, *got; /* the difference that is being kept */
    Bench real, target;
    int trials;
} Reduction;

static gboolean ask_all(Turn *turn, gpointer data, GError **error G_GNUC_UNUSED) {
    const Reduction *reduction = data;
    const GPtrArray *statements = reduction->script->statements;
    g_autoptr(Session) session = session_new(&turn->side->access);
    for (guint i = 0; i < statements->len; i++)
        answers_add(turn->answers, session_ask(session, statements->pdata[i], reduction->binary),
                    NULL, "%u", i);
    return TRUE;
}

static Answer *steal(Answers *answers, const char *name) {
    guint index = 0;
    g_ptr_array_find(answers->list, answers_get(answers, name), &index);
    return g_ptr_array_steal_index(answers->list, index);
}

/* In fresh databases. Sets *place to the first statement that differs, or to -1; `firm` is
 * cleared if the oracle had no firm answer to one. */
static gboolean find_difference(Oracle *oracle, Reduction *reduction, int *place, gboolean *firm,
                                GError **error) {
    Suite suite = {.level = "L3", .name = "reduce", ask_all, reduction};
    g_autoptr(Answers) first = oracle_ask(oracle, &suite, oracle->real, NULL, error);
    g_autoptr(Answers) got = first ? oracle_ask(oracle, &suite, oracle->target, NULL, error) : NULL;
    g_autoptr(Answers) second = got ? oracle_ask(oracle, &suite, oracle->real, NULL, error) : NULL;
    *place = -1;
    for (guint i = 0; second && *place < 0 && i < reduction->script->statements->len; i++) {
        g_autofree char *name = g_strdup_printf("%u", i);
        const Answer *wanted = answers_get(first, name);
        if (wanted->broken || !answer_equal(wanted, answers_get(second, name))) {
            *firm = FALSE;
        } else if (!answer_equal(wanted, answers_get(got, name))) {
            *place = (int)i;
            g_clear_pointer(&reduction->wanted, answer_free);
            g_clear_pointer(&reduction->got, answer_free);
            reduction->wanted = steal(first, name);
            reduction->got = steal(got, name);
        }
    }
    return second != NULL;
}

static void run_script(Session *session, const Script *script, guint count, gboolean binary) {
    for (guint i = 0; script && i < MIN(count, script->statements->len); i++)
        answer_free(session_ask(session, script->statements->pdata[i], binary));
}

/* A session with the schema loaded, in a fresh database. */
static void bench_reset(Bench *bench, const Script *schema) {
    g_clear_pointer(&bench->session, session_free);
    side_enter(bench->side, NULL);
    bench->session = session_new(&bench->side->access);
    run_script(bench->session, schema, G_MAXUINT, FALSE);
}

static Answer *ask_last(const Reduction *reduction, Bench *bench, const Script *script) {
    guint last = script->statements->len - 1;
    bench->side->access.silences = 0;
    if (!reduction->rolls_back || !bench->session)
        bench_reset(bench, reduction->schema);
    if (reduction->rolls_back)
        answer_free(session_ask_sql(bench->session, "BEGIN"));
    run_script(bench->session, script, last, reduction->binary);
    Answer *answer =
        session_ask(bench->session, script->statements->pdata[last], reduction->binary);
    if (reduction->rolls_back)
        answer_free(session_ask_sql(bench->session, "ROLLBACK"));
    return answer;
}

static gboolean is_alike(const Answer *a, const Answer *b) {
    return a->broken == b->broken && g_str_equal(a->sqlstate, b->sqlstate);
}

/* Each server must still succeed, or fail with the same SQLSTATE: otherwise a wrong result could
 * shrink into an unrelated difference between two syntax errors. */
static gboolean still_differs(const Script *script, gpointer data) {
    Reduction *reduction = data;
    progress_live("reduce: %u statements, trial %d", script->statements->len, ++reduction->trials);
    g_autoptr(Answer) wanted = ask_last(reduction, &reduction->real, script);
    if (!is_alike(wanted, reduction->wanted))
        return FALSE;
    g_autoptr(Answer) got = ask_last(reduction, &reduction->target, script);
    if (!is_alike(got, reduction->got) || answer_equal(wanted, got))
        return FALSE;
    g_autoptr(Answer) again = ask_last(reduction, &reduction->real, script);
    return answer_equal(wanted, again);
}

static gboolean outlives_rollback(const Script *script) {
    for (guint i = 0; i < script->statements->len; i++)
        for (const char *const *word = STRV("commit", "end", "rollback", "abort", "prepare"); *word;
             word++)
            if (sql_starts_with(((Statement *)script->statements->pdata[i])->sql, *word))
                return TRUE;
    return FALSE;
}

static gboolean shrink(Oracle *oracle, Reduction *reduction, Script *script, GError **error) {
    /* Both lend at once here, and the two may be one server. */
    g_autofree char *name = g_strdup(oracle->real->access.database);
    g_autofree char *other = g_strdup_printf("pglab_oracle_%08x", g_random_int());
    side_use(oracle->real, other);
    reduction->real.side = oracle->real;
    reduction->target.side = oracle->target;
    reduction->rolls_back = !outlives_rollback(script);
    reduction->rolls_back = reduction->rolls_back && still_differs(script, reduction);
    reducer_shrink(script, still_differs, reduction);
    g_clear_pointer(&reduction->real.session, session_free);
    g_clear_pointer(&reduction->target.session, session_free);
    side_leave(oracle->target);
    side_use(oracle->real, name);
    return loop_sleep(0, error);
}

static gboolean reduce(Oracle *oracle, Reduction *reduction, Script *script, const Suite *suite,
                       const Lists *lists, GError **error) {
    int place = -1;
    gboolean firm = TRUE;
    for (int binary = 0; binary <= 1 && place < 0; binary++) {
        reduction->binary = binary;
        if (g_strcmp0(oracle->options->format, binary ? "text" : "binary") != 0 &&
            !find_difference(oracle, reduction, &place, &firm, error))
            return FALSE;
    }
    if (place < 0) {
        results_add(oracle->results,
                    &(TestResult){.domain = suite->level,
                                  .topic = suite->name,
                                  .id = script->name,
                                  .status = firm ? TEST_PASSED : TEST_SKIPPED,
                                  .reason = firm ? NULL : "the oracle's own answers are unstable"});
        return TRUE;
    }
    g_ptr_array_set_size(script->statements, place + 1);
    g_autofree char *text = script_print(script);
    if (!shrink(oracle, reduction, script, error) ||
        !find_difference(oracle, reduction, &place, &firm, error))
        return FALSE;
    if (place >= 0) {
        g_free(text);
        text = script_print(script);
    } else {
        results_note(oracle->results, "The short script does not differ in a fresh database, so "
                                      "the long one is kept.");
    }
    json_put(oracle->results->facts, "reduced",
             json_pack("{sosisb}", "script", json_text(text), "trials", reduction->trials, "binary",
                       reduction->binary));
    g_free(reduction->wanted->name);
    reduction->wanted->name =
        g_strconcat(script->name, reduction->binary ? " in binary" : "", NULL);
    reduction->wanted->question = g_strchomp(g_strdup(text));
    judge_answer(oracle, suite, lists, reduction->wanted, reduction->got, reduction->wanted);
    return !oracle->options->out || file_write(oracle->options->out, text, -1, error);
}

gboolean verb_reduce(Oracle *oracle, const char *const *arguments, GError **error) {
    Suite suite = {.level = "L3", .name = "reduce"};
    g_autoptr(Script) script = input_script(arguments[0], error);
    g_autoptr(Lists) lists = script ? lists_load(oracle, &suite, error) : NULL;
    if (!lists || !oracle_open(oracle, error))
        return FALSE;
    Micros start = clock_now();
    Reduction reduction = {.script = script, .schema = oracle->schema};
    gboolean done = reduce(oracle, &reduction, script, &suite, lists, error);
    g_clear_pointer(&reduction.wanted, answer_free);
    g_clear_pointer(&reduction.got, answer_free);
    oracle_spent(oracle, &suite, start);
    return done;
}
