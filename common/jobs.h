/* Runs jobs side by side: labs, upstream's tests, probes. The caller says what a job is, and when
 * there is room for one. Its functions are called outside the loop's callbacks, so they may wait.
 */
#pragma once

#include <glib.h>

typedef struct {
    /* Starts a job and returns it; NULL if none may start now, or with an error. */
    gpointer (*start)(gpointer data, GError **error);

    gboolean (*has_ended)(gpointer job, gpointer data);

    /* Takes a job that has ended. FALSE ends the work. */
    gboolean (*finish)(gpointer job, gpointer data, GError **error);

    /* Waits before the next look at the jobs; if NULL, for a moment. FALSE ends the work. */
    gboolean (*wait)(gpointer data, GError **error);

    gpointer data;
} Jobs;

/* Returns TRUE once no job runs and none starts. `running` has the jobs under way, oldest first;
 * after FALSE, those in it are the caller's to stop. */
gboolean jobs_run(const Jobs *jobs, GPtrArray *running, GError **error);
