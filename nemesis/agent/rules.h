/* A node's wanted network, as input for iptables-restore. Only chains named PGLAB-* are written. */
#pragma once

#include "common/clock.h"
#include "common/json.h"
#include "nemesis/shapes.h"

/* NFQUEUE's queue for a peer is the first plus the peer's number. Packets that may be duplicated
 * go to a second range, whose queues copy them whole. */
enum { RULES_FIRST_QUEUE = 7600, RULES_QUEUES_IN_RANGE = SHAPE_MAX_NODES };

/* netem's class for a peer is RULES_QDISC:(this plus the peer's number). Class 1 is unimpaired. */
enum { RULES_QDISC = 0x7600, RULES_FIRST_CLASS = 2 };

typedef enum {
    RULES_INSTALL, /* also hooks the chains in */
    RULES_REPLACE,
    RULES_REMOVE, /* unhooks and deletes them */
} RulesChange;

/* For one address family, with the flapping cuts as they are at `now`. */
char *rules_text(const json_t *wanted, RulesChange change, gboolean ipv6, Micros now);

/* When a flapping cut next comes or goes; 0 if none flaps. */
Micros rules_next_change(const json_t *wanted, Micros now);
