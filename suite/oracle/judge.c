#include "suite/oracle/judge.h"

#include "common/file.h"
#include "common/text.h"
#include "suite/diff.h"
#include "suite/oracle/sql.h"

enum { LIST_MAX_BYTES = 8 << 20, MOST_DIFFS = 200, QUOTED_WIDTH = 120, QUESTION_BYTES = 4000 };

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

/* The line that holds byte `at`, from a little before that byte. */
static char *quote_line(const char *text, size_t at) {
    size_t start = at;
    while (start && text[start - 1] != '\n' && at - start < QUOTED_WIDTH / 2)
        start--;
    if (!text[start])
        return g_strdup("nothing more");
    g_autofree char *line = g_strndup(text + start, strcspn(text + start, "\n"));
    g_autofree char *brief = sql_brief(line, QUOTED_WIDTH);
    return g_strconcat(start && text[start - 1] != '\n' ? "..." : "", brief, NULL);
}

static char *why_broken(const Answer *answer) {
    const char *why = g_strrstr(answer->text, "broken: ");
    return sql_brief(why ? why + strlen("broken: ") : answer->text, 2 * QUOTED_WIDTH);
}

static char *describe(const Answer *wanted, const Answer *got) {
    if (!wanted || !got)
        return g_strdup(got ? "the oracle has no such answer" : "the target never got this far");
    if (got->broken)
        return why_broken(got);
    const char *message = strstr(got->text, "\n  message ");
    if (*got->sqlstate && !*wanted->sqlstate && message) {
        g_autofree char *line = quote_line(message + strlen("\n  message "), 0);
        return g_strdup_printf("the target fails with %s %s", got->sqlstate, line);
    }
    size_t at = 0;
    while (wanted->text[at] && wanted->text[at] == got->text[at])
        at++;
    g_autofree char *ours = quote_line(wanted->text, at);
    g_autofree char *theirs = quote_line(got->text, at);
    return g_strdup_printf("oracle: %s; target: %s", ours, theirs);
}

/* The question comes first, as lines that both sides have. */
static char *make_diff(Oracle *oracle, const Answer *wanted, const Answer *got) {
    const char *question = (wanted ? wanted : got)->question;
    g_autofree char *hunks = oracle->diffs++ < MOST_DIFFS ? diff_texts(wanted ? wanted->text : "",
                                                                       got ? got->text : "", NULL)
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
    const Answer *broken = first && first->broken     ? first
                           : second && second->broken ? second
                                                      : NULL;
    if (broken) {
        g_autofree char *why = why_broken(broken);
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

void judge_answer(Oracle *oracle, const Suite *suite, const Lists *lists, const Answer *first,
                  const Answer *got, const Answer *second) {
    const char *name = (first ? first : got ? got : second)->name;
    g_autofree char *reason = obstacle(oracle, suite, lists, name, first, second);
    if (reason) {
        judge_not_scored(oracle, suite, name, reason);
        return;
    }
    for (int i = 0; first && i < EXCLUSION_END; i++)
        oracle->exclusions[i] += (int)(first->used >> i & 1);
    gboolean same = answer_equal(first, got);
    gboolean expected_to_fail = is_listed(lists->expected_fails, name);
    g_autofree char *diff = same ? NULL : make_diff(oracle, first, got);
    if (!same)
        reason = describe(first, got);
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
                                               .sql_state = !same && got && *got->sqlstate &&
                                                                    !(first && *first->sqlstate)
                                                                ? got->sqlstate
                                                                : NULL});
}
