/* What an exploration has done and found: as explore.json, and for a terminal. */
#pragma once

#include "report/matrix_model.h"

/* What a search looks for: an InvariantId, or INVARIANT_COUNT plus an IncidentKind. A node that
 * never rejoins is a violation of `convergence`. */
typedef unsigned Symptom;
enum { SYMPTOM_COUNT = INVARIANT_COUNT + INCIDENT_NEVER_REJOINED };
const char *const *symptom_names(void);

/* With an incident's name, the figure of report.json that counts it. */
#define FINDINGS_FIGURE "findings."

typedef struct {
    gint64 messages;  /* kinds of log message */
    gint64 orders;    /* pairs of key messages, the second on another node */
    gint64 sequences; /* of roles and timelines */
} CoverageCounts;

typedef struct {
    gint64 runs, holds, violated, inconclusive; /* a stalled run is inconclusive here */
    gint64 skipped;                             /* runs that skipped idle time */
    CoverageCounts known, covered; /* by earlier searches, and besides that by this one */
    gint64 violations[SYMPTOM_COUNT], accepted[SYMPTOM_COUNT];
    gint64 by_design;             /* incidents that the stack's documentation explains */
    gint64 violated_during_stall; /* runs, unless all that they violated is accepted */
} SearchTotals;

/* The first run of a schedule that violated an invariant. */
typedef struct {
    gboolean seen;
    gint64 seed;
    const char *run_dir;
} ViolatingRun;

/* Of those of a schedule's runs that have a verdict. */
typedef struct {
    gint64 reproduced, of;
} FailureRate;

typedef struct {
    const char *invariant; /* or the incident */
    const char *cause;
    gboolean shrunk;
    json_t *steps, *first_steps;
    json_t *also;               /* the texts of other schedules that failed by this cause */
    const char *bundle;         /* its page, or NULL */
    const char *text;           /* the steps, with "; " between them */
    const char *file, *command; /* its scenario, and what runs that */
    gint64 reproduced, of, inconclusive;
    FailureRate real_time; /* whatever they were made for */
    FailureRate against;   /* on the other side */
    ViolatingRun witness;
    double found_s, shrunk_s;
} FindingSummary;

typedef struct {
    gint64 schedule;
    const char *purpose, *origin, *steps;
    double ended_s;
    gboolean new_sequence;
    gint64 new_messages, new_orders;
    gint64 attempts;
    double load;
    const Verdict *verdict;
} ExploreRun;

typedef struct {
    Arena *arena; /* owns all of it */
    const char *folder;
    CellName subject;    /* but for its scenario */
    const char *against; /* as it was given, or NULL */
    const char *corpus;  /* its file */
    gint64 seed;
    LabTime time; /* in which the search was asked to run */
    double budget_s, elapsed_s;
    json_t *left_out; /* each fault that cannot be done here, with the reason */
    Spread load;
    SearchTotals totals;
    GArray *runs;                  /* ExploreRun */
    GArray *findings, *not_shrunk; /* FindingSummary */
    GArray *unconfirmed;           /* the same, for those that were seen only while skipping */
    GArray *shared;                /* and for those that the other side has too */
} ExploreRecord;

json_t *explore_to_json(const ExploreRecord *record);

/* The counts of its findings, runs and log messages, in a line. */
char *explore_headline(const ExploreRecord *record);

/* How often a finding showed, in words. */
char *explore_rates(const ExploreRecord *record, const FindingSummary *finding);

char *explore_text(const ExploreRecord *record);

ExitStatus explore_status(const ExploreRecord *record);
