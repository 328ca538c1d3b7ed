/* gen: generated queries, each put to one of five judges. */
#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "common/sql.h"
#include "common/text.h"
#include "oracle/generator.h"
#include "oracle/input.h"
#include "oracle/judge.h"
#include "oracle/verbs/verbs.h"
#include "suite/causes.h"

/* A round has tables of its own, and a batch of rounds shares a database. */
enum { ROUND = 250, BATCH = 20 * ROUND, DEFAULT_QUERIES = 2000, MOST_CASES = 10 };

typedef struct {
    guint32 seed;
    int only_judge;   /* or JUDGE_COUNT */
    int judges;       /* that take turns otherwise */
    char **layouts;   /* empty unless that judge has a turn */
    GPtrArray *built; /* those that the server could make of this round's tables */
    int start, end;   /* the batch's queries */
    int total;
    GPtrArray *rounds, *checks;
    const char *endings[BATCH]; /* for PQS: what makes the predicate true of the pivot */
    int cases;
} Batch;

static char *rows_of(const Answer *answer) {
    const char *start = strstr(answer->text, "\nrow");
    const char *end = start ? strstr(start, "\nCommandComplete") : NULL;
    return end ? g_strndup(start + 1, end - start) : g_strdup("");
}

static gboolean has_failed(const Answer *answer) {
    return answer->broken || *answer->sqlstate;
}

/* NULL if `sql` has the rows of `first`. */
static Answer *disagreement(Session *session, const Answer *first, const char *sql,
                            const char *what) {
    g_autoptr(Answer) second = session_ask_sql(session, sql);
    if (has_failed(second))
        return g_steal_pointer(&second);
    g_autofree char *these = rows_of(first);
    g_autofree char *those = rows_of(second);
    return g_str_equal(these, those)
               ? NULL
               : answer_new(g_strdup_printf("%s\nfirst:\n%ssecond:\n%s", what, these, those));
}

static Answer *ask_pair(Session *session, const Check *check) {
    g_autoptr(Answer) first = session_ask_sql(session, check->first);
    if (has_failed(first))
        return g_steal_pointer(&first);
    return disagreement(session, first, check->second, "the two queries disagree")
               ?: answer_new(g_strdup(ANSWER_PASSED));
}

static Answer *ask_layouts(Session *session, const Batch *batch, int index) {
    const Check *check = batch->checks->pdata[index];
    g_autoptr(Answer) first = session_ask_sql(session, check->first);
    if (has_failed(first))
        return g_steal_pointer(&first);
    for (guint i = 0; i < batch->built->len; i++) {
        const char *layout = batch->built->pdata[i];
        g_autofree char *sql =
            generator_in_layout(batch->rounds->pdata[index / ROUND], check->first, layout);
        g_autofree char *what = g_strdup_printf("the %s layout has other rows", layout);
        Answer *other = disagreement(session, first, sql, what);
        if (other)
            return other;
    }
    return answer_new(
        g_strdup(batch->built->len ? ANSWER_PASSED : "no second layout could be made\n"));
}

static Answer *find_ending(Session *session, const Check *check, const char **ending) {
    g_autoptr(Answer) answer = session_ask_sql(session, check->second);
    *ending = strstr(answer->text, "\nrow \"t\"")   ? ""
              : strstr(answer->text, "\nrow \"f\"") ? " IS FALSE"
                                                    : " IS NULL";
    return has_failed(answer) ? g_steal_pointer(&answer) : answer_new(g_strdup(ANSWER_PASSED));
}

static Answer *ask_pivot(Session *session, const Check *check, const char *ending) {
    g_autofree char *sql = g_strconcat(check->first, ending, NULL);
    g_autoptr(Answer) answer = session_ask_sql(session, sql);
    if (has_failed(answer))
        return g_steal_pointer(&answer);
    return answer_new(strstr(answer->text, check->pivot)
                          ? g_strdup(ANSWER_PASSED)
                          : g_strconcat("the pivot is missing: ", check->pivot, NULL));
}

/* On its first turn the oracle only does what needs it; it is tested itself if the target fails. */
static gboolean is_preparing(const Turn *turn) {
    return turn->side == turn->oracle->real && !turn->only;
}

static Answer *ask_check(const Turn *turn, Session *session, Batch *batch, int index) {
    const Check *check = batch->checks->pdata[index];
    gboolean preparing = is_preparing(turn);
    if (check->judge == JUDGE_DIFFERENTIAL)
        return session_ask_sql(session, check->first);
    if (check->judge == JUDGE_PQS)
        return preparing ? find_ending(session, check, &batch->endings[index])
                         : ask_pivot(session, check, batch->endings[index]);
    if (preparing)
        return answer_new(g_strdup(ANSWER_PASSED));
    return check->judge == JUDGE_LAYOUT ? ask_layouts(session, batch, index)
                                        : ask_pair(session, check);
}

static QueryJudge judge_of(const Batch *batch, int number) {
    return batch->only_judge < JUDGE_COUNT ? batch->only_judge : number % batch->judges;
}

static char *name_of(const Batch *batch, int index) {
    int number = batch->start + index;
    return g_strdup_printf("%s-%u-%d", judge_names[judge_of(batch, number)], batch->seed,
                           number + 1);
}

/* It is no item, but its failure is the cause of many. */
static void set_up(const Turn *turn, Session *session, const Statement *statement) {
    g_autoptr(Answer) answer = session_ask(session, statement, FALSE);
    g_autofree char *message = answer_error(answer);
    if (!message || !sql_starts_with(statement->sql, "create"))
        return;
    g_autofree char *cause = cause_of_error(answer->sqlstate, message);
    results_note(turn->oracle->results, "The %s refuses a CREATE that gen's queries build on: %s.",
                 turn->side->title, cause);
}

/* A missing feature is not to hide the wrong answers in the other layouts. */
static gboolean make_layout(const Turn *turn, Session *session, const Generator *round,
                            const char *layout) {
    g_autoptr(Script) script = generator_layout(round, layout);
    for (guint i = 0; i < script->statements->len; i++) {
        g_autoptr(Answer) answer = session_ask(session, script->statements->pdata[i], FALSE);
        if (!has_failed(answer))
            continue;
        g_autofree char *message = answer_error(answer);
        g_autofree char *cause = cause_of_error(answer->sqlstate, message ? message : "no answer");
        results_note(turn->oracle->results,
                     "The %s cannot make the %s layout, which is left out: %s.", turn->side->title,
                     layout, cause);
        return FALSE;
    }
    return TRUE;
}

static void make_round(const Turn *turn, Session *session, Batch *batch, const Generator *round) {
    const GPtrArray *setup = generator_setup(round)->statements;
    for (guint i = 0; i < setup->len; i++)
        set_up(turn, session, setup->pdata[i]);
    g_ptr_array_set_size(batch->built, 0);
    for (char **layout = batch->layouts; *layout && !is_preparing(turn); layout++)
        if (make_layout(turn, session, round, *layout))
            g_ptr_array_add(batch->built, *layout);
}

static gboolean ask_batch(Turn *turn, gpointer data, GError **error G_GNUC_UNUSED) {
    Batch *batch = data;
    g_autoptr(Session) session = session_new(&turn->side->access);
    for (int i = 0, made = -1; i < (int)batch->checks->len && !loop_interrupted(); i++) {
        g_autofree char *name = name_of(batch, i);
        if (turn->only && !g_hash_table_contains(turn->only, name))
            continue;
        if (made < i / ROUND) {
            made = i / ROUND;
            make_round(turn, session, batch, batch->rounds->pdata[made]);
            progress_live("gen: %d of %d on the %s", batch->start + i, batch->total,
                          turn->side->title);
        }
        answers_add(turn->answers, ask_check(turn, session, batch, i), NULL, "%s", name);
    }
    return TRUE;
}

static void make_batch(Batch *batch) {
    g_ptr_array_set_size(batch->rounds, 0);
    g_ptr_array_set_size(batch->checks, 0);
    for (int number = batch->start; number < batch->end; number++) {
        if (number % ROUND == 0)
            g_ptr_array_add(batch->rounds, generator_new(batch->seed, number / ROUND));
        g_ptr_array_add(batch->checks, generator_next(batch->rounds->pdata[batch->rounds->len - 1],
                                                      judge_of(batch, number)));
    }
}

static char *print_in_layouts(const Batch *batch, const Generator *round, const char *sql) {
    GString *out = g_string_append_c(g_string_new(sql), ';');
    for (char **layout = batch->layouts; *layout; layout++) {
        g_autofree char *query = generator_in_layout(round, sql, *layout);
        g_string_append_printf(out, "\n%s;", query);
    }
    return g_string_free(out, FALSE);
}

static char *print_setup(const Batch *batch, int index) {
    const Generator *round = batch->rounds->pdata[index / ROUND];
    g_autofree char *tables = script_print(generator_setup(round));
    GString *out = g_string_new(tables);
    for (char **layout = batch->layouts;
         *layout && judge_of(batch, batch->start + index) == JUDGE_LAYOUT; layout++) {
        g_autoptr(Script) script = generator_layout(round, *layout);
        g_autofree char *text = script_print(script);
        g_string_append(out, text);
    }
    return g_string_free(out, FALSE);
}

static char *print_queries(const Batch *batch, int index) {
    const Check *check = batch->checks->pdata[index];
    if (check->judge == JUDGE_LAYOUT)
        return print_in_layouts(batch, batch->rounds->pdata[index / ROUND], check->first);
    return g_strconcat(check->first, check->judge == JUDGE_PQS ? batch->endings[index] : "", ";",
                       check->second ? "\n" : NULL, check->second, ";", NULL);
}

static gboolean save_case(Oracle *oracle, const Batch *batch, int index, const Answer *wanted,
                          GError **error) {
    const char *folder = oracle->options->out ? oracle->options->out : "results/oracle";
    g_autofree char *path = g_strdup_printf("%s/%s.sql", folder, wanted->name);
    g_autofree char *setup = print_setup(batch, index);
    g_autofree char *text = g_strconcat(setup, wanted->question, "\n", NULL);
    if (!file_make_dir(folder, error) || !file_write(path, text, -1, error))
        return FALSE;
    results_note(oracle->results, "A failing case for 'pglab oracle reduce': %s", path);
    return TRUE;
}

static gboolean run_batch(Oracle *oracle, const Suite *suite, const Lists *lists, GError **error) {
    Batch *batch = suite->data;
    make_batch(batch);
    g_autoptr(Answers) first = oracle_ask(oracle, suite, oracle->real, NULL, error);
    g_autoptr(Answers) got = first ? oracle_ask_all(oracle, suite, oracle->target, error) : NULL;
    if (!got)
        return FALSE;
    g_autoptr(GHashTable) doubted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < first->list->len; i++) {
        const Answer *wanted = first->list->pdata[i];
        if (!answer_equal(wanted, answers_get(got, wanted->name)))
            g_hash_table_add(doubted, wanted->name);
    }
    g_autoptr(Answers) second = g_hash_table_size(doubted)
                                    ? oracle_ask(oracle, suite, oracle->real, doubted, error)
                                    : answers_new();
    for (int i = 0; second && i < (int)batch->checks->len; i++) {
        g_autofree char *name = name_of(batch, i);
        Answer *wanted = (Answer *)answers_get(first, name);
        const Answer *again = answers_get(second, name);
        /* An error that both give would pass, and test nothing. */
        if (*wanted->sqlstate) {
            judge_not_scored(oracle, suite, name, "the oracle refuses it");
            continue;
        }
        if (again)
            wanted->question = print_queries(batch, i);
        if (answer_equal(wanted, again) && batch->cases++ < MOST_CASES &&
            !save_case(oracle, batch, i, wanted, error))
            return FALSE;
        judge_answer(oracle, suite, lists, wanted, answers_get(got, name), again ? again : wanted);
    }
    return second != NULL;
}

/* Returns FALSE. */
static gboolean list_unreached(Oracle *oracle, const Suite *suite) {
    const Batch *batch = suite->data;
    for (int i = 0; oracle->refusing && !loop_interrupted() && batch->start + i < batch->total;
         i++) {
        g_autofree char *name = name_of(batch, i);
        judge_not_scored(oracle, suite, name, "not reached: the target gives no database");
    }
    return FALSE;
}

gboolean verb_gen(Oracle *oracle, const char *const *arguments G_GNUC_UNUSED, GError **error) {
    const OracleOptions *options = oracle->options;
    g_autoptr(GPtrArray) rounds = g_ptr_array_new_with_free_func((GDestroyNotify)generator_free);
    g_autoptr(GPtrArray) checks = g_ptr_array_new_with_free_func((GDestroyNotify)check_free);
    g_autoptr(GPtrArray) built = g_ptr_array_new();
    g_autofree Batch *batch = g_new(Batch, 1);
    *batch = (Batch){.seed = options->seed,
                     .total = options->queries ? options->queries : DEFAULT_QUERIES,
                     .judges = options->all ? JUDGE_COUNT : JUDGE_LAYOUT,
                     .built = built,
                     .rounds = rounds,
                     .checks = checks};
    while (batch->only_judge < JUDGE_COUNT &&
           g_strcmp0(options->judge, judge_names[batch->only_judge]))
        batch->only_judge++;
    if (options->judge && batch->only_judge == JUDGE_COUNT)
        return error_unknown(error, "judge", options->judge, judge_names);
    g_auto(GStrv) layouts = judge_of(batch, JUDGE_LAYOUT) == JUDGE_LAYOUT
                                ? shipped_list(ORACLE_DATA "layouts", ".sql")
                                : g_new0(char *, 1);
    batch->layouts = layouts;
    Suite suite = {.level = "L3", .name = "gen", ask_batch, batch};
    g_autoptr(Lists) lists = lists_load(oracle, &suite, error);
    if (!lists || !oracle_open(oracle, error))
        return FALSE;
    json_put(oracle->results->facts, "seed", json_integer(batch->seed));
    for (; batch->end < batch->total; batch->start = batch->end) {
        Micros start = clock_now();
        batch->end += MIN(BATCH, batch->total - batch->end);
        if (!run_batch(oracle, &suite, lists, error))
            return list_unreached(oracle, &suite);
        oracle_spent(oracle, &suite, start);
    }
    return TRUE;
}
