/* What the stages of the transaction checker know of a history, and what they have found. */
#pragma once

#include "checker/txn/model.h"
#include "history/txn/history.h"

/* Why one transaction precedes another. */
typedef enum {
    EDGE_WW,          /* the second appended after the first */
    EDGE_WR,          /* the second read what the first wrote */
    EDGE_RW,          /* the first read a state from before the second's write */
    EDGE_RW_PROCESS,  /* the same, where a register's writes are ordered by their process */
    EDGE_RW_REALTIME, /* or by the clock */
    EDGE_PROCESS,
    EDGE_REALTIME,
    EDGE_ONWARD, /* out of a junction, continuing the edge that led into it */
} EdgeKind;

static inline gboolean edge_is_rw(EdgeKind kind) {
    return kind >= EDGE_RW && kind <= EDGE_RW_REALTIME;
}

typedef struct {
    EdgeKind kind;
    Id from, to;       /* transactions */
    Id from_op, to_op; /* the operations that show it, if any */
} Step;

/* An anomaly that is no cycle. */
typedef struct {
    Id op;      /* the read that shows it */
    Id other;   /* the operation that it conflicts with, if any */
    Id version; /* the part of the read that matters, if any; for wrong-total, the audit */
} Case;

enum { CASES_KEPT = 3 };

typedef struct {
    Id count;
    Case cases[CASES_KEPT];
    GArray *cycle; /* of Step: the shortest found */
} Finding;

typedef struct {
    const TxnHistory *history;

    /* By operation: */
    Id *previous;   /* its transaction's previous operation on the key */
    Id *next_write; /* and next write of it */
    /* By transaction: its reads are left out, for it saw a cancelled-sync commit that is gone. */
    guint8 *set_aside;
    /* By key: */
    Id *final_read, *longest;
    /* By value: */
    guint8 *seen, *in_final;
    /* By version: */
    Id *witness; /* a read of it or of a longer one; NO_ID if all are set aside */
    Id *sound;   /* itself, less any last elements that are aborted, repeated or unwritten */

    Finding findings[ANOMALY_COUNT][ORDER_COUNT];
} Analysis;

/* The stages: versions.c, and then side by side reads.c and cycles.c, which note different
 * anomalies. */
void analysis_trace_versions(Analysis *analysis);
void analysis_check_reads(Analysis *analysis);

/* Looks for the cycles that `model` forbids, or with NULL for all. If the history has one, one is
 * found. */
void analysis_find_cycles(Analysis *analysis, const TxnModel *model);

/* Does `job` beside the caller, until analysis_join; for a small history, where a thread costs more
 * than the job, at once. */
static inline GThread *analysis_aside(Analysis *analysis, GThreadFunc job) {
    if (analysis->history->ops.count >= 1000)
        return g_thread_new("analysis", job, analysis);
    job(analysis);
    return NULL;
}

static inline void analysis_join(GThread *aside) {
    if (aside)
        g_thread_join(aside);
}

static inline void analysis_note(Analysis *analysis, Anomaly anomaly, Case found) {
    Finding *finding = &analysis->findings[anomaly][ORDER_NONE];
    if (finding->count < CASES_KEPT)
        finding->cases[finding->count] = found;
    finding->count++;
}

/* The version that the operation read, if it is a read that counts; else NO_ID. */
static inline Id analysis_read(const Analysis *analysis, Id op) {
    const TxnOp *read = &analysis->history->ops.at[op];
    return analysis->set_aside[read->txn] ? NO_ID : read->version;
}

/* The operation that wrote the version's last element, or NO_ID. */
static inline Id version_write(const TxnHistory *history, Id version) {
    Id value = history->versions.at[version].value;
    return value == NO_ID ? NO_ID : history->values.at[value].write;
}

static inline const Txn *txn_of(const TxnHistory *history, Id op) {
    return &history->txns.at[history->ops.at[op].txn];
}

/* Whether `first` had committed when `second` was invoked. */
static inline gboolean txn_precedes(const TxnHistory *history, Id first, Id second) {
    return history->txns.at[first].next <= second;
}
