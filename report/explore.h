/* What an exploration has done and found: as explore.json, and for a terminal. */
#pragma once

#include "report/matrix_model.h"

typedef struct {
    gint64 runs, holds, violated, inconclusive; /* a stalled run is inconclusive here */
    gint64 skipped;                             /* runs that skipped idle time */
    gint64 sequences;
    gint64 violations[INVARIANT_COUNT], accepted[INVARIANT_COUNT];
    gint64 violated_during_stall; /* runs, unless all that they violated is accepted */
} SearchTotals;

/* The first run of a schedule that violated an invariant. */
typedef struct {
    gboolean seen;
    gint64 seed;
    const char *run_dir;
} ViolatingRun;

/* Of a schedule's runs in real time that have a verdict, whatever they were made for. */
typedef struct {
    gint64 reproduced, of;
} RealTimeRate;

typedef struct {
    const char *invariant;
    gboolean shrunk;
    json_t *steps, *first_steps;
    const char *text;           /* the steps, with "; " between them */
    const char *file, *command; /* its scenario, and what runs that */
    gint64 reproduced, of, inconclusive;
    RealTimeRate real_time;
    ViolatingRun witness;
    double found_s, shrunk_s;
} FindingSummary;

typedef struct {
    gint64 schedule;
    const char *purpose, *steps;
    double ended_s;
    gboolean new_sequence;
    gint64 attempts;
    double load;
    const Verdict *verdict;
} ExploreRun;

typedef struct {
    Arena *arena; /* owns all of it */
    const char *folder;
    CellName subject; /* but for its scenario */
    gint64 seed;
    LabTime time; /* in which the search was asked to run */
    double budget_s, elapsed_s;
    json_t *left_out; /* each fault that cannot be done here, with the reason */
    Spread load;
    SearchTotals totals;
    GArray *runs;                  /* ExploreRun */
    GArray *findings, *not_shrunk; /* FindingSummary */
    GArray *unconfirmed;           /* the same, for those that were seen only while skipping */
} ExploreRecord;

json_t *explore_to_json(const ExploreRecord *record);

/* The counts of its findings, runs and sequences, in a line. */
char *explore_headline(const ExploreRecord *record);

char *explore_text(const ExploreRecord *record);

ExitStatus explore_status(const ExploreRecord *record);
