/* The wait after the last heal. It ends when the cluster has stayed whole and taken writes for as
 * long as the stack's timers could still react, or when the time for that has run out. */
#pragma once

#include "lab/run/run.h"

/* Fills in all but `waited`. If the time ran out and `whole` is unknown, the lab could not find
 * out. Fails only if the run has. */
gboolean recovery_wait(Run *run, RecoveryWait *wait, GError **error);

/* Whether SQL and the stack both say at present that the cluster is whole. */
gboolean recovery_is_whole(Run *run, GError **why_not);
