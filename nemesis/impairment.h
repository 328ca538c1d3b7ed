/* How a degraded link treats packets. The options are netem's, and mean the same without it. */
#pragma once

#include "common/clock.h"
#include "common/json.h"

/* A link holds this many packets at most, and drops the rest. */
enum { IMPAIRMENT_MAX_HELD = 10000 };

typedef struct {
    Micros delay, jitter;            /* each packet waits for delay, give or take up to jitter */
    double loss, duplicate, reorder; /* chances from 0 to 1; a reordered packet does not wait */
    gint64 rate;                     /* bits a second; 0 for no limit */
} Impairment;

/* Adds `other`, as if packets met both. */
void impairment_add(Impairment *sum, const Impairment *other);

json_t *impairment_to_json(const Impairment *impairment);
Impairment impairment_from_json(json_t *object);

/* How long `bytes` take at its rate. */
Micros impairment_transmit_time(const Impairment *impairment, gint64 bytes);
