/* One violation on its way from the schedule that showed it to the fewest steps that still do. */
#pragma once

#include "lab/explore/trial.h"

typedef struct {
    char *invariant;
    Trial *first, *best;
    int number;      /* among its invariant's findings, from 1; 0 until shrinking begins */
    gboolean shrunk; /* no smaller schedule showed it, and its rate has been measured */
    double found_s, shrunk_s;
} Finding;

/* A run that is wanted. */
typedef struct {
    Trial *trial;
    Purpose purpose;
    guint32 seed;
} Errand;

/* Adopts any smaller schedule that is known to fail too. Returns whether there is a run to start
 * now; the caller chooses the seed of a measuring run. */
gboolean finding_advance(Finding *finding, Trials *trials, int repeat, Errand *errand);

json_t *finding_to_json(const Finding *finding);

/* Its scenario file. `head` holds the scenario's keys that are the same for every schedule, and
 * `arguments` are those of `pglab run` that go with it. */
char *finding_scenario(const Finding *finding, const json_t *head, const char *arguments);
