/* The few schedules that together have covered the most, soonest. A later search begins with them.
 */
#pragma once

#include "common/json.h"

enum { MOST_OPENERS = 8 };

/* `openers` is an array of {steps, covers, seconds}, in which each adds the most, for its length,
 * to those before it. A run joins them if it earns a place. `covers` is a set: an object with the
 * features as its keys. */
void openers_offer(json_t *openers, json_t *schedule, json_t *covers, double seconds);
