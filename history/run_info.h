/* run.json: what was run, on what, and what the stack says of itself. It owns nothing that it
 * points to. */
#pragma once

#include "history/fields.h"

enum { RUNDIR_FORMAT = 1 };

typedef struct {
    Micros horizon;  /* the longest chain of its timers: a failover that will come has come */
    Micros notice;   /* by when its reaction to a fault shows, if before the horizon; or 0 */
    Micros loop;     /* the period of its control loop, against which --seed shifts the fault */
    Micros settle;   /* how long after a fault has ended it may still react to it */
    Micros recovery; /* how long it may take to be whole again after the heal */
} Timers;

/* What the user can change, each as a sentence that names the key and the value for this stack,
 * such as "Set synchronous_mode: true and synchronous_mode_strict: true". NULL where the cluster
 * already has it, or the stack has no such setting. */
typedef struct {
    const char *synchronous; /* so that every commit waits for a standby, also when none is left */
    const char *commit;      /* so that commits wait at all: synchronous_commit */
    const char *fsync;
    const char *fencing;    /* so that an old primary stops in time */
    const char *rejoin;     /* so that a former primary is rewound or rebuilt */
    const char *failover;   /* so that the stack fails over at all */
    const char *candidates; /* so that more standbys may take over */
    const char *slots;      /* so that a logical slot outlives its server */
} Remedies;

/* What a user would report although it breaks no invariant, or besides one. */
typedef enum {
    INCIDENT_NO_FAILOVER,
    INCIDENT_NEEDLESS_DEMOTION,
    INCIDENT_REFUSED_OPERATION,
    INCIDENT_AGENT_CRASH,
    INCIDENT_NEVER_REJOINED,
    INCIDENT_KINDS,
} IncidentKind;
extern const char *const incident_names[];

typedef enum {
    GIVEN_NO_STORE = 1 << 0,        /* the node may have lacked the control store's majority */
    GIVEN_NO_PEER = 1 << 1,         /* or some other database node */
    GIVEN_STILL_NAMED = 1 << 2,     /* the stack went on naming the old primary */
    GIVEN_PRIMARY_RUNS = 1 << 3,    /* the one that it named answered as a primary */
    GIVEN_FORMER_PRIMARY = 1 << 4,  /* the node was a primary before */
    GIVEN_PRIMARY_HARMED = 1 << 5,  /* the named one is no primary, or was struck or cut off */
    GIVEN_BRIEF_OUTAGE = 1 << 6,    /* the clients had been down for less than a horizon */
    GIVEN_STORE_REACHED = 1 << 7,   /* the named primary ran, and was not cut off from the store */
    GIVEN_STANDBY_REACHED = 1 << 8, /* or from the standby that could have taken over */
} Circumstance;

/* An incident that the stack documents as its design. */
typedef struct {
    IncidentKind incident;
    unsigned given; /* each of these Circumstances */
    /* If not NULL, a regular expression that a log line of that time, the operation's error or the
     * text of an earlier change of settings must match. */
    const char *sign;
    const char *why;
} DesignRule;

/* What a change of the settings is tried for. */
typedef enum {
    AIM_LOSS,
    AIM_DOWNTIME,
    AIM_STORE_DOWNTIME, /* downtime, but only that for want of the control store */
    AIM_RECOVERY,
    AIM_SPLIT_BRAIN,
    AIM_TIMERS
} ChangeAim;

/* A remedy, or other timers, in a form that the lab can try. */
typedef struct {
    ChangeAim aim;
    const char *title;
    const char *place; /* where the user makes it, such as "In the Cluster's spec" */
    json_t *set;       /* as --set takes them; empty for the timers that the cluster has */
} SettingChange;
extern const Field setting_change_fields[];

/* Its settings, each as KEY=VALUE. */
char **setting_change_pairs(const SettingChange *change);

typedef struct {
    const char *name, *address;
    gboolean database, control;
    const char *zone, *alias; /* or NULL */
} NodeInfo;

/* How the lab differs from the user's files. */
typedef struct {
    const char *key;
    const char *yours, *lab; /* in words; no secret */
    gboolean may_change_verdict;
} Difference;
extern const Field difference_fields[];

/* How a run's clock went: as the machine's, or forward over the time in which the lab was idle. */
typedef enum { LAB_TIME_REAL, LAB_TIME_SKIP } LabTime;
extern const char *const lab_time_names[];

/* The first four are the parts of `total`, on the lab's clock. */
typedef struct {
    Micros queued; /* for other labs' boots */
    Micros setup, steps, recovery, total;
    Micros wall; /* `total` on the machine's clock */
} Timing;
extern const Field timing_fields[];

typedef struct {
    gint64 format;
    const char *release;
    const char *scenario, *description, *stack, *site, *cluster, *route;
    gint64 seed;
    LabTime time;
    const char *why_real; /* if it was asked to skip, and did not */
    json_t *set, *workload;
    json_t *expect; /* checker/expect.h reads it */
    const char *const *command;
    GArray *nodes;       /* NodeInfo */
    const char *archive; /* the node with the WAL archive, if there is one */
    gboolean any_node_acks;
    gboolean users_cluster; /* the cluster is a file of the user's */
    GArray *differences;    /* Difference */

    /* From the deployed stack. */
    json_t *versions, *settings;
    Timers timers;
    Remedies remedies;
    GArray *changes;              /* SettingChange, or NULL */
    const char *never_fails_over; /* why, if its design or its settings rule a failover out */
    const char *log_words;   /* a regular expression for the log lines that are worth showing */
    const char *crash_words; /* the same for those that show a fault in the HA agent's own code */
    GArray *design;          /* DesignRule; NULL if the stack declares none */

    Micros phase; /* the seeded wait before the first fault */
    Timing timing;
} RunInfo;

json_t *run_info_to_json(const RunInfo *info);

/* Borrows from `object`, which may be NULL. */
RunInfo run_info_from_json(const json_t *object, Arena *arena);

/* The `site` of `pglab watch`: the cluster is somebody else's, and all that is known of it came
 * through URLs. */
#define SITE_OUTSIDE "outside"
static inline gboolean site_is_outside(const char *site) {
    return g_strcmp0(site, SITE_OUTSIDE) == 0;
}

/* The workload that ran beside the ledger, or "ledger". */
const char *run_info_workload(const RunInfo *info);

/* One of PostgreSQL's settings on the primary, before the first fault; NULL if it is not known. */
const char *run_info_setting(const RunInfo *info, const char *name);
gboolean run_info_setting_is(const RunInfo *info, const char *name, const char *value);

/* Reads `run_dir`/run.json into the arena. If there is none, `format` is 0. */
gboolean run_info_read(RunInfo *info, const char *run_dir, Arena *arena, GError **error);
