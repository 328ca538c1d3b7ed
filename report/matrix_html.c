/* A matrix as one page: a table with a mark for each run, and each figure's range drawn in. */
#include "report/matrix_table.h"
#include "report/matrix_words.h"
#include "report/page.h"

static const char css[] =
    "main,footer{max-width:1320px}"
    "th.scenario{color:var(--ink);font-size:15px;padding-top:18px;background:var(--paper)}"
    "th.scenario span{font-weight:400;font-size:13px;margin-left:10px}"
    "thead th{white-space:nowrap}td.name{white-space:nowrap}td.config{min-width:7em}"
    "tr.published td{color:var(--muted);font-style:italic}"
    ".mark{display:inline-block;width:20px;margin:2px 2px 0 0;text-align:center;border-radius:5px;"
    "font-size:13px;font-weight:700;text-decoration:none;background:var(--soft)}"
    ".range{display:block;margin:3px 0 0 auto;max-width:none;overflow:visible}";

enum { RANGE_WIDTH = 72 };

typedef struct {
    const char *tone, *mark, *words;
} Look;

static const Look not_run = {"muted", "·", "not run"};

static const Look *look_of(MatrixOutcome outcome) {
    static const Look looks[] = {[MATRIX_INCONCLUSIVE] = {"warn", "?", "inconclusive"},
                                 [MATRIX_AS_EXPECTED] = {"good", "✓", "as expected"},
                                 [MATRIX_UNEXPECTED] = {"bad", "✗", "not as expected"},
                                 [MATRIX_REPEATED] = {"muted", "↻", "repeated"}};
    return outcome < G_N_ELEMENTS(looks) ? &looks[outcome] : &not_run;
}

static void append_tile(GString *page, const Look *look, gint64 count) {
    g_autofree char *value = g_strdup_printf("%" G_GINT64_FORMAT, count);
    g_autofree char *label = g_strdup_printf("%s %s", look->mark, look->words);
    page_tile(page, count ? look->tone : "muted", value, label);
}

static void append_summary(GString *page, const Matrix *matrix) {
    g_autofree char *headline = matrix_headline(matrix);
    page_printf(page,
                "<div class=\"banner %s\"><h2>%s</h2><p>Each run starts a real cluster, writes to "
                "it, breaks it as its scenario says, and then checks every acknowledged write. "
                "A run's mark leads to its own page.</p></div><div class=\"tiles\">",
                matrix->status == STATUS_FAILED ? "bad" : look_of(matrix->outcome)->tone, headline);
    append_tile(page, look_of(MATRIX_AS_EXPECTED), matrix->totals.as_expected);
    append_tile(page, look_of(MATRIX_UNEXPECTED), matrix->totals.unexpected);
    append_tile(page, look_of(MATRIX_INCONCLUSIVE), matrix->totals.inconclusive);
    append_tile(page, &not_run, matrix->totals.missing);
    g_string_append(page, "</div>\n");
}

static void append_marks(GString *page, const Cell *cell) {
    g_string_append(page, "<br>");
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        g_autofree char *summary = matrix_run_summary(run->verdict);
        g_autofree char *answers = matrix_run_answers(run->verdict);
        page_printf(page, "<a class=\"mark %s\" title=\"seed %u: %s. %s\"",
                    look_of(run->outcome)->tone, (unsigned)MAX(run->verdict->seed, 0), summary,
                    answers);
        if (run->page) {
            g_autofree char *link = g_uri_escape_string(run->page, "/", TRUE);
            page_printf(page, " href=\"./%s\"", link);
        }
        page_printf(page, ">%s</a>", look_of(run->outcome)->mark);
    }
}

static double column_scale(const MatrixTable *table, MeasureId id) {
    double scale = 0;
    ARRAY_EACH(const MatrixRow, row, table->rows) {
        if (row->cell)
            scale = MAX(scale, row->cell->tally.measures[id].max);
    }
    return scale;
}

/* A line from the least to the most with a dot at the median, on the whole column's scale. */
static void append_range(GString *page, const Spread *spread, double scale) {
    if (spread->max <= 0)
        return;
    double unit = RANGE_WIDTH / scale;
    page_printf(page,
                "<svg class=\"range\" width=\"%d\" height=\"8\" aria-hidden=\"true\">"
                "<path d=\"M0 4H%d\" stroke=\"var(--line)\" stroke-width=\"2\"/>"
                "<path d=\"M%.1f 4H%.1f\" stroke=\"var(--accent)\" stroke-width=\"3\"/>"
                "<circle cx=\"%.1f\" cy=\"4\" r=\"3.5\" fill=\"var(--accent)\"/></svg>",
                RANGE_WIDTH, RANGE_WIDTH, spread->min * unit, spread->max * unit,
                spread->median * unit);
}

static const char *class_of(const MatrixColumn *column, const Cell *cell) {
    if (column->kind == COLUMN_MEASURE || column->kind == COLUMN_STACK)
        return column->kind == COLUMN_MEASURE ? "num" : "name";
    if (column->kind == COLUMN_CONFIG)
        return "config";
    if (!cell)
        return "";
    const CellTally *tally = &cell->tally;
    if (column->kind == COLUMN_RESULT)
        return look_of(tally->outcome)->tone;
    if (column->kind == COLUMN_ENDED_BY)
        return tally->ended_by[ENDED_BY_NEVER]  ? "bad"
               : tally->ended_by[ENDED_BY_HEAL] ? "warn"
                                                : "";
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        if (tally->violations[id])
            return "bad";
    return "";
}

static void append_row(GString *page, const GArray *columns, const MatrixRow *row,
                       const double *scales) {
    const Cell *cell = row->cell;
    const char *const *text = row->texts;
    page_printf(page, "<tr class=\"%s\">", cell ? "" : "published");
    ARRAY_EACH(const MatrixColumn, column, columns) {
        page_printf(page, "<td class=\"%s\">%s", class_of(column, cell), *text++);
        if (cell && column->kind == COLUMN_RESULT)
            append_marks(page, cell);
        if (cell && column->kind == COLUMN_MEASURE)
            append_range(page, &cell->tally.measures[column->measure], scales[column->measure]);
        g_string_append(page, "</td>");
    }
    g_string_append(page, "</tr>\n");
}

static void append_table(GString *page, const MatrixTable *table) {
    double scales[MEASURE_COUNT];
    for (MeasureId id = 0; id < MEASURE_COUNT; id++)
        scales[id] = column_scale(table, id);
    g_string_append(page, "<div class=\"scroll\"><table><thead><tr>");
    ARRAY_EACH(const MatrixColumn, column, table->columns) {
        page_printf(page, "<th class=\"%s\" title=\"%s\">%s</th>",
                    column->kind == COLUMN_MEASURE ? "num" : "", column->meaning ?: "",
                    column->heading);
    }
    g_string_append(page, "</tr></thead><tbody>\n");
    ARRAY_EACH(const MatrixRow, row, table->rows) {
        if (row->opens_scenario)
            page_printf(page,
                        "<tr><th class=\"scenario\" colspan=\"%u\">%s <span class=\"muted\">%s"
                        "</span></th></tr>\n",
                        table->columns->len, row->scenario,
                        row->cell && row->cell->description ? row->cell->description : "");
        append_row(page, table->columns, row, scales);
    }
    g_string_append(page, "</tbody></table></div>\n");
}

char *matrix_html(const Matrix *matrix) {
    g_autoptr(Arena) arena = arena_new();
    GString *page = page_new(matrix->title, css);
    append_summary(page, matrix);
    MatrixTable table = matrix_table(matrix, arena);
    append_table(page, &table);
    const GArray *sections = matrix_sections(matrix, TRUE, arena);
    ARRAY_EACH(const MatrixSection, section, sections) {
        page_printf(page, "<h2>%s</h2><ul>\n", section->heading);
        for (guint i = 0; i < section->lines->len; i++)
            page_printf(page, "<li>%s</li>\n", (const char *)section->lines->pdata[i]);
        g_string_append(page, "</ul>\n");
    }
    return page_finish(page);
}
