/* A matrix for a terminal, and as Markdown. */
#include "common/text.h"
#include "report/matrix_words.h"

static char *one_line(const char *text) {
    return g_strdelimit(text_printable(text), "\n\t", ' ');
}

static void append_aligned(GString *out, char *const *texts, const glong *widths) {
    for (int i = MATRIX_STACK; i < MATRIX_COLUMNS; i++) {
        g_autofree char *text = one_line(texts[i]);
        int padding = i + 1 < MATRIX_COLUMNS ? (int)(widths[i] - g_utf8_strlen(text, -1)) : 0;
        g_string_append_printf(out, "  %s%*s", text, MAX(padding, 0), "");
    }
    g_string_append_c(out, '\n');
}

/* `append` adds text that is not to be read as markup. */
static void append_sections(GString *out, json_t *sections, const char *before_heading,
                            const char *after_heading, void (*append)(GString *, const char *)) {
    const char *heading = NULL;
    json_t *lines = NULL;
    json_object_foreach (sections, heading, lines) {
        g_string_append_printf(out, "\n%s%s%s\n", before_heading, heading, after_heading);
        g_auto(GStrv) texts = json_to_strv(lines);
        for (char **text = texts; *text; text++) {
            g_string_append(out, "- ");
            append(out, *text);
            g_string_append_c(out, '\n');
        }
    }
}

static void append_plain(GString *out, const char *text) {
    g_autofree char *line = one_line(text);
    g_string_append(out, line);
}

char *matrix_text(const json_t *matrix) {
    g_autoptr(GPtrArray) rows = matrix_rows(matrix);
    char *headings[MATRIX_COLUMNS];
    glong widths[MATRIX_COLUMNS];
    for (int i = 0; i < MATRIX_COLUMNS; i++) {
        headings[i] = (char *)matrix_columns[i].heading;
        widths[i] = (glong)strlen(headings[i]);
        for (guint j = 0; j < rows->len; j++)
            widths[i] = MAX(widths[i], g_utf8_strlen(((MatrixRow *)rows->pdata[j])->texts[i], -1));
    }
    g_autofree char *headline = matrix_headline(matrix);
    GString *out = g_string_new(headline);
    g_string_append(out, "\n\n");
    append_aligned(out, headings, widths);
    for (guint i = 0; i < rows->len; i++) {
        const MatrixRow *row = rows->pdata[i];
        if (row->opens_scenario) {
            append_plain(out, row->texts[MATRIX_SCENARIO]);
            g_string_append_c(out, '\n');
        }
        append_aligned(out, row->texts, widths);
    }
    g_autoptr(json_t) sections = matrix_sections(matrix, FALSE);
    append_sections(out, sections, "", ":", append_plain);
    return g_string_free(out, FALSE);
}

static void append_markdown(GString *out, const char *text) {
    g_autofree char *line = one_line(text);
    for (const char *at = line; *at; at++) {
        gboolean in_word = at > line && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr("\\`*[]<>|&~#$", *at) || (*at == '_' && !in_word))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

static void append_markdown_head(GString *out, const MatrixRow *row) {
    g_string_append(out, "\n## ");
    append_markdown(out, row->texts[MATRIX_SCENARIO]);
    if (json_text_at(row->cell, "description")) {
        g_string_append(out, "\n\n");
        append_markdown(out, json_text_at(row->cell, "description"));
    }
    g_string_append(out, "\n\n|");
    for (int i = MATRIX_STACK; i < MATRIX_COLUMNS; i++)
        g_string_append_printf(out, " %s |", matrix_columns[i].heading);
    g_string_append(out, "\n|");
    for (int i = MATRIX_STACK; i < MATRIX_COLUMNS; i++)
        g_string_append(out, i < MATRIX_FIRST_MEASURE ? "---|" : "--:|");
    g_string_append_c(out, '\n');
}

char *matrix_markdown(const json_t *matrix) {
    g_autofree char *headline = matrix_headline(matrix);
    GString *out = g_string_new("# ");
    append_markdown(out, json_text_at(matrix, "title"));
    g_string_append_printf(out, "\n\n**%s**\n", headline);
    g_autoptr(GPtrArray) rows = matrix_rows(matrix);
    for (guint i = 0; i < rows->len; i++) {
        const MatrixRow *row = rows->pdata[i];
        if (row->opens_scenario)
            append_markdown_head(out, row);
        for (int column = MATRIX_STACK; column < MATRIX_COLUMNS; column++) {
            g_string_append(out, "| ");
            append_markdown(out, row->texts[column]);
            g_string_append_c(out, ' ');
        }
        g_string_append(out, "|\n");
    }
    g_autoptr(json_t) sections = matrix_sections(matrix, TRUE);
    append_sections(out, sections, "## ", "\n", append_markdown);
    g_string_append(out, "\nWritten by pglab " PGLAB_VERSION ".\n");
    return g_string_free(out, FALSE);
}
