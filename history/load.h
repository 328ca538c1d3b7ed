/* What a load beside the ledger did on one node: load/NAME-NODE.jsonl. Such a load is the user's
 * script or command, the writer of WAL, or the consumer of the change stream. */
#pragma once

#include "history/fields.h"

#define LOAD_FOLDER "load"
#define LOAD_CDC "cdc"

typedef enum {
    LOAD_UNKNOWN,
    LOAD_START,
    LOAD_OK,
    LOAD_ERROR,
    LOAD_RESTART,
    LOAD_STOP,
} LoadRecordKind;

typedef enum { SLOT_PLAIN, SLOT_PERMANENT, SLOT_FAILOVER } SlotKind;
extern const char *const slot_kind_names[];

/* How the change stream ended. */
typedef enum {
    STREAM_UNFINISHED,
    STREAM_DRAINED, /* it gave a row that the final primary had written after all others */
    STREAM_SLOT_MISSING,
    STREAM_SLOT_INVALID,
} StreamEnd;
extern const char *const stream_end_names[];

typedef struct {
    LoadRecordKind kind;
    Micros time;
    Micros since;                /* of a LOAD_OK that stands for a stretch of time; else 0 */
    gint64 count;                /* of successes or errors; of a LOAD_STOP, the records before it */
    const char *text, *sqlstate; /* of an error */

    /* Of the change stream. */
    const char *row; /* of a LOAD_OK: its id, as in the final state */
    const char *slot;
    SlotKind slot_kind;
    gboolean keeps_offset;
    StreamEnd end;
} LoadRecord;
extern const Field load_record_fields[];

typedef struct {
    char *file;
    void (*sink)(const char *file, const char *line, size_t length);
    gint64 records;
} LoadWriter;

LoadWriter load_writer_new(const char *name, const char *node,
                           void (*sink)(const char *file, const char *line, size_t length));

/* Stamps the record with the present time. */
void load_write(LoadWriter *writer, LoadRecord record);

typedef struct {
    const char *name, *node;
    GArray *records; /* LoadRecord */
    gboolean whole;  /* it runs from a start to a stop, and nothing is missing */
} LoadLog;

/* An array of LoadLog, by name and node. Only a file that cannot be read is an error. */
GArray *load_logs_read(const char *run_dir, Arena *arena, GError **error);
