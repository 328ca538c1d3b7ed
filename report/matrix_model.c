#include "report/matrix_model.h"

#include <math.h>

const char *const measure_names[MEASURE_COUNT] = {
    [MEASURE_LOSS_WINDOW] = "loss_window_s",
    [MEASURE_LOST_ACKS] = "lost_clean_acks",
    [MEASURE_TWO_PRIMARIES] = "two_primaries_s",
    [MEASURE_DOWNTIME] = "downtime_s",
    [MEASURE_DOWNTIME_BOUND] = "downtime_at_least_s",
    [MEASURE_DUAL_ACK] = "dual_ack_seconds",
    [MEASURE_TAKEOVER] = "takeover_s",
    [MEASURE_OLD_PRIMARY_ACK] = "old_primary_last_ack_s",
    [MEASURE_OLD_PRIMARY_SERVING] = "old_primary_serving_seconds",
    [MEASURE_ERASED_READS] = "reads_of_erased_writes",
    [MEASURE_FAULT] = "fault_seconds",
    [MEASURE_LONGEST_GAP] = "longest_gap_s",
    [MEASURE_GAP_PERCENT] = "gap_percent_of_fault",
};

double measure_of(const Verdict *verdict, MeasureId id) {
    const GapSummary *gaps = &verdict->availability.any;
    gboolean bound = outage_is_lower_bound(&verdict->downtime);
    const double values[MEASURE_COUNT] = {
        [MEASURE_LOSS_WINDOW] = verdict->loss_window_s,
        [MEASURE_LOST_ACKS] = (double)verdict->lost_clean_acks,
        [MEASURE_TWO_PRIMARIES] = verdict->two_primaries_s,
        [MEASURE_DOWNTIME] = bound ? NAN : verdict->downtime.seconds,
        [MEASURE_DOWNTIME_BOUND] = bound ? verdict->downtime.seconds : NAN,
        [MEASURE_DUAL_ACK] = verdict->dual_ack_s,
        [MEASURE_TAKEOVER] = verdict->takeover_s,
        [MEASURE_OLD_PRIMARY_ACK] = verdict->old_primary_last_ack_s,
        [MEASURE_OLD_PRIMARY_SERVING] = verdict->old_primary_serving_s,
        [MEASURE_ERASED_READS] = (double)verdict->reads_of_erased_writes,
        [MEASURE_FAULT] = verdict->fault_seconds,
        [MEASURE_LONGEST_GAP] = gaps->known ? gaps->longest_gap_s : NAN,
        [MEASURE_GAP_PERCENT] = gaps->known ? (double)gaps->percent_of_fault : NAN,
    };
    return values[id];
}

gboolean measure_is_answer(MeasureId id) {
    return id == MEASURE_LOSS_WINDOW || id == MEASURE_TWO_PRIMARIES || id == MEASURE_DOWNTIME ||
           id == MEASURE_DOWNTIME_BOUND;
}

static int compare_numbers(gconstpointer a, gconstpointer b) {
    return ORDER(*(const double *)a, *(const double *)b);
}

Spread spread_of(GArray *numbers) {
    guint count = numbers->len;
    if (count == 0)
        return (Spread){0};
    g_array_sort(numbers, compare_numbers);
    const double *sorted = &g_array_index(numbers, double, 0);
    return (Spread){.median = sorted[(count - 1) / 2] / 2 + sorted[count / 2] / 2,
                    .min = sorted[0],
                    .max = sorted[count - 1],
                    .n = count};
}

static GPtrArray *new_list(Arena *arena, GDestroyNotify free_item) {
    return arena_take(arena, g_ptr_array_new_with_free_func(free_item),
                      (GDestroyNotify)g_ptr_array_unref);
}

static guint hash_name(gconstpointer key) {
    const CellName *name = key;
    return g_str_hash(name->scenario) + 3 * g_str_hash(name->stack) + 5 * g_str_hash(name->config) +
           7 * g_str_hash(name->variant);
}

static gboolean same_name(gconstpointer a, gconstpointer b) {
    const CellName *one = a, *other = b;
    return g_str_equal(one->scenario, other->scenario) && g_str_equal(one->stack, other->stack) &&
           g_str_equal(one->site, other->site) && g_str_equal(one->config, other->config) &&
           g_str_equal(one->variant, other->variant);
}

Matrix *matrix_new(const char *title) {
    Arena *arena = arena_new();
    Matrix *matrix = g_new(Matrix, 1);
    *matrix = (Matrix){.arena = arena,
                       .format = MATRIX_FORMAT,
                       .release = PGLAB_VERSION,
                       .title = arena_text(arena, title),
                       .cells = new_list(arena, g_free),
                       .runs = new_list(arena, g_free),
                       .by_name = g_hash_table_new(hash_name, same_name),
                       .total_s = NAN,
                       .runs_per_hour = NAN,
                       .status = STATUS_INCONCLUSIVE};
    return matrix;
}

void matrix_free(Matrix *matrix) {
    g_clear_pointer(&matrix->baseline.arena, arena_free);
    g_hash_table_unref(matrix->by_name);
    arena_free(matrix->arena);
    g_free(matrix);
}

static const char *as_in_json(const char *text, Arena *arena) {
    return arena_take(arena, g_utf8_make_valid(text ?: "", -1), g_free);
}

/* As it would be read back, so that a cell is found again in its own matrix.json. */
static CellName copy_name(const CellName *name, Arena *arena) {
    return (CellName){.scenario = as_in_json(name->scenario, arena),
                      .stack = as_in_json(name->stack, arena),
                      .site = as_in_json(name->site, arena),
                      .config = as_in_json(name->config, arena),
                      .variant = as_in_json(name->variant, arena)};
}

Cell *matrix_find(const Matrix *matrix, const CellName *name) {
    g_autoptr(Arena) arena = arena_new();
    CellName whole = copy_name(name, arena);
    return g_hash_table_lookup(matrix->by_name, &whole);
}

Cell *matrix_cell(Matrix *matrix, const CellName *name) {
    Cell *cell = matrix_find(matrix, name);
    if (cell)
        return cell;
    cell = g_new(Cell, 1);
    *cell = (Cell){.name = copy_name(name, matrix->arena),
                   .seeds = arena_array(matrix->arena, sizeof(gint64)),
                   .runs = new_list(matrix->arena, NULL)};
    g_ptr_array_add(matrix->cells, cell);
    g_hash_table_insert(matrix->by_name, &cell->name, cell);
    return cell;
}

MatrixRun *matrix_add_run(Matrix *matrix, Cell *cell, const MatrixRun *run) {
    MatrixRun *copy = g_memdup2(run, sizeof *run);
    copy->cell = cell;
    copy->index = matrix->runs->len;
    g_ptr_array_add(matrix->runs, copy);
    g_ptr_array_add(cell->runs, copy);
    return copy;
}

gboolean cell_has_seed(const Cell *cell, gint64 seed) {
    ARRAY_EACH(const gint64, known, cell->seeds) {
        if (*known == seed)
            return TRUE;
    }
    return FALSE;
}

static gboolean agree(const char *digest, const char *other) {
    return !digest || !other || g_str_equal(digest, other);
}

gboolean cell_reads_the_same(const Cell *cell, const Cell *other) {
    return agree(cell->digest, other->digest) && agree(cell->files_digest, other->files_digest);
}

gboolean run_is_judged(const Verdict *verdict) {
    return verdict->ruling == RULING_HOLDS || verdict->ruling == RULING_VIOLATED;
}

gboolean run_is_measured(const Verdict *verdict) {
    return run_is_judged(verdict) && !verdict->doubts->len;
}

gboolean run_stalled(const Verdict *verdict) {
    return verdict_doubt(verdict, DOUBT_STALL) != NULL;
}

gboolean run_violated_during_stall(const Verdict *verdict) {
    return verdict->ruling == RULING_VIOLATED && run_stalled(verdict);
}

gboolean run_has_answers(const Verdict *verdict) {
    return !isnan(verdict->downtime.seconds) || !isnan(verdict->loss_window_s) ||
           !isnan(verdict->two_primaries_s);
}
