/* A tallied matrix for a terminal, as JSON, as Markdown, as JUnit XML and as a page. */
#pragma once

#include "report/matrix_model.h"

char *matrix_text(const Matrix *matrix);
char *matrix_json(const Matrix *matrix);
char *matrix_markdown(const Matrix *matrix);
char *matrix_junit(const Matrix *matrix);
char *matrix_html(const Matrix *matrix);

/* "async01-baseline on patroni, async-3". */
char *matrix_cell_name(const CellName *name);

/* What one run came to, in a line. */
char *matrix_run_summary(const Verdict *verdict);

/* The same without what its scenario expected. */
char *matrix_run_outcome(const Verdict *verdict);

/* Its three answers in a line, in the words of its own report; "" if it has none. */
char *matrix_run_answers(const Verdict *verdict);
