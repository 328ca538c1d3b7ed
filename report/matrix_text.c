/* A matrix for a terminal, as JSON, and as Markdown. */
#include "report/matrix_table.h"
#include "report/matrix_words.h"
#include "report/plain.h"

/* `append` adds text that is not to be read as markup. */
static void append_sections(GString *out, const GArray *sections, const char *before_heading,
                            const char *after_heading, void (*append)(GString *, const char *)) {
    ARRAY_EACH(const MatrixSection, section, sections) {
        g_string_append_printf(out, "\n%s%s%s\n", before_heading, section->heading, after_heading);
        for (guint i = 0; i < section->lines->len; i++) {
            g_string_append(out, "- ");
            append(out, section->lines->pdata[i]);
            g_string_append_c(out, '\n');
        }
    }
}

char *matrix_text(const Matrix *matrix) {
    g_autoptr(Arena) arena = arena_new();
    MatrixTable table = matrix_table(matrix, arena);
    guint count = table.columns->len;
    g_autofree const char **headings = g_new(const char *, count);
    g_autofree glong *widths = g_new(glong, count);
    for (guint i = 0; i < count; i++) {
        headings[i] = g_array_index(table.columns, MatrixColumn, i).heading;
        widths[i] = (glong)strlen(headings[i]);
        ARRAY_EACH(const MatrixRow, row, table.rows) {
            widths[i] = MAX(widths[i], g_utf8_strlen(row->texts[i], -1));
        }
    }
    g_autofree char *headline = matrix_headline(matrix);
    GString *out = g_string_new(headline);
    g_string_append(out, "\n\n");
    plain_append_row(out, headings, widths, count);
    ARRAY_EACH(const MatrixRow, row, table.rows) {
        if (row->opens_scenario) {
            plain_append(out, row->scenario);
            g_string_append_c(out, '\n');
        }
        plain_append_row(out, row->texts, widths, count);
    }
    append_sections(out, matrix_sections(matrix, FALSE, arena), "", ":", plain_append);
    return g_string_free(out, FALSE);
}

char *matrix_json(const Matrix *matrix) {
    g_autoptr(json_t) document = matrix_to_json(matrix);
    return json_pretty(document);
}

static void append_markdown_head(GString *out, const GArray *columns, const MatrixRow *row) {
    g_string_append(out, "\n## ");
    plain_append_markdown(out, row->scenario);
    if (row->cell && row->cell->description) {
        g_string_append(out, "\n\n");
        plain_append_markdown(out, row->cell->description);
    }
    g_string_append(out, "\n\n|");
    ARRAY_EACH(const MatrixColumn, column, columns) {
        g_string_append_printf(out, " %s |", column->heading);
    }
    g_string_append(out, "\n|");
    ARRAY_EACH(const MatrixColumn, column, columns) {
        g_string_append(out, column->kind == COLUMN_MEASURE ? "--:|" : "---|");
    }
    g_string_append_c(out, '\n');
}

char *matrix_markdown(const Matrix *matrix) {
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *headline = matrix_headline(matrix);
    GString *out = g_string_new("# ");
    plain_append_markdown(out, matrix->title);
    g_string_append_printf(out, "\n\n**%s**\n", headline);
    MatrixTable table = matrix_table(matrix, arena);
    ARRAY_EACH(const MatrixRow, row, table.rows) {
        if (row->opens_scenario)
            append_markdown_head(out, table.columns, row);
        for (guint i = 0; i < table.columns->len; i++) {
            g_string_append(out, "| ");
            plain_append_markdown(out, row->texts[i]);
            g_string_append_c(out, ' ');
        }
        g_string_append(out, "|\n");
    }
    append_sections(out, matrix_sections(matrix, TRUE, arena), "## ", "\n", plain_append_markdown);
    g_string_append(out, "\nWritten by pglab " PGLAB_VERSION ".\n");
    return g_string_free(out, FALSE);
}
