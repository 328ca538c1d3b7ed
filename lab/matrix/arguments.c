#include "lab/matrix/arguments.h"

#include "common/file.h"
#include "lab/matrix/cell.h"
#include "lab/matrix/expand.h"
#include "lab/matrix/store.h"
#include "lab/options.h"

enum { NOT_GIVEN = G_MININT };

static gboolean check_count(const char *flag, int *value, int most, GError **error) {
    if (*value == NOT_GIVEN)
        *value = 0;
    else if (*value < 1 || *value > most)
        return error_set(error, ERROR_INPUT, "%s takes a number from 1 to %d", flag, most);
    return TRUE;
}

MatrixArguments matrix_arguments_default(void) {
    return (MatrixArguments){
        .repeat = NOT_GIVEN, .seed = NOT_GIVEN, .limits = pool_limits_default()};
}

void matrix_arguments_clear(MatrixArguments *given) {
    g_free(given->baseline);
    g_free(given->results);
    g_free(given->out);
    pool_limits_clear(&given->limits);
}

gboolean matrix_arguments_parse(const Command *command, const GOptionEntry *own,
                                MatrixArguments *given, RunSpec *spec, int least, int most,
                                int *argc, char ***argv, GError **error) {
    const GOptionEntry shared[] = {
        {"seed", 0, 0, G_OPTION_ARG_INT, &given->seed, "The first of the seeds (1)", "N"},
        {"resume", 0, 0, G_OPTION_ARG_NONE, &given->resume,
         "Go on where the same command stopped, keeping its conclusive runs", NULL},
        {"results", 0, 0, G_OPTION_ARG_FILENAME, &given->results,
         "Where its folder is made (results)", "DIR"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &given->out, "Or that folder itself", "DIR"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &given->dry_run, "Check and list the runs only", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &given->json, "Print the result as JSON", NULL},
    };
    g_autoptr(GArray) entries = option_entries_new(own);
    g_array_append_vals(entries, shared, G_N_ELEMENTS(shared));
    pool_limits_options(&given->limits, entries);
    g_autofree GOptionEntry *options = run_spec_entries((gpointer)entries->data, spec);
    return command_parse_into(command, options, spec, least, most, argc, argv, error) &&
           pool_limits_check(&given->limits, error) &&
           check_count("--repeat", &given->repeat, MATRIX_MOST_RUNS, error) &&
           check_count("--seed", &given->seed, CELL_MOST_SEED, error);
}

const char *const *matrix_arguments_split(char ***values) {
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

char *matrix_arguments_folder(const MatrixArguments *given, const char *kind, const Matrix *matrix,
                              MatrixGrowth growth, GError **error) {
    const char *results = given->results ?: "results";
    if (!given->out)
        return given->resume ? matrix_find_folder(results, matrix, growth, error)
                             : store_new_folder(results, kind, error);
    g_autofree char *earlier = g_build_filename(given->out, "matrix.json", NULL);
    if (!given->resume && g_file_test(earlier, G_FILE_TEST_EXISTS)) {
        error_set(error, ERROR_INPUT, "%s holds a matrix already", given->out);
        error_hint(error, "add --resume to go on with it, or choose another --out");
        return NULL;
    }
    return file_make_dir(given->out, error) ? g_strdup(given->out) : NULL;
}
