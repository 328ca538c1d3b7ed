/* A matrix as one page: a table with a mark for each run, and each figure's range drawn in. */
#include "report/matrix_words.h"
#include "report/page.h"

static const char css[] =
    "main,footer{max-width:1320px}"
    "th.scenario{color:var(--ink);font-size:15px;padding-top:18px;background:var(--paper)}"
    "th.scenario span{font-weight:400;font-size:13px;margin-left:10px}"
    "thead th{white-space:nowrap}td.name{white-space:nowrap}"
    "tr.published td{color:var(--muted);font-style:italic}"
    ".mark{display:inline-block;width:20px;margin:2px 2px 0 0;text-align:center;border-radius:5px;"
    "font-size:13px;font-weight:700;text-decoration:none;background:var(--soft)}"
    ".range{display:block;margin:3px 0 0 auto;max-width:none;overflow:visible}";

enum { RANGE_WIDTH = 72 };

typedef struct {
    const char *outcome, *tone, *mark, *words;
} Look;

static const Look looks[] = {
    {"as_expected", "good", "✓", "as expected"},
    {"unexpected", "bad", "✗", "not as expected"},
    {"inconclusive", "warn", "?", "inconclusive"},
    {"missing", "muted", "·", "not run"},
};

static const Look *look_of(const json_t *object) {
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(looks) &&
           g_strcmp0(json_text_at(object, "outcome"), looks[i].outcome) != 0)
        i++;
    return &looks[i];
}

static void append_summary(GString *page, const json_t *matrix) {
    g_autofree char *headline = matrix_headline(matrix);
    gboolean regressed = json_array_size(json_at(matrix, "baseline.regressions")) > 0;
    page_printf(page,
                "<div class=\"banner %s\"><h2>%s</h2><p>Each run starts a real cluster, writes to "
                "it, breaks it as its scenario says, and then checks every acknowledged write. "
                "A run's mark leads to its own page.</p></div><div class=\"tiles\">",
                regressed ? "bad" : look_of(matrix)->tone, headline);
    for (size_t i = 0; i < G_N_ELEMENTS(looks); i++) {
        int count = (int)json_integer_value(json_at(json_at(matrix, "totals"), looks[i].outcome));
        g_autofree char *value = g_strdup_printf("%d", count);
        g_autofree char *label = g_strdup_printf("%s %s", looks[i].mark, looks[i].words);
        page_tile(page, count ? looks[i].tone : "muted", value, label);
    }
    g_string_append(page, "</div>\n");
}

static void append_marks(GString *page, const json_t *matrix, const json_t *cell) {
    g_autoptr(GPtrArray) runs = matrix_runs_of(matrix, cell);
    g_string_append(page, "<br>");
    for (guint i = 0; i < runs->len; i++) {
        const json_t *run = runs->pdata[i];
        g_autofree char *summary = matrix_run_summary(run);
        page_printf(page, "<a class=\"mark %s\" title=\"seed %u: %s\"", look_of(run)->tone,
                    (unsigned)json_integer_value(json_at(run, "seed")), summary);
        if (json_text_at(run, "page")) {
            g_autofree char *link = g_uri_escape_string(json_text_at(run, "page"), "/", TRUE);
            page_printf(page, " href=\"./%s\"", link);
        }
        page_printf(page, ">%s</a>", look_of(run)->mark);
    }
}

static double spread_value(const MatrixRow *row, int column, const char *key) {
    const json_t *measures = json_at(row->cell, "measures");
    return json_number_value(json_at(json_at(measures, matrix_columns[column].measure), key));
}

/* A line from the least to the most with a dot at the median, on the whole column's scale. */
static void append_range(GString *page, const MatrixRow *row, int column, double scale) {
    if (spread_value(row, column, "max") <= 0)
        return;
    double unit = RANGE_WIDTH / scale;
    page_printf(page,
                "<svg class=\"range\" width=\"%d\" height=\"8\" aria-hidden=\"true\">"
                "<path d=\"M0 4H%d\" stroke=\"var(--line)\" stroke-width=\"2\"/>"
                "<path d=\"M%.1f 4H%.1f\" stroke=\"var(--accent)\" stroke-width=\"3\"/>"
                "<circle cx=\"%.1f\" cy=\"4\" r=\"3.5\" fill=\"var(--accent)\"/></svg>",
                RANGE_WIDTH, RANGE_WIDTH, spread_value(row, column, "min") * unit,
                spread_value(row, column, "max") * unit,
                spread_value(row, column, "median") * unit);
}

static void append_row(GString *page, const json_t *matrix, const MatrixRow *row,
                       const double *scales) {
    page_printf(page, "<tr class=\"%s\">", row->cell ? "" : "published");
    for (int i = MATRIX_STACK; i < MATRIX_COLUMNS; i++) {
        const char *class = i >= MATRIX_FIRST_MEASURE ? "num" : i == MATRIX_STACK ? "name" : "";
        if (i == MATRIX_RESULT)
            class = look_of(row->cell)->tone;
        else if (i == MATRIX_VIOLATED && json_object_size(json_at(row->cell, "violations")))
            class = "bad";
        page_printf(page, "<td class=\"%s\">%s", class, row->texts[i]);
        if (i == MATRIX_RESULT && row->cell)
            append_marks(page, matrix, row->cell);
        if (i >= MATRIX_FIRST_MEASURE)
            append_range(page, row, i, scales[i]);
        g_string_append(page, "</td>");
    }
    g_string_append(page, "</tr>\n");
}

static void append_table(GString *page, const json_t *matrix) {
    g_autoptr(GPtrArray) rows = matrix_rows(matrix);
    double scales[MATRIX_COLUMNS] = {0};
    g_string_append(page, "<div class=\"scroll\"><table><thead><tr>");
    for (int i = MATRIX_STACK; i < MATRIX_COLUMNS; i++) {
        const MatrixColumn *column = &matrix_columns[i];
        page_printf(page, "<th class=\"%s\" title=\"%s\">%s</th>", column->measure ? "num" : "",
                    column->meaning ?: "", column->heading);
        for (guint j = 0; column->measure && j < rows->len; j++)
            scales[i] = MAX(scales[i], spread_value(rows->pdata[j], i, "max"));
    }
    g_string_append(page, "</tr></thead><tbody>\n");
    for (guint i = 0; i < rows->len; i++) {
        const MatrixRow *row = rows->pdata[i];
        if (row->opens_scenario)
            page_printf(page,
                        "<tr><th class=\"scenario\" colspan=\"%d\">%s <span class=\"muted\">%s"
                        "</span></th></tr>\n",
                        MATRIX_COLUMNS - 1, row->texts[MATRIX_SCENARIO],
                        json_text_at(row->cell, "description") ?: "");
        append_row(page, matrix, row, scales);
    }
    g_string_append(page, "</tbody></table></div>\n");
}

char *matrix_html(const json_t *matrix) {
    GString *page = page_new(json_text_at(matrix, "title"), css);
    append_summary(page, matrix);
    append_table(page, matrix);
    g_autoptr(json_t) sections = matrix_sections(matrix, TRUE);
    const char *heading = NULL;
    json_t *lines = NULL;
    json_object_foreach (sections, heading, lines) {
        page_printf(page, "<h2>%s</h2><ul>\n", heading);
        for (size_t i = 0; i < json_array_size(lines); i++)
            page_printf(page, "<li>%s</li>\n", json_string_value(json_array_get(lines, i)));
        g_string_append(page, "</ul>\n");
    }
    return page_finish(page);
}
