/* Who acknowledged writes, and when. A reign is one server on one timeline; without timelines, one
 * server's clean acks up to a silence of over 10 s. */
#pragma once

#include "history/ledger/ledger.h"

typedef struct {
    guint16 server;
    guint32 timeline;
    guint64 acks;
    Micros first_ack, last_ack;
    Micros last_call; /* of a write that it acked */
    /* The two writes that prove an overlap. */
    const Client *first_client, *last_client;
    guint32 first_seq, last_seq;
} Reign;

/* An array of Reign, by first ack. */
GArray *reigns_from_ledger(const Ledger *ledger);

/* As above, but each is split wherever it paused. */
GArray *reigns_between_pauses(const Ledger *ledger);

/* When it was last seen to acknowledge: a reply that a partition held up does not prolong it. */
Micros reign_until(const Reign *reign);

/* Whether each certainly acked a write that was called after the other's first ack came back. */
gboolean reigns_overlap(const Reign *a, const Reign *b, Micros resolution);
