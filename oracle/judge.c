#include "oracle/judge.h"

#include "common/file.h"
#include "common/loop.h"
#include "common/text.h"
#include "oracle/difference.h"
#include "suite/causes.h"
#include "suite/diff.h"

enum { LIST_MAX_BYTES = 8 << 20, MOST_DIFFS = 200, QUESTION_BYTES = 4000 };

/* Each holds names, in which * stands for anything. */
struct Lists {
    GPtrArray *oracle_fails, *expected_fails;
};

static gboolean read_list(const char *folder, const char *file, GPtrArray *into, GError **error) {
    g_autofree char *path = g_build_filename(folder, file, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autofree char *text = file_read_text(path, LIST_MAX_BYTES, error);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        char *comment = **line == '#' ? *line : strstr(*line, " # ");
        if (comment)
            *comment = '\0';
        if (*g_strstrip(*line))
            g_ptr_array_add(into, g_strdup(*line));
    }
    return text != NULL;
}

static gboolean read_lists(Lists *lists, const char *folder, GError **error) {
    return !folder || (read_list(folder, "oracle-fail.txt", lists->oracle_fails, error) &&
                       read_list(folder, "expected-fail.txt", lists->expected_fails, error));
}

Lists *lists_load(const Oracle *oracle, const Suite *suite, GError **error) {
    g_autoptr(Lists) lists = g_new(Lists, 1);
    *lists =
        (Lists){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    const char *root = oracle->options->lists;
    g_autofree char *given =
        root ? g_build_filename(root, suite->client ? suite->client : suite->name, NULL) : NULL;
    return read_lists(lists, suite->folder, error) && read_lists(lists, given, error)
               ? g_steal_pointer(&lists)
               : NULL;
}

void lists_free(Lists *lists) {
    g_ptr_array_unref(lists->oracle_fails);
    g_ptr_array_unref(lists->expected_fails);
    g_free(lists);
}

static gboolean is_listed(const GPtrArray *list, const char *name) {
    for (guint i = 0; i < list->len; i++)
        if (strchr(list->pdata[i], '*') ? g_pattern_match_simple(list->pdata[i], name)
                                        : g_str_equal(list->pdata[i], name))
            return TRUE;
    return FALSE;
}

gboolean lists_oracle_fails(const Lists *lists, const char *name) {
    return is_listed(lists->oracle_fails, name);
}

void judge_not_scored(Oracle *oracle, const Suite *suite, const char *name, const char *why) {
    results_add(oracle->results, &(TestResult){.domain = suite->level,
                                               .topic = suite->name,
                                               .id = name,
                                               .status = TEST_SKIPPED,
                                               .reason = why});
}

void judge_unreached(Oracle *oracle, const Suite *suite, const Answers *answers,
                     const GError *cause) {
    g_autofree char *why = g_strconcat("not reached: ", cause->message, NULL);
    for (guint i = 0; answers && !loop_interrupted() && i < answers->list->len; i++)
        judge_not_scored(oracle, suite, ((Answer *)answers->list->pdata[i])->name, why);
}

/* The question comes first, as lines that both sides have. Each kind gets at least one diff. */
static char *make_diff(Oracle *oracle, const char *kind, const Answer *wanted, const Answer *got) {
    gboolean is_new = g_hash_table_size(oracle->kinds) < MOST_DIFFS &&
                      g_hash_table_add(oracle->kinds, g_strdup(kind));
    const char *question = (wanted ? wanted : got)->question;
    g_autofree char *hunks =
        oracle->diffs++ < MOST_DIFFS || is_new
            ? diff_texts(wanted ? wanted->text : "", got ? got->text : "", NULL)
            : NULL;
    GString *diff = g_string_new(NULL);
    if (question && *question) {
        g_string_printf(diff, " %.*s", QUESTION_BYTES, question);
        g_string_replace(diff, "\n", "\n ", 0);
        g_string_append_c(diff, '\n');
    }
    return g_string_free(g_string_append(diff, hunks ? hunks : ""), FALSE);
}

/* Why the item cannot be scored, or NULL. */
static char *obstacle(Oracle *oracle, const Suite *suite, const Lists *lists, const char *name,
                      const Answer *first, const Answer *second) {
    if (lists_oracle_fails(lists, name))
        return g_strdup("it is in oracle-fail.txt");
    if (first && first->withheld) {
        oracle->exclusions[first->withheld]++;
        return g_strdup_printf("exclusion %d: %s", first->withheld,
                               exclusion_name(first->withheld));
    }
    if (first && first->unscored)
        return g_strdup(first->unscored);
    const Answer *broken = first && first->broken     ? first
                           : second && second->broken ? second
                                                      : NULL;
    if (broken) {
        g_autofree char *why = difference_why_broken(broken);
        g_autofree char *what = g_strdup_printf("%s/%s, on the oracle", suite->name, name);
        if (oracle->results->not_run->len < MOST_DIFFS)
            results_not_run(oracle->results, what, why);
        return g_strconcat("the oracle gave no answer: ", why, NULL);
    }
    if ((!first && !second) || answer_equal(first, second))
        return NULL;
    oracle->unstable++;
    return g_strdup("unstable: the oracle's two answers differ");
}

/* The same error from the target would prove nothing. */
static gboolean skip_refused(Oracle *oracle, const Suite *suite, const Answer *first) {
    if (!first || !first->must_succeed || !*first->sqlstate)
        return FALSE;
    g_autofree char *message = answer_error(first);
    g_autofree char *cause = cause_of_error(first->sqlstate, message ? message : "");
    g_autofree char *reason = g_strconcat("the oracle refuses it: ", message, NULL);
    g_autofree char *kind = g_strconcat("the oracle refuses it: ", cause, NULL);
    results_add(oracle->results, &(TestResult){.domain = suite->level,
                                               .topic = suite->name,
                                               .id = first->name,
                                               .status = TEST_SKIPPED,
                                               .reason = reason,
                                               .kind = kind});
    return TRUE;
}

/* The lent database has another name in each run. */
static void note_digest(Oracle *oracle, const Suite *suite, const Answer *answer) {
    g_autoptr(GString) text = g_string_new(answer->text);
    g_string_replace(text, oracle->real->access.database, "", 0);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    g_autofree char *key = g_strconcat(suite->name, "/", answer->name, NULL);
    json_object_set_new(oracle->digests, key, json_string(sum));
}

void judge_answer(Oracle *oracle, const Suite *suite, const Lists *lists, const Answer *first,
                  const Answer *got, const Answer *second) {
    const char *name = (first ? first : got ? got : second)->name;
    g_autofree char *reason = obstacle(oracle, suite, lists, name, first, second);
    if (reason) {
        judge_not_scored(oracle, suite, name, reason);
        return;
    }
    /* That does not excuse a hang or a crash. */
    if (got && !got->broken && skip_refused(oracle, suite, first))
        return;
    for (int i = 0; first && i < EXCLUSION_END; i++)
        oracle->exclusions[i] += (int)(first->used >> i & 1);
    if (oracle->digests && first)
        note_digest(oracle, suite, first);
    gboolean same = answer_equal(first, got);
    oracle->same_errors += same && first && *first->sqlstate;
    gboolean expected_to_fail = is_listed(lists->expected_fails, name);
    g_autofree char *kind = same ? NULL : difference_kind(first, got);
    g_autofree char *diff = same ? NULL : make_diff(oracle, kind, first, got);
    if (!same)
        reason = difference_describe(first, got);
    else if (expected_to_fail)
        reason = g_strdup("it passes: take it out of expected-fail.txt");
    results_add(oracle->results, &(TestResult){.domain = suite->level,
                                               .topic = suite->name,
                                               .id = name,
                                               .status = reason ? TEST_FAILED : TEST_PASSED,
                                               .optional = expected_to_fail && !same,
                                               .duration = got ? got->took : 0,
                                               .reason = reason,
                                               .diff = diff,
                                               .kind = kind,
                                               .rows_right = reason && answer_same_rows(first, got),
                                               .sql_state = !same && got && *got->sqlstate &&
                                                                    !(first && *first->sqlstate)
                                                                ? got->sqlstate
                                                                : NULL});
}
