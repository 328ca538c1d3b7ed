/* A node's wanted network, as input for iptables-restore. Only chains named PGLAB-* are written. */
#pragma once

#include "common/clock.h"
#include "common/json.h"
#include "nemesis/agent/segment.h"
#include "nemesis/shapes.h"

/* NFQUEUE's queue for a peer is the first plus the peer's number. Packets that may be duplicated
 * go to a second range, whose queues copy them whole. A third is for TCP that is only timed. */
enum { RULES_FIRST_QUEUE = 7600, RULES_QUEUES_IN_RANGE = SHAPE_MAX_NODES };
typedef enum { RULES_DEGRADED, RULES_DUPLICATED, RULES_TIMED, RULES_RANGES } RulesRange;

/* One more queue and peer number are for SYNs from anyone, which a frozen program cannot accept. */
enum { RULES_SYN_QUEUE = RULES_RANGES * RULES_QUEUES_IN_RANGE, RULES_ANYONE = SHAPE_MAX_NODES };
#define RULES_TIMED_SYNS "syns" /* a key of "timed" that asks for it */

/* netem's class for a peer is RULES_QDISC:(this plus the peer's number). Class 1 is unimpaired. */
enum { RULES_QDISC = 0x7600, RULES_FIRST_CLASS = 2 };

typedef enum {
    RULES_INSTALL, /* also hooks the chains in */
    RULES_REPLACE,
    RULES_REMOVE, /* unhooks and deletes them */
} RulesChange;

/* For one address family, with the flapping cuts as they are at `now`. */
char *rules_text(const json_t *wanted, RulesChange change, gboolean ipv6, Micros now);

/* Whether one of `cuts` drops this connection's arriving packets at `time`. */
gboolean rules_drop(const json_t *cuts, const Connection *connection, Micros time);

/* In a lab that skips, TCP from a peer goes to a queue instead of being dropped. This adds the
 * peers that `wanted` hits to `timed`, an object which rules_text reads as wanted's "timed". */
void rules_add_timed(json_t *timed, const json_t *wanted);

/* When a flapping cut next comes or goes; 0 if none flaps. */
Micros rules_next_change(const json_t *wanted, Micros now);
