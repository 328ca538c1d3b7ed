/* `pglab assess`: a matrix that grows in rounds. The cases come first; then the changes that might
 * help, and each failure again in real time; then all that helped, together. */
#pragma once

#include "lab/matrix/pool.h"
#include "lab/run/spec.h"
#include "report/assessment.h"

typedef struct {
    RunSpec spec; /* with the cluster */
    const char *const *cases;
    CaseLimits limits;
    const char *limits_file, *baseline; /* or NULL */
    int repeat, seed;                   /* 0 if not given */
    gboolean no_advice;
} AssessRequest;

/* Checks all of the request, completes its spec, and gives the first round's cells. */
Assessment *assess_plan(AssessRequest *request, GError **error);
void assess_free(Assessment *assessment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assessment, assess_free)

/* Makes the runs that `folder` lacks, and writes every form there, also after a failure. */
gboolean assess_run(Assessment *assessment, const AssessRequest *request, const char *folder,
                    const PoolLimits *limits, GError **error);

/* For assess_run: judges the runs so far, and adds the cells of round 2 or 3. */
void assess_grow(Assessment *assessment, const AssessRequest *request, int round);
