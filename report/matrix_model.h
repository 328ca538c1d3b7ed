/* A matrix: its cells, their runs, and what those add up to. docs/matrix.md describes its JSON. */
#pragma once

#include "checker/verdict.h"

typedef enum {
    MATRIX_INCONCLUSIVE,
    MATRIX_AS_EXPECTED,
    MATRIX_UNEXPECTED,
    MATRIX_REPEATED,    /* a run that stalled, and whose repeat stands for it */
    MATRIX_UNSUPPORTED, /* a cell that its stack cannot do */
    MATRIX_ELSEWHERE,   /* a cell that only other shards run */
} MatrixOutcome;

/* What tells cells apart. In a matrix, none of them is NULL. */
typedef struct {
    const char *scenario, *stack, *site, *config;
    const char *variant; /* its other options, in a line */
} CellName;

typedef enum {
    MEASURE_LOSS_WINDOW,
    MEASURE_LOST_ACKS,
    MEASURE_TWO_PRIMARIES,
    MEASURE_DOWNTIME,       /* of the runs in which it is exact */
    MEASURE_DOWNTIME_BOUND, /* of those in which it lasted until the heal, or for ever */
    MEASURE_DUAL_ACK,
    MEASURE_TAKEOVER,
    MEASURE_OLD_PRIMARY_ACK,
    MEASURE_OLD_PRIMARY_SERVING,
    MEASURE_ERASED_READS,
    MEASURE_FAULT,
    MEASURE_LONGEST_GAP,
    MEASURE_GAP_PERCENT,
    MEASURE_COUNT,
} MeasureId;
extern const char *const measure_names[MEASURE_COUNT];

/* NAN if the run has none. */
double measure_of(const Verdict *verdict, MeasureId id);

/* Whether it is one of the three answers, which the first release did not give. */
gboolean measure_is_answer(MeasureId id);

typedef struct {
    double median, min, max;
    gint64 n; /* the rest is 0 if this is */
} Spread;
extern const Field spread_fields[];

/* Sorts `numbers`, which are doubles. */
Spread spread_of(GArray *numbers);

/* In how many runs something bad happened, of those that could show it. */
typedef struct {
    gint64 runs, of;
} Rate;

/* What one side could not show is no rise. */
static inline gboolean rate_rose(Rate now, Rate before) {
    return now.runs * before.of > before.runs * now.of;
}

typedef struct {
    gint64 runs, as_expected, unexpected, inconclusive, missing;
    gint64 violated_as_expected, violated_during_stall;
    gint64 unsupported; /* cells; only in the totals */
} RunCounts;

enum { ENDED_BY_COUNT = ENDED_BY_NEVER + 1 };

typedef struct {
    MatrixOutcome outcome;
    RunCounts counts;

    gint64 judged;  /* the runs that hold or are violated */
    gint64 skipped; /* those of them that skipped idle time */
    gint64 violations[INVARIANT_COUNT], caveats[CAVEAT_COUNT];

    gint64 measured; /* those of them with no doubt, whose figures are whole */
    Spread measures[MEASURE_COUNT];

    gint64 answered; /* those of them that have the three answers */
    gint64 failed_over, ended_by[ENDED_BY_COUNT];
} CellTally;

/* One thing to run, with each of its seeds. */
typedef struct {
    CellName name;
    const char *description;
    const char *unsupported; /* why its stack cannot do it, or NULL */

    /* Of what it reads: the scenario, the cluster and the options; and the files that --stack,
     * the options and the steps name. The first release gave only the former. */
    const char *digest, *files_digest;

    const struct RunSpec *spec; /* only in a matrix that is to run. It may hold passwords */
    GArray *seeds;              /* gint64 */
    GArray *all_seeds;          /* of every shard; NULL unless this is one */
    GPtrArray *runs;            /* MatrixRun */
    CellTally tally;
} Cell;

typedef struct {
    Verdict *verdict; /* whose `status` is what the run exited with */
    json_t *recorded; /* its report, if that lacks figures, so that it is written back as it was */
    Cell *cell;
    guint index; /* among the matrix's runs */
    const char *id, *page;
    gint64 attempts; /* -1 if unknown */
    double load;
    json_t *versions;
    MatrixOutcome outcome;
} MatrixRun;

typedef struct {
    CellName cell;
    const char *text;
} CellRemark;

typedef struct {
    Arena *arena;                /* NULL if there is no baseline */
    GArray *regressions, *notes; /* CellRemark */
    gint64 compared;             /* cells */
} BaselineResult;

typedef struct {
    Arena *arena; /* owns all of it */
    gint64 format;
    const char *release, *title, *shard;
    GPtrArray *cells, *runs;
    GHashTable *by_name;
    double total_s, runs_per_hour; /* NAN in a comparison, which ran nothing */
    json_t *published;             /* lab/matrix/published.yaml, or NULL */

    /* From lab/matrix/tally.h. */
    RunCounts totals;
    MatrixOutcome outcome;
    ExitStatus status;
    BaselineResult baseline;
} Matrix;

enum { MATRIX_FORMAT = 1 };

/* Gives `item` each pointer of a GPtrArray that does not change. */
#define MATRIX_EACH(Type, item, array)                                                            \
    for (Type *item = NULL, **item##_at = (Type **)(array)->pdata;                                \
         item##_at && item##_at != (Type **)(array)->pdata + (array)->len && (item = *item##_at); \
         item##_at++)

Matrix *matrix_new(const char *title);
void matrix_free(Matrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matrix, matrix_free)

/* The cell of this name, or NULL. */
Cell *matrix_find(const Matrix *matrix, const CellName *name);

/* The same, added with no seeds if there is none. */
Cell *matrix_cell(Matrix *matrix, const CellName *name);

/* Adds a copy of `run`. What that points to must last as long as the matrix. */
MatrixRun *matrix_add_run(Matrix *matrix, Cell *cell, const MatrixRun *run);

gboolean cell_has_seed(const Cell *cell, gint64 seed);

/* Whether the two read the same, as far as both have recorded it. */
gboolean cell_reads_the_same(const Cell *cell, const Cell *other);

/* Whether it holds or is violated; and whether it also has no doubt, so that its figures are whole.
 */
gboolean run_is_judged(const Verdict *verdict);
gboolean run_is_measured(const Verdict *verdict);

gboolean run_stalled(const Verdict *verdict);
gboolean run_violated_during_stall(const Verdict *verdict);
gboolean run_has_answers(const Verdict *verdict);

json_t *matrix_to_json(const Matrix *matrix);

/* Its cells and runs, not yet tallied. NULL, with an error that names `path`, if it is no matrix.
 */
Matrix *matrix_from_json(json_t *document, const char *path, GError **error);

/* A run's report, as `pglab run --json` prints it or a matrix keeps it. One with no verdict is
 * inconclusive. */
MatrixRun matrix_run_from_json(json_t *report, Arena *arena);
