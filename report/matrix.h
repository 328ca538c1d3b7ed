/* An updated matrix (lab/matrix/tally.h) for a terminal, as Markdown, as JUnit XML and as a page.
 */
#pragma once

#include "common/json.h"

char *matrix_text(const json_t *matrix);
char *matrix_markdown(const json_t *matrix);
char *matrix_junit(const json_t *matrix);
char *matrix_html(const json_t *matrix);

/* "async01-baseline on patroni, async-3". */
char *matrix_cell_name(const json_t *cell);

/* What one run came to, in a line. */
char *matrix_run_summary(const json_t *run);

/* The runs of a cell, borrowed. */
GPtrArray *matrix_runs_of(const json_t *matrix, const json_t *cell);
