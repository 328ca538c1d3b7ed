/* What is known about each schedule that has been run. No schedule is run twice for one question.
 */
#pragma once

#include "common/json.h"

typedef enum {
    PURPOSE_SEARCH,
    PURPOSE_SHRINK,
    PURPOSE_MEASURE, /* with a fresh seed, after the schedule was chosen: an unbiased rate */
    PURPOSES,
} Purpose;

typedef struct {
    json_t *schedule;
    int number; /* from 1, in the order of first runs; 0 until then */
    int started[PURPOSES];
    int running;
    int measured, unclear; /* measuring runs that have ended, and the inconclusive among them */
    json_t *hits;          /* invariant to the number of measuring runs that violated it */
    json_t *witnesses;     /* invariant to the `seed` and `run_dir` of its first violation */
} Trial;

typedef struct Trials Trials;

Trials *trials_new(void);
void trials_free(Trials *trials);

/* The schedule's one trial, made if need be. */
Trial *trials_get(Trials *trials, json_t *schedule);

void trials_start(Trials *trials, Trial *trial, Purpose purpose);
void trial_finish(Trial *trial, Purpose purpose, const json_t *report);

int trial_runs(const Trial *trial);
int trial_hits(const Trial *trial, const char *invariant);
