#include "report/matrix_table.h"

#include <math.h>

#include "checker/verdict.h"

#define OF_MEASURE(id) .kind = COLUMN_MEASURE, .measure = MEASURE_##id

static const MatrixColumn all_columns[] = {
    {"Stack", .kind = COLUMN_STACK},
    {"Config", .kind = COLUMN_CONFIG},
    {"As expected", .kind = COLUMN_RESULT,
     .meaning =
         "the runs that came out as the scenario expects. Some scenarios expect a violation."},
    {"Lost s", OF_MEASURE(LOSS_WINDOW),
     .meaning = "the span of the acknowledged writes that were erased. Figures are the median, "
                "then the range."},
    {"Lost writes", OF_MEASURE(LOST_ACKS),
     .meaning = "acknowledged writes that are missing at the end."},
    {"Two primaries s", OF_MEASURE(TWO_PRIMARIES),
     .meaning = "for how long two servers both answered as primaries."},
    {"Down s", OF_MEASURE(DOWNTIME),
     .meaning = "the longest time in which clients got no acknowledgment that survived. ≥ marks a "
                "lower bound: they were down for as long as the fault, or the run, lasted."},
    {"Ended by", .kind = COLUMN_ENDED_BY,
     .meaning = "what ended that time: a failover; the same primary, by itself; only the heal of "
                "the fault; or it never ended. With none, clients were never down for over 1 s."},
    {"Takeover s", OF_MEASURE(TAKEOVER),
     .meaning = "from the first fault until a new primary acknowledged a write."},
    {"Two ackers s", OF_MEASURE(DUAL_ACK), .stand_in = TRUE,
     .meaning = "for how long two servers both acknowledged writes."},
    {"Outage s", OF_MEASURE(LONGEST_GAP), .stand_in = TRUE,
     .meaning = "the longest time in which no server acknowledged a write, even one that was "
                "then erased."},
    {"Fault s", OF_MEASURE(FAULT), .stand_in = TRUE,
     .meaning = "for how long a fault was in force."},
    {"Outage %", OF_MEASURE(GAP_PERCENT), .stand_in = TRUE,
     .meaning = "the share of the fault's time without an acknowledgment."},
    {"Violated", .kind = COLUMN_VIOLATED,
     .meaning = "the invariants that were broken, in how many of the runs that have a verdict. "
                "durability: no acknowledged write is lost. single_acker: two servers never "
                "acknowledge writes at once."},
};

const char *matrix_stack_name(const CellName *name, Arena *arena) {
    return !*name->site || g_str_equal(name->site, "local")
               ? name->stack
               : arena_printf(arena, "%s (%s)", name->stack, name->site);
}

/* A path is cut to its last two parts, to keep the table narrow. */
const char *matrix_config_name(const CellName *name, Arena *arena) {
    g_autoptr(GRegex) path = g_regex_new("=(?:/[^/ ]+)+(/[^/ ]+/[^/ ]+)", 0, 0, NULL);
    g_autofree char *variant = g_regex_replace(path, name->variant, -1, 0, "=...\\1", 0, NULL);
    return arena_take(arena, g_strstrip(g_strjoin(" ", name->config, variant, NULL)), g_free);
}

static void say_result(GString *out, const CellTally *tally) {
    const RunCounts *counts = &tally->counts;
    if (tally->outcome == MATRIX_UNSUPPORTED || tally->outcome == MATRIX_ELSEWHERE) {
        g_string_append(out, tally->outcome == MATRIX_UNSUPPORTED ? "cannot run" : "other shards");
        return;
    }
    g_string_printf(out, "%d of %d", (int)counts->as_expected,
                    (int)(counts->runs + counts->missing));
    if (counts->unexpected)
        g_string_append_printf(out, ", %d unexpected", (int)counts->unexpected);
    if (counts->inconclusive)
        g_string_append_printf(out, ", %d inconclusive", (int)counts->inconclusive);
    if (counts->missing)
        g_string_append_printf(out, ", %d missing", (int)counts->missing);
}

static void say_violations(GString *out, const CellTally *tally) {
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        if (tally->violations[id])
            g_string_append_printf(out, "%s%s %d of %d", out->len ? ", " : "", invariant_names[id],
                                   (int)tally->violations[id], (int)tally->judged);
    if (tally->counts.violated_during_stall)
        g_string_append_printf(out, "%s%d during a stall", out->len ? "; " : "",
                               (int)tally->counts.violated_during_stall);
    if (!out->len && tally->judged)
        g_string_append(out, "none");
}

static void say_endings(GString *out, const CellTally *tally) {
    for (EndedBy ending = 0; ended_by_names[ending]; ending++) {
        gint64 runs = tally->ended_by[ending];
        if (runs)
            g_string_append_printf(out, "%s%s", out->len ? ", " : "", ended_by_names[ending]);
        if (runs && runs < tally->judged)
            g_string_append_printf(out, " %d of %d", (int)runs, (int)tally->judged);
    }
}

/* To a tenth below 10, and else whole. A lower bound is not rounded up. */
static char *figure(double value, MeasureId id) {
    double steps = fabs(value) < 10 ? 10 : 1;
    double shown =
        id == MEASURE_DOWNTIME_BOUND ? floor(value * steps + 1e-6) : round(value * steps);
    return g_strdup_printf("%.12g", shown / steps + 0.0);
}

static void say_spread(GString *out, const CellTally *tally, MeasureId id) {
    const Spread *spread = &tally->measures[id];
    if (!spread->n)
        return;
    g_autofree char *median = figure(spread->median, id);
    g_autofree char *least = figure(spread->min, id);
    g_autofree char *most = figure(spread->max, id);
    const char *sign = id == MEASURE_DOWNTIME_BOUND ? "≥" : "";
    g_string_append_printf(out, "%s%s%s", out->len ? ", " : "", sign, median);
    if (!g_str_equal(least, most))
        g_string_append_printf(out, " (%s%s-%s)", sign, least, most);
    if (spread->n < tally->judged)
        g_string_append_printf(out, " in %d of %d", (int)spread->n, (int)tally->judged);
}

static const char *tally_text(const CellTally *tally, const MatrixColumn *column, Arena *arena) {
    g_autoptr(GString) out = g_string_new(NULL);
    gboolean is_measure = column->kind == COLUMN_MEASURE;
    if (column->kind == COLUMN_RESULT)
        say_result(out, tally);
    if (column->kind == COLUMN_VIOLATED)
        say_violations(out, tally);
    if (column->kind == COLUMN_ENDED_BY)
        say_endings(out, tally);
    if (is_measure)
        say_spread(out, tally, column->measure);
    if (is_measure && column->measure == MEASURE_DOWNTIME)
        say_spread(out, tally, MEASURE_DOWNTIME_BOUND);
    if (out->len)
        return arena_text(arena, out->str);
    gboolean is_answer = !is_measure || measure_is_answer(column->measure);
    return tally->judged && !(is_answer ? tally->answered : tally->measured) ? "unknown" : "-";
}

static const char *published_text(const json_t *row, const MatrixColumn *column) {
    const char *key = column->kind == COLUMN_MEASURE    ? measure_names[column->measure]
                      : column->kind == COLUMN_RESULT   ? "runs"
                      : column->kind == COLUMN_VIOLATED ? "violated"
                                                        : "ended_by";
    return json_text_at(row, key) ?: "-";
}

/* Of a cell, or else of published figures. */
static void add_row(MatrixTable *table, const CellName *name, const Cell *cell,
                    const json_t *published, Arena *arena) {
    const char **texts = arena_take(arena, g_new(const char *, table->columns->len), g_free);
    ARRAY_ADD(MatrixRow, table->rows, .scenario = name->scenario, .texts = texts, .cell = cell);
    ARRAY_EACH(const MatrixColumn, column, table->columns) {
        *texts++ = column->kind == COLUMN_STACK    ? matrix_stack_name(name, arena)
                   : column->kind == COLUMN_CONFIG ? matrix_config_name(name, arena)
                   : cell                          ? tally_text(&cell->tally, column, arena)
                                                   : published_text(published, column);
    }
}

static gboolean lacks_answers(const Matrix *matrix) {
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        if (cell->tally.answered < cell->tally.measured)
            return TRUE;
    }
    return matrix->published != NULL;
}

static int by_scenario(gconstpointer a, gconstpointer b) {
    return strcmp(((const MatrixRow *)a)->scenario, ((const MatrixRow *)b)->scenario);
}

MatrixTable matrix_table(const Matrix *matrix, Arena *arena) {
    MatrixTable table = {.columns = arena_array(arena, sizeof(MatrixColumn)),
                         .rows = arena_array(arena, sizeof(MatrixRow))};
    gboolean with_stand_ins = lacks_answers(matrix);
    for (size_t i = 0; i < G_N_ELEMENTS(all_columns); i++)
        if (with_stand_ins || !all_columns[i].stand_in)
            g_array_append_val(table.columns, all_columns[i]);
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        add_row(&table, &cell->name, cell, NULL, arena);
    }
    size_t index = 0;
    json_t *published = NULL;
    json_array_foreach (json_at(matrix->published, "rows"), index, published) {
        CellName name = {.scenario = json_text_at(published, "scenario"),
                         .stack = json_text_at(published, "stack"),
                         .site = "",
                         .config = json_text_at(published, "config"),
                         .variant = ""};
        add_row(&table, &name, NULL, published, arena);
    }
    g_array_sort(table.rows, by_scenario);
    const MatrixRow *before = NULL;
    ARRAY_EACH(MatrixRow, row, table.rows) {
        row->opens_scenario = !before || by_scenario(before, row) != 0;
        before = row;
    }
    return table;
}
