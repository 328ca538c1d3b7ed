#include <unistd.h>

#include "common/progress.h"
#include "lab/command.h"
#include "lab/matrix/arguments.h"
#include "lab/matrix/cell.h"
#include "lab/matrix/compare.h"
#include "lab/matrix/expand.h"
#include "lab/matrix/store.h"

typedef struct {
    char **scenarios, **stacks, **clusters;
    char *shard;
} Axes;

static void axes_clear(Axes *axes) {
    g_strfreev(axes->scenarios);
    g_strfreev(axes->stacks);
    g_strfreev(axes->clusters);
    g_free(axes->shard);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Axes, axes_clear)

static gboolean parse(const Command *self, MatrixArguments *given, Axes *axes, RunSpec *spec,
                      int *argc, char ***argv, GError **error) {
    const GOptionEntry own[] = {
        {"scenario", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &axes->scenarios, "Names or files", "A,B"},
        {"stack", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &axes->stacks, "The systems under test",
         "A,B"},
        {"cluster", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &axes->clusters,
         "Their configs (each scenario's own)", "A,B"},
        {"repeat", 0, 0, G_OPTION_ARG_INT, &given->repeat, "Runs of each cell (1)", "N"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &given->baseline,
         "Fail on a regression against this earlier matrix", "PATH"},
        {"shard", 0, 0, G_OPTION_ARG_FILENAME, &axes->shard, "Do only this share of the runs",
         "K/N"},
        {0},
    };
    return matrix_arguments_parse(self, own, given, spec, 0, 1, argc, argv, error);
}

/* Else a matrix of nothing would pass as a gate. */
static gboolean check_runnable(const Matrix *matrix, GError **error) {
    const char *reason = NULL;
    MATRIX_EACH(const Cell, cell, matrix->cells) {
        reason = cell->unsupported;
        if (!reason)
            return TRUE;
    }
    return error_set(error, ERROR_UNSUPPORTED, "no cell of the matrix can run: %s", reason);
}

static gboolean execute(const char *folder, Matrix *matrix, const Matrix *baseline,
                        const PoolLimits *limits, GError **error) {
    if (!matrix_resume(folder, matrix, error))
        return FALSE;
    guint left = matrix_runs_left(matrix);
    if (matrix->runs->len)
        progress_say("Resuming %s: %u done, %u to run.", folder, matrix->runs->len, left);
    else
        progress_say("%u to run, into %s.", left, folder);
    return matrix_execute(folder, matrix, baseline, limits, SAY_VERDICTS, error);
}

static ExitStatus carry_out(const MatrixArguments *given, Matrix *matrix, const Matrix *baseline,
                            GError **error) {
    g_autofree char *folder = matrix_arguments_folder(given, "matrix", matrix, MATRIX_FIXED, error);
    int lock = folder ? store_lock(folder, error) : -1;
    if (lock < 0)
        return STATUS_BAD_INPUT;
    gboolean ran = execute(folder, matrix, baseline, &given->limits, error);
    close(lock);
    if (!ran)
        return STATUS_INCONCLUSIVE;
    store_print(folder, matrix, given->json);
    return matrix->status;
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_auto(MatrixArguments) given = matrix_arguments_default();
    g_auto(Axes) axes = {0};
    g_autoptr(Arena) arena = arena_new();
    RunSpec options = {.arena = arena};
    if (!parse(self, &given, &axes, &options, &argc, &argv, error))
        return STATUS_BAD_INPUT;
    MatrixRequest request = {.file = argv[1],
                             .scenarios = matrix_arguments_split(&axes.scenarios),
                             .stacks = matrix_arguments_split(&axes.stacks),
                             .clusters = matrix_arguments_split(&axes.clusters),
                             .options = options,
                             .repeat = given.repeat,
                             .seed = given.seed};
    g_autoptr(Matrix) matrix = matrix_expand(&request, error);
    g_autoptr(Matrix) baseline = NULL;
    if (!matrix || !check_runnable(matrix, error) ||
        (axes.shard && !matrix_shard(matrix, axes.shard, error)) ||
        !compare_load_baseline(given.baseline, matrix, &baseline, error) ||
        (!given.dry_run && !cell_examine_all(matrix, error)))
        return STATUS_BAD_INPUT;
    if (!given.dry_run)
        return carry_out(&given, matrix, baseline, error);
    matrix_preview(matrix, given.json);
    return STATUS_OK;
}

const Command command_matrix = {
    .name = "matrix",
    .arguments = "[MATRIX]",
    .summary = "Run scenarios x stacks x configs x repeats, several at a time",
    .details =
        "MATRIX is a stack's name, for its shipped matrix, or a YAML file. Options replace what it "
        "says.\n\n"
        "  pglab matrix patroni\n"
        "  pglab matrix --scenario async01-baseline --stack patroni,repmgr --repeat 5\n"
        "  pglab matrix gate.yaml --baseline last-release/matrix.json\n\n"
        "Exit status: 0 PASSED, every run as expected; 1 FAILED, one was not or regressed;\n"
        "2 bad input; 3 INCONCLUSIVE.",
    .run = run,
};
