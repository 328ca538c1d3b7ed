#include "suite/diff.h"

#include "common/file.h"
#include "common/process.h"
#include "common/text.h"
#include "common/tempdir.h"

enum { MOST_BYTES = 24 << 10, QUOTED_BYTES = 160 };

char *diff_hunks(const char *output) {
    const char *start = strstr(output, "\n@@");
    GString *hunks = g_string_new(start ? start + 1 : "");
    if (hunks->len > MOST_BYTES) {
        size_t more = hunks->len - MOST_BYTES;
        g_string_append_printf(g_string_truncate(hunks, MOST_BYTES), "\n@@ %zu more bytes @@\n",
                               more);
    }
    return g_string_free(hunks, FALSE);
}

char *diff_files(const char *expected, const char *actual, GError **error) {
    g_auto(ProcessResult) result = {0};
    ProcessSpec spec = {.argv = STRV("diff", "-a", "-U3", "--", expected, actual),
                        .env = STRV("LC_ALL=C")};
    if (!process_run(&spec, SECONDS(120), &result, error) ||
        (result.status > 1 && !process_check("diff", &result, error)))
        return NULL;
    return diff_hunks(result.out);
}

char *diff_texts(const char *expected, const char *actual, GError **error) {
    if (g_str_equal(expected, actual))
        return g_strdup("");
    g_autoptr(TempDir) dir = tempdir_new(error);
    if (!dir)
        return NULL;
    g_autofree char *left = g_build_filename(dir->path, "expected", NULL);
    g_autofree char *right = g_build_filename(dir->path, "actual", NULL);
    return file_write(left, expected, -1, error) && file_write(right, actual, -1, error)
               ? diff_files(left, right, error)
               : NULL;
}

/* The first line with this mark that says something, unlike a table's rule or a blank. */
static char *first_line(const char *diff, char mark) {
    g_auto(GStrv) lines = g_strsplit(diff, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line == mark && (*line)[strspn(*line, "-+ ")] && !strstr(*line, " QUERY PLAN"))
            return g_strndup(g_strstrip(*line + 1), QUOTED_BYTES);
    return NULL;
}

char *diff_summary(const char *diff) {
    g_autofree char *removed = first_line(diff, '-');
    g_autofree char *added = first_line(diff, '+');
    if (removed && added)
        return g_strdup_printf("expected \"%s\", got \"%s\"", removed, added);
    if (removed || added)
        return g_strdup_printf("%s \"%s\"", added ? "unexpected" : "missing",
                               added ? added : removed);
    return g_strdup("the output differs");
}
