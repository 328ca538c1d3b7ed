/* One run of one probe, on a connection of its own, as a state machine on the main loop. */
#pragma once

#include "suite/footprint.h"
#include "suite/probe/expand.h"
#include "suite/probe/probe.h"
#include "suite/results.h"
#include "suite/target.h"

typedef struct Trial Trial;

typedef struct {
    const Probe *probe;
    const Target *target;
    const Placeholders *values;
    Footprint *footprint;   /* is told of each statement that succeeds */
    Micros timeout;         /* for all up to the verdict, and once more for the teardown */
    gboolean hide_public;   /* the run's schema is alone on the search path, as in every teardown */
    gboolean no_schema;     /* the run has none, so the search path is left alone */
    gboolean pooled;        /* the target keeps no session state */
    gboolean teardown_only; /* to clear up after a trial that broke */
} TrialSpec;

/* What the spec points to must outlive it. */
Trial *trial_start(const TrialSpec *spec);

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
