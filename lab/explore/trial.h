/* What is known about each schedule that has been run. No schedule is run twice for one question.
 */
#pragma once

#include "report/explore.h"

typedef enum {
    PURPOSE_SEARCH,
    PURPOSE_SHRINK,
    PURPOSE_MEASURE, /* with a fresh seed, after the schedule was chosen: an unbiased rate */
    PURPOSE_CONFIRM, /* in real time, for what was seen only while skipping */
    PURPOSES,
} Purpose;

typedef struct {
    json_t *schedule;
    int number; /* from 1, in the order of first runs; 0 until then */
    int started[PURPOSES];
    int running;
    int measured, unclear;     /* measuring runs that have ended, and the inconclusive among them */
    int hits[INVARIANT_COUNT]; /* the measuring runs that violated it */
    ViolatingRun witnesses[INVARIANT_COUNT];

    /* Its runs in real time, for whatever purpose. */
    struct {
        int judged, hits[INVARIANT_COUNT];
        ViolatingRun witnesses[INVARIANT_COUNT];
    } real;
    int confirming; /* of `running` */
} ScheduleTrial;

typedef struct Trials Trials;

Trials *trials_new(void);
void trials_free(Trials *trials);

/* The schedule's one trial, made if need be. */
ScheduleTrial *trials_get(Trials *trials, json_t *schedule);

void trials_start(Trials *trials, ScheduleTrial *trial, Purpose purpose);
void trial_finish(ScheduleTrial *trial, Purpose purpose, const Verdict *verdict);

/* But for those that confirm. */
int trial_runs(const ScheduleTrial *trial);

/* What a search may go by. A stalled machine can make a healthy stack miss its timers, so such a
 * run says nothing of its schedule. */
Ruling trial_ruling(const Verdict *verdict);
gboolean trial_violates(const Verdict *verdict, InvariantId id);
