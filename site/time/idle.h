/* Whether the lab has nothing to do. All of it runs on one core, the timekeeper too, so that
 * nothing in it moves while the timekeeper looks. */
#pragma once

#include <signal.h>

#include "site/time/tasks.h"

/* Binds this process, and those that it starts, to the core that the fewest labs have. */
void idle_claim_core(void);

/* Gives the other cores back. */
void idle_release_core(void);

/* Has IDLE_SIGNAL sent, which must be blocked, when the core seems to have nothing else to run.
 * That is only a hint: it may come while the lab is busy, and never on a busy machine. */
#define IDLE_SIGNAL SIGURG
void idle_ask_hint(void);

/* The proof: no thread runs, waits for the core or a disk, or has stopped for the timekeeper. */
gboolean idle_is_certain(void);
