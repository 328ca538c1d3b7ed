/* What a run made the stack say: the search's measure of how much of it has been tried. */
#pragma once

#include "common/json.h"

typedef struct {
    json_t *messages; /* each kind of log message, as a key */
    json_t *orders;   /* each key message that followed another node's, with that one, as a key */

    /* The moments at which a fault could be aimed, in order. Each has `step`, the wait in which
     * an unusual message first came; `log`, a pattern for it; and `key`, if reports show it. */
    json_t *cues;
    double seconds; /* on the lab's clock, with the set-up */
} Coverage;

/* It is empty for a run that left no directory. */
Coverage coverage_read(const char *run_dir);
void coverage_clear(Coverage *coverage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Coverage, coverage_clear)
