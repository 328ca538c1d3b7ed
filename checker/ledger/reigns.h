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

/* As above, but each is split at its silences even if it has a timeline. */
GArray *spells_from_ledger(const Ledger *ledger);

/* Whether each certainly acked a write that was called after the other's first ack came back. */
gboolean reigns_overlap(const Reign *a, const Reign *b, Micros resolution);
