/* What the checker says of one run: report.json, which docs/report.md describes key by key.
 * Members that end in _s are seconds, to a tenth, and NAN where there is none. A moment counts from
 * the first fault. */
#pragma once

#include "common/array.h"
#include "common/error.h"
#include "history/event.h"
#include "history/load.h"
#include "history/run_info.h"

typedef enum {
    RULING_NONE, /* not judged: the run had no such workload */
    RULING_HOLDS,
    RULING_VIOLATED,
    RULING_INCONCLUSIVE,
    RULING_NOT_APPLICABLE,
} Ruling;
extern const char *const ruling_names[];

/* checker/invariants.c has a row for each. */
typedef enum {
    INVARIANT_DURABILITY,
    INVARIANT_SINGLE_ACKER,
    INVARIANT_UNEXPECTED_ROW,
    INVARIANT_RECOVERY,
    INVARIANT_CONVERGENCE,
    INVARIANT_ISOLATION,
    INVARIANT_ARCHIVE,
    INVARIANT_CHANGE_STREAM,
    INVARIANT_COUNT,
} InvariantId;
extern const char *const invariant_names[];

typedef struct {
    Ruling ruling;
    /* Only if it is violated. */
    const char *text;
    const char *where; /* who and when, such as "acked by n1 from +0.0 s to +24.5 s"; or NULL */
    json_t *evidence;  /* the writes, rows or reigns that prove it, for people */
} Judgement;

/* Why the evidence cannot support "holds". */
typedef enum {
    DOUBT_INCOMPLETE, /* some evidence that an invariant needs is missing */
    DOUBT_CUT_SHORT,  /* the run was interrupted, or the lab failed */
    DOUBT_STALL,
    DOUBT_FAULT,   /* it did not take effect, or did not lift */
    DOUBT_HISTORY, /* records are missing or damaged */
    DOUBT_NO_ACKS,
    DOUBT_FINAL_STATE,
    DOUBT_UNSETTLED, /* the run ended before the cluster had shown what it would do */
    DOUBT_OWN_DOING, /* the lab or the scenario may have done it, and not the stack */
} DoubtCode;

typedef struct {
    DoubtCode code;
    const char *text;
} Doubt;

/* Why a run shows less than it seems to. checker/caveats.c has a row for each. */
typedef enum {
    CAVEAT_OTHER, /* of a later release */
    CAVEAT_NO_FAILOVER,
    CAVEAT_WAIT_MISSED,
    CAVEAT_NO_LAG,
    CAVEAT_ERASED_READS,
    CAVEAT_TWO_PRIMARIES,
    CAVEAT_CONNECTIONS_REFUSED,
    CAVEAT_OPERATION_REFUSED,
    CAVEAT_FAULT_UNMEASURED,
    CAVEAT_SERVICE_DIED,
    CAVEAT_TABLE_TOUCHED,
    CAVEAT_DIFFERENCES,
    CAVEAT_ENDED_EARLY,
    CAVEAT_ONE_URL,
    CAVEAT_OUT_OF_SIGHT,
    CAVEAT_STALLED,
    CAVEAT_TABLE_ERASED,
    CAVEAT_LEFT_BEHIND,
    CAVEAT_ERASED_CHANGES,
    CAVEAT_LOAD_STUCK,
    CAVEAT_ROLE_RECALLED,
    CAVEAT_COUNT,
} CaveatCode;
extern const char *const caveat_names[];

typedef struct {
    CaveatCode code;
    const char *text;
} Caveat;

typedef enum {
    ENDED_BY_NONE,
    ENDED_BY_FAILOVER,
    ENDED_BY_ITSELF,
    ENDED_BY_HEAL,
    ENDED_BY_NEVER
} EndedBy;
extern const char *const ended_by_names[];

typedef enum { ON_ALL_CONNECTIONS, ON_OPEN_CONNECTIONS, ON_NEW_CONNECTIONS } Connections;

/* A time in which the clients that the faults left with the cluster got no ack that survived, or
 * most of their writes failed. */
typedef struct {
    double start_s, seconds;
    EndedBy ended_by;
    Connections connections;
    double failed_percent; /* of the writes that were answered, if some got through; else NAN */
    const char *error;     /* what those clients were told most often, or NULL */
} Outage;

typedef struct {
    const char *sqlstate, *message;
    gint64 count;
    double first_s, last_s;
} ErrorCount;

typedef struct {
    double start_s, seconds;
} Period;
extern const Field period_fields[];

typedef struct {
    gint64 number;
    const char *kind, *text;
    double start_s, seconds; /* NAN seconds: it was never healed */
} FaultSummary;

typedef struct {
    IncidentKind kind;
    const char *node;
    double at_s;
    const char *text;
    const char *cause;  /* the same in every run in which it came about in the same way */
    const char *design; /* how the stack's documentation explains it; NULL if it is a finding */
} Incident;

/* A node's watchdog reset it. */
typedef struct {
    const char *node;
    double at_s;
} Reset;

/* A server on a timeline, which is -1 if unknown. */
typedef struct {
    const char *server;
    gint64 timeline;
} ServerTimeline;

typedef struct {
    ServerTimeline by;
    gint64 acks;
    double first_ack_s, last_ack_s, last_called_s;
    const char *first_acked, *last_called; /* the rows that prove an overlap */
} ReignSummary;
extern const Field reign_fields[];

typedef struct {
    double at_s;       /* the new primary's first ack */
    double promoted_s; /* when it first answered as a primary */
    ServerTimeline from, to;
    double old_primary_serving_s;
    gboolean needless;
    gboolean after_heal; /* a fault that outlasted the stack's timers had to end first */
} Failover;

/* A standby became a primary, and acknowledged no write as one. */
typedef struct {
    const char *node;
    double promoted_s;
} SilentPromotion;

typedef struct {
    double start_s, seconds;
    gint64 percent_of_fault;
} Gap;

typedef struct {
    gboolean known;
    double outage_s, longest_gap_s;
    gint64 percent_of_fault;
    GArray *gaps; /* Gap */
} GapSummary;

/* The gaps between any clean acks, and between those that were kept. */
typedef struct {
    const char *const *nodes;
    GapSummary any, surviving;
} SideGaps;

typedef struct {
    const char *node;
    InstanceRole role;
    gint64 timeline, rows, missing_rows, extra_rows; /* -1 if unknown */
    const char *error;
} FinalInstance;
extern const Field final_instance_fields[];

typedef struct {
    const char *node, *claimed, *sql;
    double start_s, seconds;
} DeniedClaim;

typedef struct {
    double at_s;
    const char *node;
    gint64 from, to;
} TimelineRegression;

typedef struct {
    const char *server;
    gint64 count;
    double first_s, last_s;
} UnreplicatedAcks;

typedef struct {
    gint64 kept, erased;
} Fate;

typedef struct {
    gint64 reads, stale;
    double worst_s;
} Staleness;

/* A load beside the ledger, on one node. */
typedef struct {
    const char *name, *node;
    gint64 successes, restarts;
    double longest_gap_s;
    gboolean stuck; /* its last gap lasted to the end of the run */
    GArray *gaps;   /* Period */
    GArray *errors; /* ErrorCount, the most frequent first */
} LoadSummary;

/* The counts are of the ledger's writes. */
typedef struct {
    gboolean known;
    const char *slot;
    SlotKind kind;
    gboolean keeps_offset;
    StreamEnd end;
    gint64 delivered, repeated, erased, missed;
} ChangeStream;

typedef struct {
    Arena *arena; /* owns all of it */

    Ruling ruling;
    const char *summary;
    Judgement invariants[INVARIANT_COUNT];
    GArray *doubts, *caveats;
    GPtrArray *advice; /* sentences */
    GArray *incidents;
    gint64 findings[INCIDENT_KINDS]; /* how many of them the design does not explain */

    /* Against the scenario's expectations; unknown if the run records none. */
    Maybe expected;
    GPtrArray *mismatches; /* sentences */
    ExitStatus status;     /* of `pglab run` */

    /* The three answers. */
    double loss_window_s, two_primaries_s;
    Outage downtime; /* the longest */

    const char *scenario, *stack, *site, *cluster, *run_dir;
    gint64 seed;
    LabTime time;
    const char *why_real;
    Timing timing;
    GArray *differences; /* NULL unless the cluster is the user's */
    GArray *faults;      /* FaultSummary */
    double fault_seconds;
    GArray *resets; /* Reset */

    struct {
        gint64 ok, ok_warning, late_ok, info, fail;
    } writes;
    gint64 final_rows; /* -1 if the final state is in doubt */
    gint64 lost_clean_acks, duplicated_rows, unexpected_rows;
    Fate cancelled_sync, indeterminate;
    gint64 unreplicated_acks; /* -1 if the cluster began asynchronous */
    GArray *unreplicated_by_server;
    GArray *instances; /* FinalInstance */
    GArray *errors;    /* ErrorCount, the most frequent first */

    GArray *outages;
    SideGaps availability; /* of all clients */
    GArray *sides;         /* SideGaps */
    double first_ack_after_heal_s, commit_latency_ms;

    GArray *reigns, *failovers, *silent_promotions;
    GArray *two_primaries, *dual_acks; /* Period */
    double dual_ack_s, takeover_s, old_primary_last_ack_s, old_primary_serving_s;
    gint64 needless_failovers;
    GArray *denied_claims, *timeline_regressions;
    const char *const *sequence;

    gint64 reads, reads_of_erased_writes, reads_going_backwards, reads_with_holes;
    Staleness stale_on_primary, stale_on_standby;

    GArray *loads; /* LoadSummary; NULL if there are none */
    ChangeStream change_stream;

    gint64 records;
    struct {
        gint64 noise, torn, damaged;
    } skipped;
    json_t *isolation; /* the transaction checker's report, or NULL */
} Verdict;

/* Inconclusive, with every list empty and every figure unknown. */
Verdict *verdict_new(void);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)

json_t *verdict_to_json(const Verdict *verdict);

/* NULL unless `report` has a verdict. A figure that an earlier release did not give is unknown. */
Verdict *verdict_from_json(json_t *report);

/* Adds the doubt unless it is there. `text` is copied. */
void verdict_add_doubt(Verdict *verdict, DoubtCode code, const char *text);

/* The first with this code, or NULL. */
const Doubt *verdict_doubt(const Verdict *verdict, DoubtCode code);
const Caveat *verdict_caveat(const Verdict *verdict, CaveatCode code);

/* Whether another node took over without a heal having to come first. */
gboolean verdict_failed_over(const Verdict *verdict);

/* Whom it hit, such as "most writes on new connections". */
const char *outage_subject(const Outage *outage);

/* Whether it would have gone on: only the heal, or the end of the run, stopped the count. */
static inline gboolean outage_is_lower_bound(const Outage *outage) {
    return outage->ended_by == ENDED_BY_HEAL || outage->ended_by == ENDED_BY_NEVER;
}

/* The exit status of `pglab check`, which asks nothing of the scenario. */
ExitStatus verdict_check_status(const Verdict *verdict);

/* Refuses a dotted path of report.json that is no number and no list. */
gboolean verdict_check_figure(const char *path, GError **error);

static inline gint64 verdict_acks(const Verdict *verdict) {
    return verdict->writes.ok + verdict->writes.late_ok;
}
