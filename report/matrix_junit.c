/* A matrix as JUnit XML: a suite for each cell, and a case for each run. */
#include "report/junit.h"
#include "report/matrix.h"

static void add_run(Junit *junit, const char *suite, const json_t *run) {
    const char *outcome = json_text_at(run, "outcome");
    g_autofree char *name =
        g_strdup_printf("seed %" JSON_INTEGER_FORMAT, json_integer_value(json_at(run, "seed")));
    g_autofree char *summary = matrix_run_summary(run);
    junit_add(junit, &(JunitCase){.suite = suite,
                                  .name = name,
                                  .outcome = g_str_equal(outcome, "as_expected")  ? JUNIT_PASSED
                                             : g_str_equal(outcome, "unexpected") ? JUNIT_FAILED
                                                                                  : JUNIT_ERROR,
                                  .seconds = json_number_value(json_at(run, "timing.total_s")),
                                  .message = summary,
                                  .detail = json_text_at(run, "run_dir")});
}

static void add_cell(Junit *junit, const json_t *matrix, const json_t *cell) {
    g_autofree char *suite = matrix_cell_name(cell);
    g_autoptr(GPtrArray) runs = matrix_runs_of(matrix, cell);
    for (guint i = 0; i < runs->len; i++)
        add_run(junit, suite, runs->pdata[i]);
    int missing = (int)json_integer_value(json_at(cell, "missing"));
    g_autofree char *not_run = g_strdup_printf("%d of its runs did not finish", missing);
    if (missing)
        junit_add(junit, &(JunitCase){suite, "every run", JUNIT_ERROR, .message = not_run});
    if (json_at(cell, "unsupported"))
        junit_add(junit, &(JunitCase){suite, "every run", JUNIT_SKIPPED,
                                      .message = json_text_at(cell, "unsupported")});
}

char *matrix_junit(const json_t *matrix) {
    g_autoptr(Junit) junit = junit_new(json_text_at(matrix, "title"));
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (json_at(matrix, "cells"), index, item)
        add_cell(junit, matrix, item);
    json_array_foreach (json_at(matrix, "baseline.regressions"), index, item) {
        g_autofree char *suite = matrix_cell_name(json_at(item, "cell"));
        g_autofree char *name = g_strdup_printf("regression %zu", index + 1);
        junit_add(junit,
                  &(JunitCase){suite, name, JUNIT_FAILED, .message = json_text_at(item, "text")});
    }
    return junit_render(junit);
}
