/* What a matrix is to run: a matrix file and the command line, multiplied out into cells. */
#pragma once

#include "lab/run/spec.h"
#include "report/matrix_model.h"

enum { MATRIX_MOST_RUNS = 5000 };

typedef struct {
    const char *file; /* a shipped matrix's name, a YAML file, or NULL */

    /* These replace what the file says. The lists are NULL if not given. */
    const char *const *scenarios, *const *stacks, *const *clusters;
    RunSpec options;
    int repeat; /* 0 if not given */
    int seed;   /* the first of each cell's; 0 if not given */
} MatrixRequest;

/* Every cell with its seeds, and no runs. Any unknown name is refused. */
Matrix *matrix_expand(const MatrixRequest *request, GError **error);

/* Keeps the seeds of one shard, "K/N", and puts the whole list in `all_seeds`. */
gboolean matrix_shard(Matrix *matrix, const char *shard, GError **error);
