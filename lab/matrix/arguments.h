/* The command line that `matrix` and `assess` share, and the folder that it names. */
#pragma once

#include "lab/command.h"
#include "lab/matrix/execute.h"
#include "lab/run/spec.h"

typedef struct {
    char *baseline, *results, *out;
    int repeat, seed; /* once parsed, 0 if not given */
    gboolean resume, dry_run, json;
    PoolLimits limits;
} MatrixArguments;

MatrixArguments matrix_arguments_default(void);
void matrix_arguments_clear(MatrixArguments *given);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MatrixArguments, matrix_arguments_clear)

/* As command_parse_into. The command's `own` options include --repeat and --baseline. */
gboolean matrix_arguments_parse(const Command *command, const GOptionEntry *own,
                                MatrixArguments *given, RunSpec *spec, int least, int most,
                                int *argc, char ***argv, GError **error);

/* Splits each value at its commas, unless it is the name of a file. */
const char *const *matrix_arguments_split(char ***values);

/* The folder to resume, or a new one, which is made; `kind` begins its name. */
char *matrix_arguments_folder(const MatrixArguments *given, const char *kind, const Matrix *matrix,
                              MatrixGrowth growth, GError **error);
