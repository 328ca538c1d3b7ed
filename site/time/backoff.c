#include "site/time/backoff.h"

#include <time.h>

#define RTO_MIN MILLIS(200)
#define RTO_MAX SECONDS(120)
#define SYN_RTO SECONDS(1)

/* What tcp_retries2 (15) and tcp_orphan_retries (8) come to. */
#define PATIENCE SECONDS(924.6)
#define PATIENCE_WHEN_CLOSED SECONDS(102.2)

enum { SYN_RETRIES = 6, WHEEL_SLOTS = 63, WHEEL_STEP = 8 };

static Micros jiffy(void) {
    static Micros length;
    struct timespec resolution;
    if (!length && clock_getres(CLOCK_MONOTONIC_COARSE, &resolution) == 0)
        length = resolution.tv_nsec / 1000;
    return CLAMP(length, MILLIS(1), MILLIS(10));
}

/* Since Linux 6.5, a SYN's first tries come a second apart. */
static int linear_syn_tries(void) {
    static int tries = -1;
    if (tries < 0)
        tries =
            g_file_test("/proc/sys/net/ipv4/tcp_syn_linear_timeouts", G_FILE_TEST_EXISTS) ? 4 : 0;
    return tries;
}

Micros backoff_timer_end(Micros now, Micros wait) {
    Micros grain = jiffy();
    while (wait >= WHEEL_SLOTS * grain)
        grain *= WHEEL_STEP;
    return ((now + wait) / grain + 1) * grain;
}

Backoff backoff_for_syn(Micros now) {
    return (Backoff){.began = now, .at = backoff_timer_end(now, SYN_RTO)};
}

Backoff backoff_for_data(Micros now, Micros round_trip) {
    Micros rto = RTO_MIN + MAX(round_trip, jiffy());
    return (Backoff){.began = now, .at = backoff_timer_end(now, rto), .rto = rto};
}

/* The first try for data is the tail loss probe, after which the wait does not double. */
void backoff_advance(Backoff *backoff) {
    int doublings = ++backoff->tries - (backoff->rto ? 1 : linear_syn_tries());
    Micros wait = (backoff->rto ? backoff->rto : SYN_RTO) << CLAMP(doublings, 0, 10);
    backoff->at = backoff_timer_end(backoff->at, MIN(wait, RTO_MAX));
}

gboolean backoff_has_timed_out(const Backoff *backoff) {
    return backoff->tries > 1;
}

gboolean backoff_is_over(const Backoff *backoff, gboolean closed) {
    if (!backoff->rto)
        return backoff->tries >= SYN_RETRIES + linear_syn_tries();
    return backoff->at - backoff->began >= (closed ? PATIENCE_WHEN_CLOSED : PATIENCE);
}
