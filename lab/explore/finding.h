/* One failure on its way from the schedule that showed it to the fewest steps that still do, by the
 * same cause. */
#pragma once

#include "lab/explore/trial.h"

typedef struct {
    RunFailure failure;
    ScheduleTrial *first, *best;
    int number;       /* among its symptom's findings, from 1; 0 until shrinking begins */
    gboolean shrunk;  /* no smaller schedule showed it, and its rate has been measured */
    gboolean settled; /* it was seen in real time, has had all its tries there, or is shared */
    gboolean pending; /* with --against: the other side has yet to have its tries */
    const ScheduleTrial *shared; /* on this one, the other side showed it too; or NULL */
    json_t *also;                /* the other schedules that the search found for this cause */
    double found_s, shrunk_s;
} ExploreFinding;

ExploreFinding *finding_new(RunFailure failure, ScheduleTrial *trial, double now_s);
void finding_free(ExploreFinding *finding);

/* A run that is wanted. */
typedef struct {
    ScheduleTrial *trial;
    Purpose purpose;
    guint32 seed;
} SearchJob;

/* Adopts any smaller schedule that is known to fail too. Returns whether there is a run to start
 * now; the caller chooses the seed of a measuring run. */
gboolean finding_advance(ExploreFinding *finding, Trials *trials, int repeat, SearchJob *job);

/* Runs a schedule of it on the other side until that has `tries` verdicts, or shows the symptom
 * and so settles it. */
typedef enum { COMPARISON_WANTS_RUN, COMPARISON_WAITS, COMPARISON_IS_OVER } Comparison;
Comparison finding_compare(ExploreFinding *finding, ScheduleTrial *trial, int tries,
                           SearchJob *job);

/* How many of those tries the smallest schedule needs; 0 if it fails too seldom to be compared. */
int finding_tries_to_compare(const ExploreFinding *finding, int repeat);

/* For one that is to shrink no further: settles it, or returns whether there is a run in real time
 * to start now. */
gboolean finding_confirm(ExploreFinding *finding, SearchJob *job);

/* Whether it was seen in real time, and not on the other side. Only then is it reported. */
gboolean finding_is_real(const ExploreFinding *finding);

/* The schedule that stands for it: the smallest, unless real time showed only the first. */
const ScheduleTrial *finding_trial(const ExploreFinding *finding);

/* But for its files and command. It borrows from the trials. */
FindingSummary finding_summary(const ExploreFinding *finding, Arena *arena);

/* Its scenario file. `head` holds the scenario's keys that are the same for every schedule, and
 * `command` is what runs it. */
char *finding_scenario(const ExploreFinding *finding, const json_t *head, const char *command);
