/* One `pglab run` as a child process, watched from the loop. */
#pragma once

#include "lab/run/spec.h"
#include "report/matrix_model.h"

typedef struct Child Child;

/* Sets *news at each of its stages, and when it ends. */
Child *child_start(const RunSpec *spec, Micros timeout, gboolean *news, GError **error);
void child_free(Child *child);

/* Whether it has yet to say that its cluster is ready. */
gboolean child_booting(const Child *child);

/* Whether it skips idle time: as it was asked to, until it says otherwise. */
gboolean child_skips(const Child *child);
gboolean child_ended(const Child *child);

/* Asks it to heal, clean up and end. It is killed if that takes minutes. */
void child_stop(Child *child);

/* An ended child's verdict, in the arena, with the status that it exited with. One that gave none
 * is inconclusive, and its doubt says why. */
MatrixRun child_result(const Child *child, Arena *arena);
