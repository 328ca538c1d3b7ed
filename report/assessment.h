/* An assessment: what each case did to a cluster, and what came of the changes that were tried.
 * docs/assess.md describes its JSON. */
#pragma once

#include <math.h>

#include "report/matrix_model.h"

/* What a run may show. */
typedef enum {
    HARM_LOSS,
    HARM_DOWN_THROUGHOUT, /* for as long as a lasting fault did, or for good */
    HARM_NO_RECOVERY,
    HARM_TWO_PRIMARIES,
    HARM_SPLIT_BRAIN, /* both of them acknowledged writes */
    HARM_NEEDLESS_FAILOVER,
    HARM_OTHER, /* any other invariant is violated */
    HARM_COUNT,
} Harm;

/* What is asked of each case. */
typedef enum {
    ASPECT_LOSS,
    ASPECT_DOWNTIME,
    ASPECT_RECOVERY,
    ASPECT_SPLIT_BRAIN,
    ASPECT_NEEDLESS_FAILOVER,
    ASPECT_COUNT,
} Aspect;

/* A figure over several runs, with the runs behind it. Those are NULL if `spread.n` is 0. */
typedef struct {
    Spread spread;
    const MatrixRun *typical, *worst;
} CaseFigure;

/* The runs of one case on one configuration. */
typedef struct {
    const Cell *cell; /* NULL if there are none */
    gint64 missing;   /* seeds that were asked for, and gave no whole figures */
    Rate harms[HARM_COUNT];
    const MatrixRun *shown_by[HARM_COUNT];
    CaseFigure loss_s, lost_writes, downtime_s, two_primaries_s, commit_ms;
} CaseRuns;

/* NAN where there is none. */
typedef struct {
    double loss_s, downtime_s;
} CaseLimits;

static inline gboolean case_is_limited(CaseLimits limits) {
    return !isnan(limits.loss_s) || !isnan(limits.downtime_s);
}

typedef enum { CASE_INCONCLUSIVE, CASE_PASSED, CASE_FAILED, CASE_CANNOT_RUN } CaseResult;

typedef struct {
    const char *name, *scenario;
    const char *title, *detail; /* its description's first sentence, and the rest */
    gboolean lasting;           /* its fault outlasts the stack's timers */
    gboolean orders_failover, names_zone;
    gboolean reaches_store; /* its faults may strike the control store */
    CaseLimits limits;
    gboolean has_own_limits;
    CaseRuns given, in_real_time, baseline;
    CaseResult result;
    const char *why; /* unless it passed */
} AssessedCase;

typedef struct {
    SettingChange change;
    CaseRuns *after;      /* one for each case */
    gboolean recommended; /* else `why_not` */
    const char *why_not;
} TriedChange;

typedef struct {
    Matrix *matrix; /* has every run, and its arena owns all of this */
    const char *cluster, *baseline;
    CaseLimits limits;
    GArray *cases, *changes; /* AssessedCase, TriedChange */
    TriedChange together;    /* all that are recommended; `after` is NULL if there are none */
    const char *timers;      /* the cluster's own, in the words of a change's title; or NULL */
    int crash, blip;         /* the cases that the timers are tried on, or -1 */
    gboolean gated, advised;
    double wall_s;
    ExitStatus status;
} Assessment;

static inline AssessedCase *assessment_case(const Assessment *assessment, guint index) {
    return &g_array_index(assessment->cases, AssessedCase, index);
}

/* The aspects, as bits, in which `now` is worse than `before` by more than luck. */
unsigned case_runs_worse(const CaseRuns *now, const CaseRuns *before);

/* What it says of the first violated invariant that no other harm stands for; or NULL. */
const char *case_other_violation(const Verdict *verdict);

/* Whether it tells all that was lost, and all of the downtime. */
gboolean case_run_is_whole(const MatrixRun *run);

/* The figures of the cell's runs. */
CaseRuns case_runs_of(const Cell *cell, const AssessedCase *assessed);

/* A run that passes a limit, with the sentence that says so; or NULL. */
const MatrixRun *case_runs_over(const CaseRuns *runs, CaseLimits limits, const char **why,
                                Arena *arena);

/* A run of the cluster as it was given, from which to tell what it is; or NULL. */
const MatrixRun *assessment_sample_run(const Assessment *assessment);

char *assessment_text(const Assessment *assessment);
char *assessment_markdown(const Assessment *assessment);
char *assessment_html(const Assessment *assessment);
char *assessment_json(const Assessment *assessment);
char *assessment_junit(const Assessment *assessment);
