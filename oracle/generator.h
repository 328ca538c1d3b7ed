/* Seeded tables and queries. No query can fail, or depend on the order in which rows are read. */
#pragma once

#include "oracle/script.h"

/* How a query is judged. TLP, NoREC and PQS are Rigger and Su's, from SQLancer. */
typedef enum {
    JUDGE_DIFFERENTIAL, /* the oracle gives the same answer */
    JUDGE_TLP,          /* a query equals its parts where a predicate is true, false and null */
    JUDGE_NOREC,        /* a filter keeps as many rows as its predicate is true for */
    JUDGE_PQS,          /* a filter that the oracle finds true for a row keeps that row */
    JUDGE_LAYOUT,       /* the same rows, stored in other ways, give the same answer */
    JUDGE_COUNT,
} QueryJudge;

extern const char *const judge_names[JUDGE_COUNT + 1];

typedef struct {
    QueryJudge judge;
    /* TLP and NoREC: both have the same rows. PQS: `second` gives the predicate's value for the
     * pivot, and `first` lacks only its ending, such as "IS TRUE". */
    char *first, *second;
    char *pivot; /* its row, as a line of an answer */
} Check;

void check_free(Check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Check, check_free)

typedef struct Generator Generator;

/* The same seed and round give the same tables and the same checks, on any machine. */
Generator *generator_new(guint32 seed, guint32 round);
void generator_free(Generator *generator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Generator, generator_free)

/* Makes and fills this round's tables. Borrowed. */
const Script *generator_setup(const Generator *generator);

/* Copies the tables into those of a layout, which is a script in data/layouts. */
Script *generator_layout(const Generator *generator, const char *layout);

/* The query, on that layout's tables. */
char *generator_in_layout(const Generator *generator, const char *sql, const char *layout);

Check *generator_next(Generator *generator, QueryJudge judge);
