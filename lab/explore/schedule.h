/* A schedule is a scenario's steps as a JSON array, without the final heal. An episode is one fault
 * with the waits, triggers and heals that follow it. */
#pragma once

#include "common/json.h"

gboolean schedule_is_fault(const json_t *step);

/* A fault that is an administrator's order, and has no heal. */
gboolean schedule_is_operation(const json_t *fault);

/* Any item of an array that has some. */
size_t schedule_pick_index(const json_t *array, GRand *rand);
json_t *schedule_pick(const json_t *array, GRand *rand);

/* An array of episodes. Steps before the first fault do nothing, and are left out. */
json_t *schedule_split(const json_t *schedule);
json_t *schedule_join(const json_t *episodes);

/* Whether the schedule has all of the other's faults, in their order. */
gboolean schedule_includes(const json_t *schedule, const json_t *other);

/* Smaller schedules, in ever finer cuts. `cues` are those of a run of this one; see coverage.h. */
typedef enum {
    CUT_TO_ONE_FAULT,
    CUT_EPISODE,
    CUT_STEP,
    CUT_TO_TRIGGER, /* a wait before a further step ends with the last message that came in it */
    CUT_IN_HALF,    /* a wait */
    SCHEDULE_CUTS,
} ScheduleCut;
json_t *schedule_smaller(const json_t *schedule, ScheduleCut cut, const json_t *cues);

/* The step that waits for a cue's message. */
json_t *schedule_trigger(const json_t *cue);

/* A copy of a fault in which the one node that it names is `to`, if that was one of `from`. */
json_t *schedule_retarget(const json_t *fault, const char *const *from, const char *to);

/* The steps as flow-style YAML, with `separator` between them. */
char *schedule_text(const json_t *schedule, const char *separator);

/* A whole scenario file: the keys of `head`, then the steps and a final heal, then `expect`, which
 * may be NULL. */
char *schedule_scenario(const json_t *schedule, const json_t *head, const json_t *expect);
