/* One line of a ledger history, scanned. Its texts point into the line. */
#pragma once

#include "history/scan.h"
#include "history/timestamp.h"

/* What is known of a write, from the weakest promise to the strongest. */
typedef enum {
    RESULT_FAIL,
    RESULT_INFO,
    RESULT_WARNING,
    RESULT_LATE_OK,
    RESULT_OK,
    RESULT_COUNT,
} Result;

typedef enum {
    RECORD_NOISE,   /* a line of some other log */
    RECORD_DAMAGED, /* meant as a record, but unreadable */
    RECORD_START,
    RECORD_STOP,
    RECORD_WRITE,
    RECORD_READ,
    RECORD_OTHER,
} RecordKind;

/* An entry of a read's `observed` or `counts`. */
typedef struct {
    ScanText writer;
    guint32 value;
    gboolean is_count;
} RecordEntry;

typedef struct {
    ScanText client, node, server;
    Timestamp replied;
    Micros took;
    gint64 n; /* -1 if the records are not numbered */
    guint32 seq, timeline;
    guint32 entries; /* how many it appended */
    guint8 kind, result;
    guint8 late, warned, in_recovery;
} Record;

/* Scans a line that is not blank, appending to an array of RecordEntry. */
void record_scan(const char *text, size_t length, Record *record, GArray *entries);

/* Whether a line that could not be read was meant as a JSON object with this quoted key. */
gboolean record_is_damaged(const char *text, size_t length, const char *key);
