/* When Linux's TCP sends a lost segment again, and when it gives up, at a new network namespace's
 * settings. The kernel keeps these timers in real time, so a lab that skips works them out. */
#pragma once

#include "common/clock.h"

typedef struct {
    Micros began; /* when the segment was first sent */
    Micros at;    /* the next try */
    Micros rto;   /* 0 for a SYN, which has a schedule of its own */
    int tries;    /* made so far */
} Backoff;

Backoff backoff_for_syn(Micros now);
Backoff backoff_for_data(Micros now, Micros round_trip);

/* The try at `at` has failed. */
void backoff_advance(Backoff *backoff);

/* Whether the sender has met its time-out, after which it sends nothing new. */
gboolean backoff_has_timed_out(const Backoff *backoff);

/* Whether the sender gives up at `at` instead of trying. It does so sooner with a socket that its
 * program has `closed`. */
gboolean backoff_is_over(const Backoff *backoff, gboolean closed);

/* When a kernel timer that is set at `now` fires: up to an eighth late, as long ones are coarse. */
Micros backoff_timer_end(Micros now, Micros wait);
