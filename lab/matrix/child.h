/* One `pglab run` as a child process, watched from the loop. */
#pragma once

#include "common/clock.h"
#include "common/json.h"

typedef struct Child Child;

Child *child_start(const char *const *argv, Micros timeout, GError **error);
void child_free(Child *child);

/* Whether it has yet to say that its cluster is ready. */
gboolean child_booting(const Child *child);
gboolean child_ended(const Child *child);

/* Asks it to heal, clean up and end. It is killed if that takes minutes. */
void child_stop(Child *child);

/* An ended child's report, with its `exit` status. One that gave none gets an inconclusive report
 * with its last words as the reason. */
json_t *child_report(const Child *child);
