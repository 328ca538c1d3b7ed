#include "oracle/difference.h"

#include "common/sql.h"
#include "common/text.h"
#include "suite/causes.h"

enum { QUOTED_WIDTH = 120, SQLSTATE_CLASS = 2 };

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

char *difference_why_broken(const Answer *answer) {
    const char *why = g_strrstr(answer->text, "broken: ");
    return sql_brief(why ? why + strlen("broken: ") : answer->text, 2 * QUOTED_WIDTH);
}

static size_t first_difference(const char *a, const char *b) {
    size_t at = 0;
    while (a[at] && a[at] == b[at])
        at++;
    return at;
}

static gboolean rows_differ(const Answer *wanted, const Answer *got) {
    return wanted->transcribed && got->transcribed && !*wanted->sqlstate && !*got->sqlstate &&
           !answer_same_rows(wanted, got);
}

/* From the first row on, or all of it if it has none. */
static const char *from_rows(const Answer *answer) {
    const char *rows = strstr(answer->text, "\nrow");
    rows = rows ? rows : strstr(answer->text, "\nCommandComplete");
    return rows ? rows + 1 : answer->text;
}

/* What a test that judges itself says of its failure; NULL for other answers. */
static char *own_verdict(const Answer *wanted, const Answer *got) {
    const char *text = got->text;
    for (const char *const *word = STRV("failure: ", "error: ", "not ok: "); *word; word++)
        text += g_str_has_prefix(text, *word) && text[strlen(*word)] != '\n' ? strlen(*word) : 0;
    g_autofree char *line = g_strndup(text, strcspn(text, "\n"));
    return g_str_equal(wanted->text, ANSWER_PASSED) && !got->transcribed
               ? sql_brief(line, 2 * QUOTED_WIDTH)
               : NULL;
}

char *difference_describe(const Answer *wanted, const Answer *got) {
    if (!got || (!wanted && !*got->sqlstate && !got->broken))
        return g_strdup(got ? "the oracle has no such answer" : "the target never got this far");
    if (got->broken)
        return difference_why_broken(got);
    char *verdict = wanted ? own_verdict(wanted, got) : NULL;
    if (verdict)
        return verdict;
    g_autofree char *message = wanted && *wanted->sqlstate ? NULL : answer_error(got);
    if (message || !wanted) {
        g_autofree char *line = sql_brief(message ? message : "", QUOTED_WIDTH);
        return g_strdup_printf("the target fails with %s %s", got->sqlstate, line);
    }
    /* Wrong rows matter more than the description of columns that comes before them. */
    gboolean by_rows = rows_differ(wanted, got);
    const char *a = by_rows ? from_rows(wanted) : wanted->text;
    const char *b = by_rows ? from_rows(got) : got->text;
    size_t at = first_difference(a, b);
    g_autofree char *ours = quote_line(a, at);
    g_autofree char *theirs = quote_line(b, at);
    return g_strdup_printf("oracle: %s; target: %s", ours, theirs);
}

/* `start` is a column's line, up to where it differs. */
static const char *column_field(const char *start) {
    const char *field = "name", *latest = start;
    for (const char *const *label =
             STRV(" table ", " number ", " type ", " size ", " modifier ", " format ");
         *label; label++) {
        const char *found = g_strrstr(start, *label);
        if (found && found > latest) {
            latest = found;
            field = *label;
        }
    }
    return field;
}

/* A message's name is one word; other lines say how the connection ended. */
static char *line_title(const char *line) {
    return g_strndup(
        line,
        strcspn(line, g_ascii_isupper(*line) || g_str_has_prefix(line, "row") ? " \n" : "\n"));
}

static char *kind_of_line(const char *text, const char *other) {
    size_t at = first_difference(text, other);
    const char *newline = memrchr(text, '\n', at);
    const char *line = newline ? newline + 1 : text;
    g_autofree char *start = g_strndup(line, text + at - line);
    if (g_str_has_prefix(start, "  column ")) {
        g_autofree char *field = g_strstrip(g_strdup(column_field(start)));
        return g_strdup_printf("a column's %s differs", field);
    }
    const char *word = line + strspn(line, " ");
    int length = (int)strcspn(word, " \n");
    if (!length)
        return g_strdup("more messages than are due");
    if (word > line)
        return g_strdup_printf("the field \"%.*s\" differs or is missing", length, word);
    g_autofree char *due = line_title(line);
    g_autofree char *sent = line_title(other + (line - text));
    if (*sent == ' ')
        return g_strdup("more fields or columns than are due");
    return !*sent || g_str_equal(due, sent) ? g_strdup_printf("%s differs or is missing", due)
                                            : g_strdup_printf("%s instead of \"%s\"", sent, due);
}

char *difference_kind(const Answer *wanted, const Answer *got) {
    if (!got || (!wanted && !*got->sqlstate && !got->broken))
        return difference_describe(wanted, got);
    g_autofree char *error = got->broken ? difference_why_broken(got) : answer_error(got);
    /* An error of another class than is due has its own reason, such as a missing feature. */
    if (got->broken || !wanted ||
        (error && strncmp(wanted->sqlstate, got->sqlstate, SQLSTATE_CLASS) != 0))
        return cause_of_error(got->sqlstate, error ?: "");
    g_autofree char *verdict = own_verdict(wanted, got);
    if (verdict)
        return cause_of_error(NULL, verdict);
    if (!wanted->transcribed || !got->transcribed)
        return g_strdup("other output");
    if (!g_str_equal(wanted->sqlstate, got->sqlstate))
        return *got->sqlstate ? g_strdup_printf("SQLSTATE %s where %s is due", got->sqlstate,
                                                *wanted->sqlstate ? wanted->sqlstate : "none")
                              : g_strdup("no error where one is due");
    return rows_differ(wanted, got) ? g_strdup("other rows")
                                    : kind_of_line(wanted->text, got->text);
}
