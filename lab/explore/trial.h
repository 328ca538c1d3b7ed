/* What is known about each schedule that has been run. No schedule is run twice for one question.
 */
#pragma once

#include "lab/explore/failure.h"

typedef enum {
    PURPOSE_SEARCH,
    PURPOSE_SHRINK,
    PURPOSE_MEASURE, /* with a fresh seed, after the schedule was chosen: an unbiased rate */
    PURPOSE_CONFIRM, /* in real time, for what was seen only while skipping */
    PURPOSE_COMPARE, /* on the release or configuration of --against */
    PURPOSES,
} Purpose;

/* How a schedule's runs have shown one failure. */
typedef struct {
    RunFailure failure;
    int hits; /* among the measuring runs */
    ViolatingRun witness;
    json_t *cues;    /* of the witness; see coverage.h */
    gboolean missed; /* in it, something that a step waited for did not come */
    int real_hits;   /* among those in real time, for whatever purpose */
    ViolatingRun real_witness;
} Showing;

typedef struct {
    json_t *schedule;
    const char *origin; /* "drawn", "varied" or "kept"; NULL if shrinking made it */
    int number;         /* from 1, in the order of first runs; 0 until then */
    int started[PURPOSES], running[PURPOSES];
    int measured, unclear; /* measuring runs that have ended, and the inconclusive among them */
    int real_judged;       /* runs in real time that have a verdict */
    GArray *showings;

    /* Of the runs that compare. Releases word their logs differently, so causes are not compared.
     */
    int other_judged, other_hits[SYMPTOM_COUNT];
} ScheduleTrial;

typedef struct Trials Trials;

Trials *trials_new(void);
void trials_free(Trials *trials);

/* The schedule's one trial, made if need be. */
ScheduleTrial *trials_get(Trials *trials, json_t *schedule);

void trials_start(Trials *trials, ScheduleTrial *trial, Purpose purpose);
void trial_finish(ScheduleTrial *trial, Purpose purpose, const Verdict *verdict, json_t *cues);

/* Never NULL: its witness is unseen if no run has shown the failure. */
const Showing *trial_showing(const ScheduleTrial *trial, RunFailure failure);

/* Those that search, shrink or measure: how many were started, and how many have not ended. */
int trial_runs(const ScheduleTrial *trial);
int trial_running(const ScheduleTrial *trial);

/* What a search may go by. A stalled machine can make a healthy stack miss its timers, so such a
 * run says nothing of its schedule. */
Ruling trial_ruling(const Verdict *verdict);
GArray *trial_failures(const Verdict *verdict);
