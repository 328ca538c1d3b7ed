/* The words that every form of a matrix's report shares. */
#pragma once

#include "report/matrix.h"

/* The whole matrix's result in a sentence, whose first word agrees with the exit status. */
char *matrix_headline(const Matrix *matrix);

typedef struct {
    const char *heading;
    GPtrArray *lines;
} MatrixSection;

/* Of MatrixSection: regressions, the runs that went wrong, caveats, the cells that cannot run and
 * so on. With `background`, also the versions and how to read the table. */
GArray *matrix_sections(const Matrix *matrix, gboolean background, Arena *arena);
