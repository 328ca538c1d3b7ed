#include <unistd.h>

#include "common/file.h"
#include "lab/command.h"
#include "lab/matrix/cell.h"
#include "lab/matrix/compare.h"
#include "lab/matrix/execute.h"
#include "lab/matrix/expand.h"
#include "lab/matrix/store.h"

typedef struct {
    char **scenarios, **stacks, **clusters;
    char *shard, *baseline, *results, *out;
    int repeat, seed;
    gboolean resume, dry_run, json;
    PoolLimits limits;
} Arguments;

static void arguments_clear(Arguments *arguments) {
    g_strfreev(arguments->scenarios);
    g_strfreev(arguments->stacks);
    g_strfreev(arguments->clusters);
    g_free(arguments->shard);
    g_free(arguments->baseline);
    g_free(arguments->results);
    g_free(arguments->out);
    pool_limits_clear(&arguments->limits);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

enum { NOT_GIVEN = G_MININT };

static gboolean check_count(const char *flag, int *value, int most, GError **error) {
    if (*value == NOT_GIVEN)
        *value = 0;
    else if (*value < 1 || *value > most)
        return error_set(error, ERROR_INPUT, "%s takes a number from 1 to %d", flag, most);
    return TRUE;
}

static gboolean parse(const Command *self, Arguments *given, RunSpec *spec, int *argc, char ***argv,
                      GError **error) {
    const GOptionEntry own[] = {
        {"scenario", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given->scenarios, "Names or files", "A,B"},
        {"stack", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given->stacks, "The systems under test",
         "A,B"},
        {"cluster", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given->clusters,
         "Their configs (each scenario's own)", "A,B"},
        {"repeat", 0, 0, G_OPTION_ARG_INT, &given->repeat, "Runs of each cell (1)", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &given->seed, "The seed of each cell's first run (1)",
         "N"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &given->baseline,
         "Fail on a regression against this earlier matrix", "PATH"},
        {"shard", 0, 0, G_OPTION_ARG_FILENAME, &given->shard, "Do only this share of the runs",
         "K/N"},
        {"resume", 0, 0, G_OPTION_ARG_NONE, &given->resume,
         "Go on with the same matrix, keeping its conclusive runs", NULL},
        {"results", 0, 0, G_OPTION_ARG_FILENAME, &given->results,
         "Where the matrix's folder is made (results)", "DIR"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &given->out, "Or that folder itself", "DIR"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &given->dry_run, "Check and list the cells only",
         NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &given->json, "Print the matrix as JSON", NULL},
    };
    g_autoptr(GArray) entries = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    g_array_append_vals(entries, own, G_N_ELEMENTS(own));
    pool_limits_options(&given->limits, entries);
    g_autofree GOptionEntry *options = run_spec_entries((gpointer)entries->data, spec);
    return command_parse_into(self, options, spec, 0, 1, argc, argv, error) &&
           pool_limits_check(&given->limits, error) &&
           check_count("--repeat", &given->repeat, MATRIX_MOST_RUNS, error) &&
           check_count("--seed", &given->seed, CELL_MOST_SEED, error);
}

/* Splits each value at its commas, unless it is the name of a file. */
static const char *const *split(char ***values) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **value = *values; value && *value; value++) {
        gboolean whole = !**value || g_file_test(*value, G_FILE_TEST_IS_REGULAR);
        g_auto(GStrv) parts = whole ? NULL : g_strsplit(*value, ",", -1);
        if (whole)
            g_strv_builder_add(names, *value);
        for (char **part = parts; part && *part; part++)
            g_strv_builder_add(names, g_strstrip(*part));
    }
    g_strfreev(*values);
    *values = g_strv_builder_end(names);
    return (const char *const *)*values;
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

static char *choose_folder(const Arguments *given, const Matrix *matrix, GError **error) {
    const char *results = given->results ?: "results";
    if (!given->out)
        return given->resume ? matrix_find_folder(results, matrix, error)
                             : store_new_folder(results, "matrix", error);
    g_autofree char *earlier = g_build_filename(given->out, "matrix.json", NULL);
    if (!given->resume && g_file_test(earlier, G_FILE_TEST_EXISTS)) {
        error_set(error, ERROR_INPUT, "%s holds a matrix already", given->out);
        error_hint(error, "add --resume to go on with it, or choose another --out");
        return NULL;
    }
    return file_make_dir(given->out, error) ? g_strdup(given->out) : NULL;
}

static ExitStatus carry_out(const Arguments *given, Matrix *matrix, const Matrix *baseline,
                            GError **error) {
    g_autofree char *folder = choose_folder(given, matrix, error);
    int lock = folder ? store_lock(folder, error) : -1;
    if (lock < 0)
        return STATUS_BAD_INPUT;
    gboolean ran = matrix_resume(folder, matrix, error) &&
                   matrix_execute(folder, matrix, baseline, &given->limits, error);
    close(lock);
    if (!ran)
        return STATUS_INCONCLUSIVE;
    store_print(folder, matrix, given->json);
    return matrix->status;
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_auto(Arguments) given = {
        .repeat = NOT_GIVEN, .seed = NOT_GIVEN, .limits = pool_limits_default()};
    g_autoptr(Arena) arena = arena_new();
    RunSpec options = {.arena = arena};
    if (!parse(self, &given, &options, &argc, &argv, error))
        return STATUS_BAD_INPUT;
    MatrixRequest request = {.file = argv[1],
                             .scenarios = split(&given.scenarios),
                             .stacks = split(&given.stacks),
                             .clusters = split(&given.clusters),
                             .options = options,
                             .repeat = given.repeat,
                             .seed = given.seed};
    g_autoptr(Matrix) matrix = matrix_expand(&request, error);
    g_autoptr(Matrix) baseline = NULL;
    if (!matrix || !check_runnable(matrix, error) ||
        (given.shard && !matrix_shard(matrix, given.shard, error)) ||
        !compare_load_baseline(given.baseline, matrix, &baseline, error))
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
