/* One question to several nodes, again and again, such that a dead one holds nobody up. */
#pragma once

#include "stacks/stack.h"

/* How long a node may take; the calls of `ask` are to have this time-out. */
#define POLL_TIMEOUT MILLIS(1500)

typedef struct Poll Poll;

typedef Call *(*PollAsk)(Node *node, gpointer data);

/* `answers` has each node's newest result, in order, or null where its last question failed.
 * `error` is the newest failure, if there was one. */
typedef void (*PollDone)(const json_t *answers, const GError *error, gpointer data);

/* Takes `nodes`. */
Poll *poll_new(GPtrArray *nodes, PollAsk ask, PollDone done, gpointer data);

/* No callback follows. */
void poll_free(Poll *poll);

/* Asks each node that owes no answer. `done` is called once, from the loop: when all have answered,
 * or a moment after the first has. A slow node's answer then counts the next time. */
void poll_begin(Poll *poll);
