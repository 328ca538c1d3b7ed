/* A consumer of a logical slot, which records each of the ledger's rows that it gets. It connects
 * again after any failure, and never makes the slot. */
#pragma once

#include "history/load.h"
#include "workload/cdc/message.h"

#define CDC_PUBLICATION "pglab"

/* The `client` of the rows by which the runner learns how far the consumer has come. */
#define CDC_MARK "mark"

typedef struct {
    const char *conninfo, *slot;
    Plugin plugin;
    SlotKind slot_kind;
    gboolean keeps_offset; /* it resumes after its own last commit, and not where the slot is */
} ConsumerOrder;
extern const Field consumer_order_fields[];

typedef struct Consumer Consumer;

/* It borrows the order's texts, and the writer. */
Consumer *consumer_start(const ConsumerOrder *order, LoadWriter *writer);

/* The highest mark that it has got, and its last error or NULL. */
gint64 consumer_mark(const Consumer *consumer);
const char *consumer_error(const Consumer *consumer);

/* Frees it. */
void consumer_stop(Consumer *consumer, StreamEnd end);
