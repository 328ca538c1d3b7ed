/* One run of one probe, on a connection of its own, as a state machine on the main loop. */
#pragma once

#include "suite/probe/expand.h"
#include "suite/probe/probe.h"
#include "suite/results.h"
#include "suite/target.h"

typedef struct Trial Trial;

/* `timeout` is for all up to the verdict, and once more for the teardown. With `teardown_only` it
 * clears up after a trial that broke. The arguments must outlive it. */
Trial *trial_start(const Probe *probe, const Target *target, const Placeholders *values,
                   Micros timeout, gboolean teardown_only);

/* Cancels what is still running. */
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

gboolean trial_ended(const Trial *trial);

/* It lost its connection or ran out of time, so its teardown may not have run. */
gboolean trial_broke(const Trial *trial);

/* Its strings last as long as the trial. */
TestResult trial_result(const Trial *trial);

/* A probe's place and weight, with no outcome. */
TestResult trial_describe(const Probe *probe);
