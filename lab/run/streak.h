/* Whether writes on new connections have gone on without a break: the probes' tries in, an answer
 * out. */
#pragma once

#include "lab/agent/messages.h"

typedef struct {
    Micros began;       /* when the first write that counts was acked, or 0 */
    Micros called;      /* the newest such write */
    const char *broken; /* why, or NULL */
} WriteStreak;

typedef struct {
    Micros since;    /* only what was called from then on counts */
    Micros known;    /* every try that ended until then is there */
    Micros window;   /* most tries must succeed in the last so long */
    Micros silence;  /* the longest time without an ack */
    GArray *tries;   /* FreshTry */
    GArray *on_open; /* Micros: when writes were called that were acked on any connection */
} WriteLog;

/* Acks on open connections stand in for the probes' while those find no free slot. */
WriteStreak streak_of_writes(const WriteLog *log);
