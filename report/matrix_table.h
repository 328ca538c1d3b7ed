/* The table that every form of a matrix's report shares: a row for each cell. */
#pragma once

#include "report/matrix_model.h"

typedef enum {
    COLUMN_STACK,
    COLUMN_CONFIG,
    COLUMN_RESULT,
    COLUMN_MEASURE,
    COLUMN_ENDED_BY,
    COLUMN_VIOLATED,
} MatrixColumnKind;

typedef struct {
    const char *heading;
    MatrixColumnKind kind;
    MeasureId measure;
    const char *meaning; /* or NULL */
    gboolean stand_in;   /* only shown beside rows that lack the three answers */
} MatrixColumn;

typedef struct {
    const char *scenario;
    const char **texts; /* one for each column */
    const Cell *cell;   /* NULL for a row of published figures */
    gboolean opens_scenario;
} MatrixRow;

typedef struct {
    GArray *columns;
    GArray *rows; /* with each scenario's together */
} MatrixTable;

MatrixTable matrix_table(const Matrix *matrix, Arena *arena);

/* The stack with its site, and the config with its variant. */
const char *matrix_stack_name(const CellName *name, Arena *arena);
const char *matrix_config_name(const CellName *name, Arena *arena);
