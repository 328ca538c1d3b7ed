/* The last check of a run with a WAL archive: a restore from it. */
#pragma once

#include "lab/run/run.h"

/* After the final dump, which came from `primary`. A restore that fails is recorded, and is no
 * error. Without an archive it does nothing. */
gboolean restore_run(Run *run, Node *primary, GError **error);
