/* Writes a ledger client's history records. */
#pragma once

#include "common/clock.h"

/* Whatever is NULL or 0 is left out. */
typedef struct {
    const char *client, *node, *mode, *op, *result;
    gint64 number, seq;
    Micros called, answered;
    const char *server, *timeline;
    const char *warning, *error, *sqlstate;
} RecordOut;

/* Replaces `line` by the record without its closing brace, so that a read can add to it. */
void record_begin(GString *line, const RecordOut *record);

/* Adds what a read saw: `count` writers, with each one's highest seq and number of rows. */
typedef struct {
    const char *client;
    gint64 highest, rows;
} RecordSeen;
void record_add_read(GString *line, gboolean in_recovery, const RecordSeen *seen, int count);

void record_end(GString *line);
