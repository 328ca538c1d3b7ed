/* One line of a ledger history, scanned. Its texts point into the line. */
#pragma once

#include "history/scan.h"
#include "history/source.h"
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
    RECORD_CUT_OFF, /* the start of a record */
    RECORD_DAMAGED, /* meant as a record, but unreadable */
    RECORD_START,
    RECORD_STOP,
    RECORD_WRITE,
    RECORD_READ,
    RECORD_CONNECT, /* only failures are recorded */
} RecordKind;

/* An entry of a read's `observed` or `counts`. */
typedef struct {
    ScanText writer;
    guint32 value;
    guint16 number; /* the writer's, plus one, once the ledger has looked it up */
    guint8 is_count;
    guint8 back; /* an entry this far before it has the same writer; or 0 */
} RecordEntry;

/* The entries of one block of lines. Starts zeroed; g_free its `at`. */
typedef struct {
    RecordEntry *at;
    size_t count, capacity;
    size_t last_map; /* the size of the latest `observed` or `counts` */
} RecordEntries;

typedef struct {
    ScanText client, node, server;
    ScanText error, sqlstate;
    Timestamp replied;
    Micros took;
    gint64 n; /* -1 if the records are not numbered */
    guint32 seq, timeline;
    guint32 entries; /* how many it appended */
    guint8 kind, result;
    guint8 late, warned, in_recovery;
} Record;

/* Scans a line that is not blank, appending to `entries`. */
void record_scan(const SourceLine *line, Record *record, RecordEntries *entries);

/* What a line is that could not be read as a JSON object. Records have this quoted key. */
RecordKind record_of_unreadable(const SourceLine *line, const char *key);
