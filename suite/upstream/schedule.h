/* Upstream's schedule: groups of tests, in order. The tests of a group may run at once. */
#pragma once

#include "suite/upstream/driver.h"

#define SCHEDULE_TIMEOUT SECONDS(300)

typedef struct {
    GArray *tests;  /* DriverTest */
    GArray *groups; /* guint: the size of each */
    GStringChunk *names;
    gboolean has_gaps; /* tests that others may build on were left out */
} Schedule;

/* Reads the "test:" lines of `folder`/`file`. */
Schedule *schedule_read(const char *folder, const char *file, GError **error);
void schedule_free(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)

/* The tests for which `keep` holds, none of them run yet. */
Schedule *schedule_filter(const Schedule *schedule,
                          gboolean (*keep)(guint index, const char *name, gpointer data),
                          gpointer data);

/* Adds a test in a group of its own. */
void schedule_add(Schedule *schedule, const char *name);

DriverTest *schedule_test(const Schedule *schedule, guint index);

/* Forgets the outcomes of all tests but the settled ones. */
void schedule_reset(Schedule *schedule);

/* Runs it in one database, up to `width` tests at once. With `tangled`, it stops and sets that when
 * several tests broke or hung side by side, since one of them may have brought down the others. */
gboolean schedule_run(Schedule *schedule, Driver *driver, const Target *target, guint width,
                      gboolean *tangled, GError **error);
