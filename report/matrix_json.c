/* matrix.json, written and read. Tallies are only written: a reader works them out again. */
#include "checker/verdict.h"
#include "report/matrix_model.h"

static const char *const outcome_names[] = {"inconclusive", "as_expected", "unexpected", "repeated",
                                            "unsupported",  "elsewhere",   NULL};

static const Field name_fields[] = {
    FIELD(CellName, scenario, "scenario", TEXT), FIELD(CellName, stack, "stack", TEXT),
    FIELD(CellName, site, "site", TEXT),         FIELD(CellName, config, "config", TEXT),
    FIELD(CellName, variant, "variant", TEXT),   {0},
};

static const Field cell_fields[] = {
    FIELD(Cell, description, "description", TEXT),
    FIELD(Cell, unsupported, "unsupported", TEXT, .optional = TRUE),
    FIELD(Cell, digest, "digest", TEXT, .optional = TRUE),
    FIELD(Cell, files_digest, "files_digest", TEXT, .optional = TRUE),
    {0},
};

const Field spread_fields[] = {
    FIELD(Spread, median, "median", NUMBER),
    FIELD(Spread, min, "min", NUMBER),
    FIELD(Spread, max, "max", NUMBER),
    FIELD(Spread, n, "n", INT),
    {0},
};

static const Field count_fields[] = {
    FIELD(RunCounts, runs, "runs", INT),
    FIELD(RunCounts, as_expected, "as_expected", INT),
    FIELD(RunCounts, unexpected, "unexpected", INT),
    FIELD(RunCounts, inconclusive, "inconclusive", INT),
    FIELD(RunCounts, missing, "missing", INT),
    FIELD(RunCounts, violated_during_stall, "violated_during_stall", INT),
    {0},
};

static const Field tally_fields[] = {
    FIELD(CellTally, outcome, "outcome", CHOICE, .names = outcome_names),
    FIELD(CellTally, judged, "judged", INT),
    FIELD(CellTally, skipped, "skipped_time", INT),
    FIELD(CellTally, measured, "measured", INT),
    FIELD(CellTally, answered, "answered", INT),
    FIELD(CellTally, failed_over, "failed_over", INT),
    {0},
};

static const Field run_fields[] = {
    FIELD(MatrixRun, attempts, "attempts", COUNT, .optional = TRUE),
    FIELD(MatrixRun, load, "load", NUMBER, .optional = TRUE),
    FIELD(MatrixRun, id, "id", TEXT, .optional = TRUE),
    FIELD(MatrixRun, versions, "versions", JSON, .optional = TRUE),
    FIELD(MatrixRun, outcome, "outcome", CHOICE, .names = outcome_names),
    FIELD(MatrixRun, page, "page", TEXT),
    {0},
};

static const Field remark_fields[] = {
    FIELD(CellRemark, cell, "cell", STRUCT, .fields = name_fields),
    FIELD(CellRemark, text, "text", TEXT),
    {0},
};

static const Field baseline_fields[] = {
    FIELD(BaselineResult, regressions, "regressions", LIST, .fields = remark_fields,
          .size = sizeof(CellRemark)),
    FIELD(BaselineResult, notes, "notes", LIST, .fields = remark_fields,
          .size = sizeof(CellRemark)),
    FIELD(BaselineResult, compared, "compared", INT),
    {0},
};

static const Field head_fields[] = {
    FIELD(Matrix, format, "format", INT),
    FIELD(Matrix, release, "pglab", TEXT),
    FIELD(Matrix, title, "title", TEXT),
    FIELD(Matrix, shard, "shard", TEXT, .optional = TRUE),
    FIELD(Matrix, total_s, "timing.total_s", NUMBER, .optional = TRUE),
    FIELD(Matrix, runs_per_hour, "timing.runs_per_hour", NUMBER, .optional = TRUE),
    {0},
};

static const Field result_fields[] = {
    FIELD(Matrix, outcome, "outcome", CHOICE, .names = outcome_names),
    FIELD(Matrix, totals, "totals", STRUCT, .fields = count_fields),
    FIELD(Matrix, totals.unsupported, "totals.unsupported", INT),
    FIELD(Matrix, published, "published", JSON, .optional = TRUE),
    {0},
};

static json_t *write_seeds(const GArray *seeds) {
    json_t *list = json_array();
    ARRAY_EACH(const gint64, seed, seeds) {
        json_array_append_new(list, json_integer(*seed));
    }
    return list;
}

static void write_tally(const CellTally *tally, json_t *object) {
    json_t *measures = json_object();
    for (MeasureId id = 0; id < MEASURE_COUNT; id++)
        if (tally->measures[id].n)
            json_put(measures, measure_names[id],
                     fields_write(spread_fields, &tally->measures[id], json_object()));
    fields_write(tally_fields, tally, fields_write(count_fields, &tally->counts, object));
    json_put(object, "measures", measures);
    json_put(object, "ended_by", json_counts(ended_by_names, tally->ended_by));
    json_put(object, "violations", json_counts(invariant_names, tally->violations));
    json_put(object, "caveats", json_counts(caveat_names, tally->caveats));
}

static json_t *write_cell(const Cell *cell) {
    json_t *object = fields_write(name_fields, &cell->name, json_object());
    json_put(fields_write(cell_fields, cell, object), "seeds", write_seeds(cell->seeds));
    if (cell->all_seeds)
        json_put(object, "all_seeds", write_seeds(cell->all_seeds));
    json_t *indexes = json_array();
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        json_array_append_new(indexes, json_integer(run->index));
    }
    json_put(object, "run_indexes", indexes);
    write_tally(&cell->tally, object);
    return object;
}

static json_t *write_run(const MatrixRun *run) {
    const Verdict *verdict = run->verdict;
    json_t *object = run->recorded ? json_copy(run->recorded) : verdict_to_json(verdict);
    if (verdict->seed >= 0)
        json_put(object, "seed", json_integer(verdict->seed));
    if (verdict->run_dir)
        json_put(object, "run_dir", json_text(verdict->run_dir));
    json_put(object, "exit", json_integer(verdict->status));
    json_put(object, "cell", fields_write(name_fields, &run->cell->name, json_object()));
    return fields_write(run_fields, run, object);
}

json_t *matrix_to_json(const Matrix *matrix) {
    json_t *cells = json_array(), *runs = json_array();
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        json_array_append_new(cells, write_cell(cell));
    }
    MATRIX_EACH(const MatrixRun, run, matrix->runs) {
        json_array_append_new(runs, write_run(run));
    }
    json_t *document = fields_write(head_fields, matrix, json_object());
    json_put(document, "exit", json_integer(matrix->status));
    fields_write(result_fields, matrix, document);
    if (matrix->baseline.arena)
        json_put(document, "baseline",
                 fields_write(baseline_fields, &matrix->baseline, json_object()));
    json_put(document, "cells", cells);
    json_put(document, "runs", runs);
    return document;
}

MatrixRun matrix_run_from_json(json_t *report, Arena *arena) {
    Verdict *read = verdict_from_json(report);
    MatrixRun run = {.verdict =
                         arena_take(arena, read ?: verdict_new(), (GDestroyNotify)verdict_free)};
    fields_read(run_fields, &run, arena_json(arena, json_incref(report)), arena);
    if (!run_has_answers(run.verdict))
        run.recorded = report;
    /* A run counts as expected only if it says so itself. */
    const json_t *exit = json_object_get(report, "exit");
    json_int_t status = read && json_is_integer(exit) ? json_integer_value(exit) : -1;
    run.verdict->status = status >= STATUS_OK && status <= STATUS_BAD_INPUT ? (ExitStatus)status
                                                                            : STATUS_INCONCLUSIVE;
    return run;
}

static GArray *read_seeds(const json_t *list, Arena *arena) {
    GArray *seeds = arena_array(arena, sizeof(gint64));
    for (size_t i = 0; i < json_array_size(list); i++)
        ARRAY_ADD(gint64, seeds, json_integer_value(json_array_get(list, i)));
    return seeds;
}

static Cell *cell_named_by(Matrix *matrix, const json_t *object) {
    CellName name;
    fields_read(name_fields, &name, object, matrix->arena);
    return matrix_cell(matrix, &name);
}

static void read_cell(Matrix *matrix, const json_t *object) {
    Cell *cell = cell_named_by(matrix, object);
    fields_read(cell_fields, cell, object, matrix->arena);
    cell->seeds = read_seeds(json_at(object, "seeds"), matrix->arena);
    if (json_at(object, "all_seeds"))
        cell->all_seeds = read_seeds(json_at(object, "all_seeds"), matrix->arena);
}

static gboolean all_objects(const json_t *array) {
    gboolean all = json_is_array(array);
    for (size_t i = 0; all && i < json_array_size(array); i++)
        all = json_is_object(json_array_get(array, i));
    return all;
}

Matrix *matrix_from_json(json_t *document, const char *path, GError **error) {
    g_autoptr(Matrix) matrix = matrix_new(NULL);
    fields_read(head_fields, matrix, arena_json(matrix->arena, json_incref(document)),
                matrix->arena);
    const json_t *cells = json_at(document, "cells"), *runs = json_at(document, "runs");
    if (!matrix->title || !all_objects(cells) || !all_objects(runs)) {
        error_set(error, ERROR_INPUT, "%s is not the matrix.json of a pglab matrix", path);
        return NULL;
    }
    if (matrix->format != MATRIX_FORMAT) {
        error_set(error, ERROR_INPUT, "%s has a format that needs a later pglab", path);
        return NULL;
    }
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (cells, index, item)
        read_cell(matrix, item);
    json_array_foreach (runs, index, item) {
        MatrixRun run = matrix_run_from_json(item, matrix->arena);
        matrix_add_run(matrix, cell_named_by(matrix, json_at(item, "cell")), &run);
    }
    return g_steal_pointer(&matrix);
}
