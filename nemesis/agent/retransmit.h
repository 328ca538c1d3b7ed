/* TCP's retransmissions on the lab's clock, as the receiving node sees them. A segment that a
 * fault loses is held instead, until the sender would have got it through; what the sender's
 * kernel repeats meanwhile, by its real timers, is dropped. This is the model alone: a packet is
 * whatever the caller says, and gets exactly one verdict. */
#pragma once

#include "common/clock.h"
#include "nemesis/agent/segment.h"

/* The links towards this node. */
typedef struct {
    /* Also asked about times to come, as far as the faults now in force tell. */
    gboolean (*is_cut)(const Connection *connection, Micros time);
    /* A new draw for each call. */
    gboolean (*loses)(const Connection *connection);
    /* Whether the kernel would now drop a SYN, for want of room to accept it. */
    gboolean (*is_full)(const Connection *connection);
    Micros (*round_trip)(const Connection *connection);
    void (*verdict)(gpointer packet, gboolean passes);
} RetransmitLinks;

typedef struct Retransmitter Retransmitter;

Retransmitter *retransmit_new(const RetransmitLinks *links);

/* Drops what it holds. */
void retransmit_free(Retransmitter *model);

void retransmit_arriving(Retransmitter *model, const Segment *segment, gpointer packet, Micros now);

/* For a cut of one way only, in which what this node sends would go on arriving: a sender that
 * hears no acknowledgement stops at its time-out. */
void retransmit_leaving(Retransmitter *model, const Segment *segment, gpointer packet, Micros now);

/* For the moments before a cut of both ways. Linux delays its ACKs, so the cut finds the latest
 * data unacknowledged, and the sender's backoff counts from that. A lab that skips sends them at
 * once; in its place, the next retransmit_cuts_changed holds a packet that is NULL. */
#define DELAYED_ACK MILLIS(40)
void retransmit_expect_cut(Retransmitter *model);

/* Whether it remembers nothing, so that packets on whole links may go round it. */
gboolean retransmit_is_idle(const Retransmitter *model);

/* Makes the tries that are due, and returns when the next is; 0 if there is none. Call it just
 * before the cuts change, and retransmit_cuts_changed after. */
Micros retransmit_run(Retransmitter *model, Micros now);
void retransmit_cuts_changed(Retransmitter *model, Micros now);
