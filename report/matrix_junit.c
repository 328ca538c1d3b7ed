/* A matrix as JUnit XML: a suite for each cell, and a case for each run. */
#include "report/junit.h"
#include "report/matrix.h"
#include "report/run/facts.h"

static char *run_detail(const Verdict *verdict) {
    g_autofree char *answers = matrix_run_answers(verdict);
    GString *detail = g_string_new(answers);
    ARRAY_EACH(const Caveat, caveat, verdict->caveats) {
        g_string_append_printf(detail, "\nCaveat %s: %s", caveat_names[caveat->code],
                               caveat->text ?: "");
    }
    g_autofree char *time = facts_time(verdict);
    g_string_append_printf(detail, "%s%s", detail->len ? "\n" : "", time);
    if (verdict->run_dir)
        g_string_append_printf(detail, "\n%s", verdict->run_dir);
    return g_string_free(detail, FALSE);
}

static void add_run(Junit *junit, const char *suite, const MatrixRun *run) {
    static const JunitOutcome outcomes[] = {[MATRIX_INCONCLUSIVE] = JUNIT_ERROR,
                                            [MATRIX_AS_EXPECTED] = JUNIT_PASSED,
                                            [MATRIX_UNEXPECTED] = JUNIT_FAILED,
                                            [MATRIX_REPEATED] = JUNIT_SKIPPED};
    const Verdict *verdict = run->verdict;
    g_autofree char *name = g_strdup_printf("seed %" G_GINT64_FORMAT "%s", MAX(verdict->seed, 0),
                                            run_stalled(verdict) ? ", stalled" : "");
    g_autofree char *summary = matrix_run_summary(verdict);
    g_autofree char *detail = run_detail(verdict);
    junit_add(junit,
              &(JunitCase){.suite = suite,
                           .name = name,
                           .outcome = outcomes[run->outcome],
                           .seconds = IN_SECONDS(verdict->timing.wall ?: verdict->timing.total),
                           .message = summary,
                           .detail = detail});
}

static void add_cell(Junit *junit, const Cell *cell) {
    g_autofree char *suite = matrix_cell_name(&cell->name);
    MATRIX_EACH(const MatrixRun, run, cell->runs) {
        add_run(junit, suite, run);
    }
    int missing = (int)cell->tally.counts.missing;
    g_autofree char *not_run = g_strdup_printf("%d of its runs did not finish", missing);
    if (missing)
        junit_add(junit, &(JunitCase){suite, "every run", JUNIT_ERROR, .message = not_run});
    if (cell->unsupported)
        junit_add(junit,
                  &(JunitCase){suite, "every run", JUNIT_SKIPPED, .message = cell->unsupported});
}

char *matrix_junit(const Matrix *matrix) {
    g_autoptr(Junit) junit = junit_new(matrix->title);
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        add_cell(junit, cell);
    }
    int number = 0;
    ARRAY_EACH(const CellRemark, regression, matrix->baseline.regressions) {
        g_autofree char *suite = matrix_cell_name(&regression->cell);
        g_autofree char *name = g_strdup_printf("regression %d", ++number);
        junit_add(junit, &(JunitCase){suite, name, JUNIT_FAILED, .message = regression->text});
    }
    return junit_render(junit);
}
