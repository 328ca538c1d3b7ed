#include "report/matrix_words.h"

#include "common/text.h"
#include "report/run/facts.h"

const MatrixColumn matrix_columns[MATRIX_COLUMNS] = {
    {"Scenario", NULL, NULL},
    {"Stack", NULL, NULL},
    {"Config", NULL, NULL},
    {"As expected", NULL,
     "the runs that came out as the scenario expects. Some scenarios expect a violation."},
    {"Violated", NULL,
     "the invariants that were broken, in how many of the runs that have a verdict. durability: no "
     "acknowledged write is lost. single_acker: two servers never acknowledge writes at once."},
    {"Lost acks", "lost_clean_acks",
     "acknowledged writes that are missing at the end. Figures are the median, then the range."},
    {"Two ackers s", "dual_ack_seconds", "for how long two servers both acknowledged writes."},
    {"Takeover s", "takeover_s", "from the first fault until a new primary acknowledged a write."},
    {"Outage s", "longest_gap_s", "the longest time in which no server acknowledged a write."},
    {"Fault s", "fault_seconds", "for how long a fault was in force."},
    {"Outage %", "gap_percent_of_fault",
     "the share of the fault's time without an acknowledgment."},
};

static int count(const json_t *object, const char *path) {
    return (int)json_integer_value(json_at(object, path));
}

static char *stack_name(const json_t *cell) {
    const char *site = facts_text(cell, "site");
    return !*site || g_str_equal(site, "local")
               ? g_strdup(facts_text(cell, "stack"))
               : g_strdup_printf("%s (%s)", facts_text(cell, "stack"), site);
}

/* A path is cut to its last two parts, to keep the table narrow. */
static char *config_name(const json_t *cell) {
    g_autoptr(GRegex) path = g_regex_new("=(?:/[^/ ]+)+(/[^/ ]+/[^/ ]+)", 0, 0, NULL);
    g_autofree char *variant =
        g_regex_replace(path, facts_text(cell, "variant"), -1, 0, "=...\\1", 0, NULL);
    return g_strstrip(g_strjoin(" ", facts_text(cell, "config"), variant, NULL));
}

char *matrix_cell_name(const json_t *cell) {
    g_autofree char *stack = stack_name(cell);
    g_autofree char *config = config_name(cell);
    return g_strdup_printf("%s%s%s%s%s", facts_text(cell, "scenario"), *stack ? " on " : "", stack,
                           *config ? ", " : "", config);
}

static void append_list(GString *out, const char *before, const json_t *list,
                        const char *separator) {
    g_autofree char *joined = facts_join(list, separator);
    if (*joined)
        g_string_append_printf(out, "%s%s", before, joined);
}

char *matrix_run_summary(const json_t *run) {
    GString *out = g_string_new(facts_text(run, "verdict"));
    append_list(out, " ", json_at(run, "violations"), ", ");
    if (count(run, "lost_clean_acks"))
        g_string_append_printf(out, " (%d lost)", count(run, "lost_clean_acks"));
    if (g_str_equal(facts_text(run, "outcome"), "unexpected"))
        append_list(out, "; not as expected: ", json_at(run, "mismatches"), "; ");
    append_list(out, ": ", json_at(run, "reasons"), "; ");
    return g_strdelimit(g_string_free(out, FALSE), "\n", ' ');
}

static char *result_text(const json_t *cell) {
    if (g_str_equal(facts_text(cell, "outcome"), "unsupported"))
        return g_strdup("cannot run");
    if (g_str_equal(facts_text(cell, "outcome"), "elsewhere"))
        return g_strdup("other shards");
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%d of %d", count(cell, "as_expected"),
                    count(cell, "runs") + count(cell, "missing"));
    for (const char *const *kind = STRV("unexpected", "inconclusive", "missing"); *kind; kind++)
        if (count(cell, *kind))
            g_string_append_printf(out, ", %d %s", count(cell, *kind), *kind);
    return g_string_free(out, FALSE);
}

static char *violations_text(const json_t *cell) {
    GString *out = g_string_new(NULL);
    const char *invariant = NULL;
    json_t *runs = NULL;
    json_object_foreach (json_at(cell, "violations"), invariant, runs)
        g_string_append_printf(out, "%s%s %d of %d", out->len ? ", " : "", invariant,
                               (int)json_integer_value(runs), count(cell, "judged"));
    if (out->len == 0)
        g_string_append(out, count(cell, "judged") ? "none" : "-");
    return g_string_free(out, FALSE);
}

static char *figure(const json_t *spread, const char *key) {
    double value = json_number_value(json_at(spread, key));
    return g_strdup_printf(value < 9.95 && value != (int)value ? "%.1f" : "%.0f", value);
}

static char *measure_text(const json_t *cell, const char *measure) {
    const json_t *spread = json_object_get(json_at(cell, "measures"), measure);
    if (!spread)
        return g_strdup("-");
    g_autofree char *median = figure(spread, "median");
    g_autofree char *least = figure(spread, "min");
    g_autofree char *most = figure(spread, "max");
    GString *out = g_string_new(median);
    if (!g_str_equal(least, most))
        g_string_append_printf(out, " (%s-%s)", least, most);
    if (count(spread, "n") < count(cell, "judged"))
        g_string_append_printf(out, " in %d of %d", count(spread, "n"), count(cell, "judged"));
    return g_string_free(out, FALSE);
}

static void row_free(gpointer data) {
    MatrixRow *row = data;
    for (int i = 0; i < MATRIX_COLUMNS; i++)
        g_free(row->texts[i]);
    g_free(row);
}

static MatrixRow *row_new(const json_t *source, gboolean published) {
    MatrixRow *row = g_new(MatrixRow, 1);
    *row = (MatrixRow){
        {g_strdup(facts_text(source, "scenario")), stack_name(source), config_name(source),
         published ? g_strdup(facts_text(source, "runs")) : result_text(source),
         published ? g_strdup(facts_text(source, "violated")) : violations_text(source)},
        .cell = published ? NULL : source};
    for (int i = MATRIX_FIRST_MEASURE; i < MATRIX_COLUMNS; i++) {
        const char *measure = matrix_columns[i].measure;
        row->texts[i] = published ? g_strdup(json_text_at(source, measure) ?: "-")
                                  : measure_text(source, measure);
    }
    return row;
}

static int by_scenario(gconstpointer a, gconstpointer b) {
    return strcmp((*(MatrixRow *const *)a)->texts[MATRIX_SCENARIO],
                  (*(MatrixRow *const *)b)->texts[MATRIX_SCENARIO]);
}

GPtrArray *matrix_rows(const json_t *matrix) {
    GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);
    size_t index = 0;
    json_t *source = NULL;
    json_array_foreach (json_at(matrix, "cells"), index, source)
        g_ptr_array_add(rows, row_new(source, FALSE));
    json_array_foreach (json_at(matrix, "published.rows"), index, source)
        g_ptr_array_add(rows, row_new(source, TRUE));
    g_ptr_array_sort(rows, by_scenario);
    for (guint i = 0; i < rows->len; i++)
        ((MatrixRow *)rows->pdata[i])->opens_scenario =
            i == 0 || by_scenario(&rows->pdata[i - 1], &rows->pdata[i]) != 0;
    return rows;
}

char *matrix_headline(const json_t *matrix) {
    static const char *const kinds[][2] = {{"totals.unexpected", "not as expected"},
                                           {"totals.inconclusive", "inconclusive"},
                                           {"totals.missing", "not run"}};
    GString *out = g_string_new(NULL);
    int regressions = (int)json_array_size(json_at(matrix, "baseline.regressions"));
    if (regressions)
        g_string_printf(out, "%d regression%s against the baseline. ", regressions,
                        regressions == 1 ? "" : "s");
    g_string_append_printf(out, "%d of %d runs as expected", count(matrix, "totals.as_expected"),
                           count(matrix, "totals.runs") + count(matrix, "totals.missing"));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (count(matrix, kinds[i][0]))
            g_string_append_printf(out, ", %d %s", count(matrix, kinds[i][0]), kinds[i][1]);
    g_string_append_c(out, '.');
    int unsupported = count(matrix, "totals.unsupported");
    if (unsupported)
        g_string_append_printf(out, " %d cell%s cannot run.", unsupported,
                               unsupported == 1 ? "" : "s");
    int compared = count(matrix, "baseline.compared");
    if (compared && !regressions)
        g_string_append_printf(out, " No regression in %d cell%s.", compared,
                               compared == 1 ? "" : "s");
    return g_string_free(out, FALSE);
}

/* Takes `line`, and leaves it out if the section has it already. */
static void add_line(json_t *sections, const char *heading, json_t *line) {
    g_autoptr(json_t) taken = line;
    if (!json_object_get(sections, heading))
        json_object_set_new(sections, heading, json_array());
    json_t *lines = json_object_get(sections, heading);
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (json_equal(json_array_get(lines, i), taken))
            return;
    json_array_append(lines, taken);
}

/* Lists the items that have `key`, under their cell's name. */
static void add_by_cell(json_t *sections, const char *heading, const json_t *items,
                        const char *key) {
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (items, index, item) {
        g_autofree char *name = matrix_cell_name(json_at(item, "cell") ?: item);
        if (json_at(item, key))
            add_line(sections, heading, json_sprintf("%s: %s", name, facts_text(item, key)));
    }
}

static void add_runs(json_t *sections, const char *heading, const json_t *matrix,
                     const char *outcome) {
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach (json_at(matrix, "runs"), index, run) {
        if (!g_str_equal(facts_text(run, "outcome"), outcome))
            continue;
        g_autofree char *name = matrix_cell_name(json_at(run, "cell"));
        g_autofree char *summary = matrix_run_summary(run);
        add_line(sections, heading,
                 json_sprintf("%s, seed %u: %s", name, (unsigned)count(run, "seed"), summary));
    }
}

static void add_background(json_t *sections, const json_t *matrix) {
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (json_at(matrix, "runs"), index, item) {
        g_autofree char *stack = stack_name(json_at(item, "cell"));
        g_autoptr(GString) versions = g_string_new(NULL);
        const char *program = NULL;
        json_t *version = NULL;
        json_object_foreach (json_at(item, "versions"), program, version)
            g_string_append_printf(versions, "%s %s %s", versions->len ? "," : "", program,
                                   json_string_value(version) ?: "");
        if (versions->len)
            add_line(sections, "Versions", json_sprintf("%s:%s", stack, versions->str));
    }
    for (int i = 0; i < MATRIX_COLUMNS; i++)
        if (matrix_columns[i].meaning)
            add_line(sections, "Reading the table",
                     json_sprintf("%s: %s", matrix_columns[i].heading, matrix_columns[i].meaning));
    json_array_foreach (json_at(matrix, "published.notes"), index, item)
        add_line(sections, "The published figures", json_incref(item));
}

json_t *matrix_sections(const json_t *matrix, gboolean background) {
    json_t *sections = json_object();
    add_by_cell(sections, "Regressions", json_at(matrix, "baseline.regressions"), "text");
    add_runs(sections, "Not as expected", matrix, "unexpected");
    add_runs(sections, "Inconclusive", matrix, "inconclusive");
    add_by_cell(sections, "Cannot run", json_at(matrix, "cells"), "unsupported");
    add_by_cell(sections, "Beside the baseline", json_at(matrix, "baseline.notes"), "text");
    if (background)
        add_background(sections, matrix);
    return sections;
}

GPtrArray *matrix_runs_of(const json_t *matrix, const json_t *cell) {
    GPtrArray *runs = g_ptr_array_new();
    size_t index = 0;
    json_t *position = NULL;
    json_array_foreach (json_at(cell, "run_indexes"), index, position)
        g_ptr_array_add(runs,
                        json_array_get(json_at(matrix, "runs"), json_integer_value(position)));
    return runs;
}
