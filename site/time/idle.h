/* The proof that the lab has nothing to do. */
#pragma once

#include "site/time/tasks.h"

/* No thread runs, waits for the core or a disk, or has stopped for the timekeeper. */
gboolean lab_is_idle(void);
