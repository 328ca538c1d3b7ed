/* One line of events.jsonl. Whoever writes or reads an event uses this struct;
 * docs/run-directory.md has the keys. An event owns nothing that it points to. */
#pragma once

#include "history/fields.h"

typedef enum {
    EVENT_UNKNOWN, /* of a later release, or of another tool */
    EVENT_SCENARIO_START,
    EVENT_SCENARIO_END,
    EVENT_CLIENTS_STARTED, /* .clients */
    EVENT_STEP,            /* .text */
    EVENT_WAIT_MISSED,     /* .missed */
    EVENT_TRIGGER,         /* .node, .trigger */
    EVENT_ROLE_RECALLED,   /* .text: a step named a role that the stack gave nobody */
    EVENT_SUITE,           /* .suite */
    EVENT_FAULT_APPLY,     /* .fault */
    EVENT_FAULT_HEAL,      /* .fault */
    EVENT_OPERATION,       /* .fault */
    EVENT_FAULT_PROBE,     /* .probe */
    EVENT_ROLE,            /* .node, .instance */
    EVENT_CLAIM,           /* .claim */
    EVENT_ROUTE,           /* .node, .route_to */
    EVENT_STALL,           /* .node, or none for the runner; .stalled */
    EVENT_SERVICE_EXIT,    /* .node, .service */
    EVENT_SERVICE_RESTART, /* .node, .service */
    EVENT_WATCHDOG_RESET,  /* .node */
    EVENT_NODE_BOOT,       /* .node: after a reset */
    EVENT_HARNESS_ERROR,   /* .text */
    EVENT_RECOVERY_WAIT,   /* .wait */
    EVENT_COLLECT_START,
    EVENT_DUMP,              /* .node, .instance */
    EVENT_DUMP_FAILED,       /* .node, .text */
    EVENT_FINAL_DUMP_FAILED, /* .text */
    EVENT_RESTORE,           /* .node, .restore */
    EVENT_TABLE_MISSING,     /* .instance: a primary that lacks the clients' table */
    EVENT_LEFT_BEHIND,       /* .text: the statement that removes what could not be */
} EventKind;

/* What the checker must know of a fault or an operation, so that it need know none by name. */
typedef enum {
    TRAIT_STAGING = 1 << 0,  /* before another fault, it only sets the stage */
    TRAIT_SWITCHES = 1 << 1, /* asks for another primary */
    TRAIT_PARTS = 1 << 2,    /* its `cuts` carry nothing, at least on some ports */
    TRAIT_FREEZES = 1 << 3,  /* stops processes without ending them */
    TRAIT_ENDS = 1 << 4,     /* ends processes */
    TRAIT_RUNS_SQL = 1 << 5, /* the scenario's own statements */
    TRAIT_FORCES = 1 << 6,   /* its switch does not wait for the standby to have all */
    TRAIT_ON_STORE = 1 << 7, /* of its nodes' programs it hits only the control store */
} FaultTrait;

typedef struct {
    gint64 number; /* from 1 */
    const char *kind, *text;
    const char *name; /* the step's `name`, if it has one */
    const char *const *nodes;
    GArray *cuts; /* NamePair: the links that it cuts or degrades */
    Micros began; /* to strike, or to lift; the event's time is when that was done */
    unsigned traits;
    gboolean whole;        /* its cuts stop all traffic, or it stops whole nodes */
    const char *statement; /* with TRAIT_RUNS_SQL */
    const char *error;     /* why an operation with `may_fail` was turned down */
    const char *mismatch;  /* how its outcome was not what its step expects */
    json_t *details;       /* more keys, which only people read */
} FaultEvent;

typedef enum { PHASE_APPLY, PHASE_HEAL } FaultPhase;

typedef struct {
    gint64 fault;
    FaultPhase phase;
    Maybe ok; /* unknown if it measured nothing */
    const char *detail;
} ProbeEvent;

typedef enum { ROLE_DOWN, ROLE_STANDBY, ROLE_PRIMARY } InstanceRole;
extern const char *const instance_role_names[];

/* What an instance says of itself over SQL. */
typedef struct {
    InstanceRole role;
    const char *server;
    gint64 timeline;        /* 0 if unknown */
    const char *sync_names; /* NULL if unknown */
    Micros last_answer;   /* the last time that it was known to be as before, if it ever answered */
    gboolean unreachable; /* with ROLE_DOWN: nothing refused us, so it may be serving others */
    gint64 rows;          /* of a dump; -1 if the event does not say */
    gboolean final;       /* this dump is the final state */
} InstanceState;

typedef struct {
    const char *primary; /* the node that clients are to be sent to, or NULL */
    const char *const *primaries, *const *synchronous;
} ClaimEvent;

/* A long-running program of the stack ended, or its restart policy started it again. */
typedef struct {
    const char *name, *part;
    gint64 status;  /* the exit status, or 128 plus the signal */
    gboolean asked; /* a fault or the lab ended it */
} ServiceEvent;

/* A `wait: {until: ...}` whose condition did not come. */
typedef struct {
    const char *until;
    Micros waited;
} MissedWait;

/* A `when` fired. The event's time is the moment. */
typedef struct {
    const char *text, *seen; /* what was waited for; the line, answer or value that came */
    double delay_ms;         /* from the moment until the node's programs stood still */
    double held_ms;          /* from then until the next step was in force */
} TriggerEvent;

typedef struct {
    gboolean passed;
    const char *summary;
    json_t *details; /* more keys, which only people read */
} SuiteEvent;

/* The wait after the last heal ended. */
typedef struct {
    gboolean converged; /* the cluster stayed whole and took writes; else the time ran out */
    Maybe whole;     /* if it ran out: NO if the cluster was not whole, YES if only writes failed */
    const char *why; /* it ran out */
    Micros waited;
    gint64 processor_percent; /* that a program got meanwhile, if it ran out; else 0 */
} RecoveryWait;

/* How far the final primary's archiver got, after its last WAL switch. */
typedef enum { ARCHIVER_BEHIND, ARCHIVER_FAILING, ARCHIVER_DONE } ArchiverState;

/* A restore from the WAL archive, whose rows were dumped as an instance's are. */
typedef struct {
    ArchiverState archiver;
    gint64 timeline; /* on which its replay ended */
    gint64 rows;
    const char *error; /* why there are none */
} RestoreEvent;

typedef struct {
    EventKind kind;
    Micros time;
    const char *node;
    union {
        const char *text, *route_to;
        const char *const *clients;
        Micros stalled; /* for how long, ending at `time` */
        struct {
            const char *scenario, *stack; /* where there is no run.json */
        } start;
        FaultEvent fault;
        ProbeEvent probe;
        InstanceState instance;
        ClaimEvent claim;
        ServiceEvent service;
        MissedWait missed;
        TriggerEvent trigger;
        SuiteEvent suite;
        RecoveryWait wait;
        RestoreEvent restore;
    };
} Event;

/* With no `time`, it is stamped now. */
json_t *event_to_json(const Event *event);
char *event_line(const Event *event);

/* Borrows from `object`. The `time` is 0 if that is unreadable. */
Event event_from_json(const json_t *object, Arena *arena);
