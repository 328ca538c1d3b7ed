/* Upstream's pg_regress or pg_isolation_regress on a folder of tests: one process for each test, so
 * that each has a deadline, and a hung or crashed server costs only the tests under way. */
#pragma once

#include "suite/footprint.h"
#include "suite/restart.h"
#include "suite/results.h"

typedef enum { DRIVER_REGRESS, DRIVER_ISOLATION } DriverKind;

/* After the first, from the best to the worst. */
typedef enum {
    DRIVER_NOT_RUN,
    DRIVER_SAME, /* as one of its expected files */
    DRIVER_DIFFERENT,
    DRIVER_BROKE, /* the client gave up, as when it loses its connection */
    DRIVER_HUNG,
} DriverOutcome;

typedef struct {
    const char *name;
    gboolean first_lane; /* it may run in no other */
    DriverOutcome outcome;
    Micros duration;
    gboolean settled; /* the server lost its data over it, so it is not run again */
} DriverTest;

typedef struct Driver Driver;

/* `bindir` has psql and pg_config. `folder` has sql/ or specs/, expected/ and perhaps data/; the
 * driver works in a copy of it that suite/upstream/rewrite.h has edited. `footprint` is told of
 * each test that starts. */
Driver *driver_new(DriverKind kind, const char *bindir, const char *folder, Micros timeout,
                   Footprint *footprint, GError **error);
void driver_free(Driver *driver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Driver, driver_free)

/* From now on a server that a test brings down is restarted. */
void driver_use_restart(Driver *driver, Restarter restart);

/* Whether the last driver_run failed because such a restart lost the lane's database or tables. It
 * says so once. */
gboolean driver_take_wiped(Driver *driver);

/* The copy. */
const char *driver_folder(const Driver *driver);

/* The text of a test in such a folder; "" if there is none. */
char *driver_script(DriverKind kind, const char *folder, const char *name);

/* Why the test may not run on the footprint's server; or NULL. */
char *driver_refusal(const Driver *driver, const char *name);

/* Starts the progress line afresh: "WHAT: 3 of TOTAL". */
void driver_announce(Driver *driver, const char *what, guint total);

/* Fails unless the server takes a connection with the settings that pg_regress asks for. */
gboolean driver_check(const Driver *driver, const Target *target, GError **error);

/* Runs the tests in order, one at a time in each lane. A lane is an existing database, and may be
 * given more than once. Fails if interrupted, or if the server does not come back after a test. */
gboolean driver_run(Driver *driver, DriverTest *tests, guint count, const Target *const *lanes,
                    guint lane_count, GError **error);

/* The path of what the test printed when it last ran. */
char *driver_output(const Driver *driver, const char *name);

/* Adds `test` to the results; `about` gives its domain and topic. If `about` has a diff, that
 * decides ("" is a pass) instead of upstream's expected file, unless the test broke or hung. */
void driver_report(const Driver *driver, const DriverTest *test, TestResult about,
                   Results *results);
