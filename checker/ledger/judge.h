/* What the parts of the ledger's checker share: the report that they fill in, and its words. */
#pragma once

#include "checker/ledger/evidence.h"

/* A list of evidence stops here; the counts beside it go on. */
enum { MOST_LISTED = 100 };

typedef struct {
    const Evidence *run;
    json_t *report;
    gboolean doubtful;      /* nothing can be said to hold */
    gboolean history_whole; /* no record is missing */
    gboolean fair_recovery; /* the lab did its part after the last heal */
} Judge;

/* Each fills in its part of the report. The first comes first. */
void judge_completeness(Judge *judge);
void judge_rows(Judge *judge);
void judge_ackers(Judge *judge);
void judge_recovery(Judge *judge);
void judge_convergence(Judge *judge);
gboolean judge_isolation(Judge *judge, GError **error);
void measure_availability(Judge *judge);
void measure_failovers(Judge *judge);
void measure_reads(Judge *judge);
void measure_roles(Judge *judge);
void measure_unreplicated_acks(Judge *judge);

/* Adds `summary` and `advice` to a report that has its verdict. */
void judge_summarize(Judge *judge);

/* An invariant's outcome. "Holds" becomes "inconclusive" in a doubtful run. */
void judge_holds(Judge *judge, const char *invariant);
void judge_not_applicable(Judge *judge, const char *invariant);

/* `reason` may be NULL if one was given already. */
void judge_inconclusive(Judge *judge, const char *invariant, const char *reason);

/* Takes `evidence`, an object, and adds the sentence to it as `text`. */
void judge_violated(Judge *judge, const char *invariant, json_t *evidence, const char *text);

/* Adds to `reasons`, once. */
void judge_reason(Judge *judge, const char *reason);

/* Sets a dotted path of the report. */
void judge_count(Judge *judge, const char *path, guint64 count);

/* To a tenth of a second: a length of time, and a time's distance from the first fault. */
json_t *json_seconds(Micros length);
json_t *judge_offset(const Judge *judge, Micros time);

/* {server, timeline}. */
json_t *judge_acker(const Judge *judge, guint16 server, guint32 timeline);

json_t *json_row_id(const Client *client, guint32 seq);

/* Appends unless the list is full. Takes `item`. */
void list_add(json_t *list, json_t *item);

/* Appends "1 row" or "1,200 rows"; `many` is the plural. */
void append_count(GString *text, guint64 count, const char *one, const char *many);
