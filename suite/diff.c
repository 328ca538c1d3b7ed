#include "suite/diff.h"

#include "common/file.h"
#include "common/process.h"
#include "common/tempdir.h"
#include "common/text.h"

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

/* The lines with this mark that say something, unlike a table's rule, and without their padding. */
static GPtrArray *marked_lines(const char *diff, char mark) {
    g_autoptr(GRegex) padding = g_regex_new("(?<=\\| ) +| +(?= \\|)", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(diff, "\n", -1);
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    for (char **line = lines; *line; line++)
        if (**line == mark && (*line)[strspn(*line, "-+ ")])
            g_ptr_array_add(
                found, g_regex_replace_literal(padding, g_strstrip(*line + 1), -1, 0, "", 0, NULL));
    return found;
}

/* One wider value changes every line of a table, so lines that both sides have are passed over. */
static char *first_only_in(const GPtrArray *lines, GPtrArray *others) {
    for (guint i = 0; i < lines->len; i++)
        if (!g_ptr_array_find_with_equal_func(others, lines->pdata[i], g_str_equal, NULL))
            return g_strndup(lines->pdata[i], QUOTED_BYTES);
    return NULL;
}

char *diff_new_error(const char *diff) {
    g_autoptr(GPtrArray) before = marked_lines(diff, '-');
    g_autoptr(GPtrArray) after = marked_lines(diff, '+');
    g_autoptr(GRegex) refusal = g_regex_new("^(?:[\\w ]+: )?ERROR:  ", G_REGEX_RAW, 0, NULL);
    for (guint i = 0; i < after->len; i++) {
        guint moved = 0;
        if (!g_regex_match(refusal, after->pdata[i], 0, NULL))
            continue;
        if (!g_ptr_array_find_with_equal_func(before, after->pdata[i], g_str_equal, &moved))
            return g_strdup(after->pdata[i]);
        g_ptr_array_remove_index_fast(before, moved);
    }
    return NULL;
}

char *diff_summary(const char *diff) {
    g_autoptr(GPtrArray) before = marked_lines(diff, '-');
    g_autoptr(GPtrArray) after = marked_lines(diff, '+');
    g_autofree char *removed = first_only_in(before, after);
    g_autofree char *added = first_only_in(after, before);
    if (removed && added)
        return g_strdup_printf("expected \"%s\", got \"%s\"", removed, added);
    if (removed || added)
        return g_strdup_printf("%s \"%s\"", added ? "unexpected" : "missing",
                               added ? added : removed);
    return g_strdup("the output differs in its order or layout");
}
