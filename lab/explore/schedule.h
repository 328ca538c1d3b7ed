/* A schedule is a scenario's steps as a JSON array, without the final heal. An episode is one fault
 * with the waits and heals that follow it. */
#pragma once

#include "common/json.h"

gboolean schedule_is_fault(const json_t *step);

/* An array of episodes. Steps before the first fault do nothing, and are left out. */
json_t *schedule_split(const json_t *schedule);
json_t *schedule_join(const json_t *episodes);

/* Whether the schedule has all of the other's faults, in their order. */
gboolean schedule_includes(const json_t *schedule, const json_t *other);

/* Smaller schedules, in SCHEDULE_CUTS ever finer cuts: each fault alone, then without one episode,
 * then without one step. */
enum { SCHEDULE_CUTS = 3 };
json_t *schedule_smaller(const json_t *schedule, int cut);

/* The steps as flow-style YAML, with `separator` between them. */
char *schedule_text(const json_t *schedule, const char *separator);

/* A whole scenario file: the keys of `head`, then the steps and a final heal, then `expect`, which
 * may be NULL. */
char *schedule_scenario(const json_t *schedule, const json_t *head, const json_t *expect);
