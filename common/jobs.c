#include "common/jobs.h"

#include "common/loop.h"

#define MOMENT MILLIS(2)

static gboolean reap(const Jobs *jobs, GPtrArray *running, GError **error) {
    for (guint i = 0; i < running->len;) {
        if (!jobs->has_ended(running->pdata[i], jobs->data))
            i++;
        else if (!jobs->finish(g_ptr_array_steal_index(running, i), jobs->data, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean admit(const Jobs *jobs, GPtrArray *running, GError **error) {
    GError *failure = NULL;
    for (gpointer job; (job = jobs->start(jobs->data, &failure));)
        g_ptr_array_add(running, job);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

gboolean jobs_run(const Jobs *jobs, GPtrArray *running, GError **error) {
    do {
        if (!reap(jobs, running, error) || !admit(jobs, running, error))
            return FALSE;
        if (!running->len)
            return TRUE;
    } while (jobs->wait ? jobs->wait(jobs->data, error) : loop_sleep(MOMENT, error));
    return FALSE;
}
