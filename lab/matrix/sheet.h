/* What a matrix is to run: a matrix file and the command line, multiplied out into cells. */
#pragma once

#include "common/json.h"

enum { SHEET_MOST_RUNS = 5000 };

typedef struct {
    const char *file; /* a shipped matrix's name, a YAML file, or NULL */

    /* These replace what the file says. The lists are NULL if not given. */
    const char *const *scenarios, *const *stacks, *const *clusters;
    json_t *flags; /* see cell.h */
    int repeat;    /* 0 if not given */
    int seed;      /* the first of each cell's; 0 if not given */
} Sheet;

/* A tally with every cell and its `seeds`, and no runs. Any unknown name is refused. */
json_t *sheet_expand(const Sheet *sheet, GError **error);

/* Keeps the seeds of one shard, "K/N", and puts the whole list in `all_seeds`. */
gboolean sheet_shard(json_t *matrix, const char *shard, GError **error);
