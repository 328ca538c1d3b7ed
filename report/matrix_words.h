/* The words and the table that every form of a matrix's report shares. */
#pragma once

#include "report/matrix.h"

enum {
    MATRIX_SCENARIO,
    MATRIX_STACK,
    MATRIX_CONFIG,
    MATRIX_RESULT,
    MATRIX_VIOLATED,
    MATRIX_FIRST_MEASURE,
    MATRIX_COLUMNS = MATRIX_FIRST_MEASURE + 6,
};

typedef struct {
    const char *heading;
    const char *measure; /* its key in a cell's `measures`, or NULL */
    const char *meaning; /* or NULL */
} MatrixColumn;

extern const MatrixColumn matrix_columns[MATRIX_COLUMNS];

typedef struct {
    char *texts[MATRIX_COLUMNS];
    const json_t *cell; /* NULL for a row of published figures */
    gboolean opens_scenario;
} MatrixRow;

/* Of MatrixRow, with each scenario's rows together. */
GPtrArray *matrix_rows(const json_t *matrix);

/* The whole matrix's result in a sentence. */
char *matrix_headline(const json_t *matrix);

/* An object of headings, each with its lines: regressions, the runs that went wrong, the cells that
 * cannot run and so on. With `background`, also the versions and how to read the table. */
json_t *matrix_sections(const json_t *matrix, gboolean background);
