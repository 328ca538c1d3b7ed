/* The options that list-append, rw-register and bank share. */
#pragma once

#include "common/clock.h"
#include "common/json.h"

typedef struct {
    const char *begin; /* the statement that starts a transaction on the primary */
    const char *begin_on_standby;
    const char *model; /* what the history must satisfy */
    int clients;       /* on each node */
    int rate;          /* transactions a second, of each client */
    int keys;          /* in use at a time; a bank's accounts */
    gboolean standby_reads;
    Micros cancel_after; /* 0 for never */
} TxnOptions;

extern const char *const txn_option_keys[];

gboolean txn_options_read(const json_t *given, TxnOptions *options, GError **error);
