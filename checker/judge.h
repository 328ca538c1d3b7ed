/* What the checker's passes share. First all is measured, each pass into its own members of the
 * verdict; then each invariant is judged; then the caveats, the advice and the expectations. */
#pragma once

#include <math.h>

#include "checker/evidence.h"
#include "checker/verdict.h"

/* A list of evidence stops here; the counts beside it go on. */
enum { MOST_LISTED = 100 };

/* Shorter stalls of the machine, and silences, are small beside any stack's failure detection. */
#define LONGEST_HARMLESS_STALL SECONDS(3)

typedef struct {
    const Evidence *run;
    Verdict *verdict;
    Arena *arena;           /* the verdict's */
    gboolean doubtful;      /* nothing can be said to hold */
    gboolean history_whole; /* no record is missing */
    gboolean fair_recovery; /* the lab did its part after the last heal */

    /* Measured for the invariants, beyond what the verdict shows. */
    Judgement durability, unexpected_rows, single_acker; /* as far as the ledger alone decides */
    GArray *takeovers;                                   /* Micros: each new primary's first ack */
    Outage last_outage;                                  /* the one that the run ended in */
    Micros last_good_ack;   /* before that; TIME_NEVER if there is none */
    gboolean ended_crowded; /* its clients were mostly told that there is no room */
    guint outages_after_heal;
    Spans stalls, dual_acks, old_primary_serving;
} Judge;

/* In the order in which they need each other. */
void measure_completeness(Judge *judge);
void measure_rows(Judge *judge);
void measure_ackers(Judge *judge);
void measure_failovers(Judge *judge);
void measure_two_primaries(Judge *judge);
void measure_downtime(Judge *judge);
void measure_availability(Judge *judge);
void measure_errors(Judge *judge);
void measure_commit_latency(Judge *judge);
void measure_roles(Judge *judge);
void measure_unreplicated_acks(Judge *judge);

/* It takes as long as all of those, so it runs beside them, and may not use the arena. */
void measure_reads(Judge *judge);

gboolean judge_durability(Judge *judge, GError **error);
gboolean judge_single_acker(Judge *judge, GError **error);
gboolean judge_unexpected_rows(Judge *judge, GError **error);
gboolean judge_recovery(Judge *judge, GError **error);
gboolean judge_convergence(Judge *judge, GError **error);
gboolean judge_isolation(Judge *judge, GError **error);
gboolean judge_archive(Judge *judge, GError **error);

/* After the invariants. */
void judge_incidents(Judge *judge);
void judge_caveats(Judge *judge);

/* The summary, and the advice. */
void judge_summarize(Judge *judge);

/* Each returns TRUE, to end an invariant's judge. "Holds" is "inconclusive" in a doubtful run. */
gboolean judge_rule(Judge *judge, InvariantId id, Ruling ruling);
gboolean judge_adopt(Judge *judge, InvariantId id, Judgement judgement);
gboolean judge_doubt(Judge *judge, InvariantId id, DoubtCode code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Takes `evidence`, which may be NULL, and copies `text`. */
Judgement judge_violation(const Judge *judge, const char *text, json_t *evidence);

/* To a tenth of a second: a length of time, and a moment's distance from the first fault. */
double tenths(Micros length);
double judge_offset(const Judge *judge, Micros time);

/* Adds each of the spans to a list of Period, and gives their length. */
double judge_periods(const Judge *judge, const Spans *spans, GArray *periods);

ServerTimeline judge_acker(const Judge *judge, guint16 server, guint32 timeline);
const char *judge_row_id(const Judge *judge, const Client *client, guint32 seq);

/* A copy that lasts as long as the verdict. */
const char *judge_text(const Judge *judge, const char *text);

/* "1 row" or "1,200 rows". */
const char *judge_count(const Judge *judge, guint64 count, const char *one, const char *many);

/* Appends a struct to a list of evidence, unless that is full. */
void evidence_add(json_t *list, const Field *fields, gconstpointer item);
