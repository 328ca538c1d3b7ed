/* A small failover manager, whose timers give a run's true figures. A keeper beside each instance
 * reports to the monitor on the control node, and each report is answered with the present order.
 *
 *   0 s    the primary is lost
 *   1.5 s  its keeper, with no order since then, fences it
 *   1.7 s  the monitor declares a vacancy, and the standbys stop receiving WAL
 *   2 s    the most advanced one is promoted, read-only, and the others follow it
 *   3 s    it opens for writes
 *
 * The last second hides how long the promotion, the standbys and the clients' route really take. */
#pragma once

#include "stacks/planted/defects.h"
#include "stacks/stack.h"

#define MANAGER_BEAT MILLIS(20)
#define MANAGER_LEASE MILLIS(1500)
#define MANAGER_VACANCY MILLIS(1700)
#define MANAGER_PROMOTION SECONDS(2)
#define MANAGER_OPENING SECONDS(1) /* after any promotion or start of a primary */
#define MANAGER_PATIENCE SECONDS(1)

#define MANAGER_COMMAND "planted"
#define MANAGER_KEEPER "keeper" /* also its application_name */
#define MANAGER_MONITOR "monitor"

/* An administrator writes an instance's number, from 1, into this file in the monitor's folder. */
#define MANAGER_SWITCHOVER_FILE "switchover"

enum { MANAGER_PORT = 7700, NOBODY = -1 };

typedef enum { STANDBY_NO, STANDBY_FOLLOWING, STANDBY_DETACHED } StandbyState;

/* Both ends are one binary, so these two go over UDP as they are. */
typedef struct {
    int instance;
    Micros sent; /* on the keeper's clock */
    gint64 term; /* of the order that the keeper has */
    StandbyState standby;
    gint64 position; /* how much WAL a standby has */
} Report;

typedef struct {
    gint64 term;         /* grows whenever `primary` changes */
    int primary;         /* NOBODY during a vacancy */
    gint64 fork;         /* the primary's position when it was elected, or 0 */
    gboolean step_down;  /* the primary is to shut down cleanly */
    Micros report_sent;  /* of the report that this answers: the lease counts from then */
    Micros since_return; /* of the last lost node; negative if none has returned */
} KeeperOrder;

typedef struct {
    int self; /* a keeper's instance */
    int count;
    char **addresses;
    const char *monitor, *bindir, *dir;
    Defect defect;
    int socket;
} Manager;

/* Is the keeper or the monitor, as `role` says, until it is killed. `settings` is a YAML map. */
gboolean manager_main(const char *role, const char *settings, GError **error);

gboolean keeper_main(Manager *manager, GError **error);
gboolean monitor_main(Manager *manager, GError **error);

/* Neither waits. Receiving gives whether a message of that size had come. */
void manager_send(const Manager *manager, const char *address, const void *message, size_t size);
gboolean manager_receive(const Manager *manager, void *message, size_t size);

gboolean manager_has(const Manager *manager, Flaw flaw);

/* Whether `flaw` is planted and its relapse is on, with `spare` time left of it. */
gboolean manager_relapses(const Manager *manager, Flaw flaw, const KeeperOrder *order,
                          Micros spare);

/* The superuser's conninfo for an instance. */
char *manager_conninfo(const Manager *manager, int instance);

/* The lab stamps each line with the run's clock. */
#define MANAGER_LOG_PREFIX "manager: "
#define manager_log(format, ...) g_printerr(MANAGER_LOG_PREFIX format "\n", ##__VA_ARGS__)
