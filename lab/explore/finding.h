/* One violation on its way from the schedule that showed it to the fewest steps that still do. */
#pragma once

#include "lab/explore/trial.h"

typedef struct {
    InvariantId invariant;
    ScheduleTrial *first, *best;
    int number;       /* among its invariant's findings, from 1; 0 until shrinking begins */
    gboolean shrunk;  /* no smaller schedule showed it, and its rate has been measured */
    gboolean settled; /* it was seen in real time, or has had all its tries there */
    double found_s, shrunk_s;
} ExploreFinding;

/* A run that is wanted. */
typedef struct {
    ScheduleTrial *trial;
    Purpose purpose;
    guint32 seed;
} SearchJob;

/* Adopts any smaller schedule that is known to fail too. Returns whether there is a run to start
 * now; the caller chooses the seed of a measuring run. */
gboolean finding_advance(ExploreFinding *finding, Trials *trials, int repeat, SearchJob *job);

/* For one that is to shrink no further: settles it, or returns whether there is a run in real time
 * to start now. */
gboolean finding_confirm(ExploreFinding *finding, SearchJob *job);

/* Whether it was seen in real time. Only then is it reported as a finding. */
gboolean finding_is_real(const ExploreFinding *finding);

/* The schedule that stands for it: the smallest, unless real time showed only the first. */
const ScheduleTrial *finding_trial(const ExploreFinding *finding);

/* But for its file and command. It borrows from the trials. */
FindingSummary finding_summary(const ExploreFinding *finding, Arena *arena);

/* Its scenario file. `head` holds the scenario's keys that are the same for every schedule, and
 * `command` is what runs it. */
char *finding_scenario(const ExploreFinding *finding, const json_t *head, const char *command);
