#include "common/heartbeat.h"

#include "common/loop.h"

#define PERIOD MILLIS(200)
#define LEAST_STALL SECONDS(1)

Micros heartbeat_stalled(Heartbeat *heartbeat) {
    Micros late = clock_now() - heartbeat->last_beat - PERIOD;
    heartbeat->last_beat = clock_now();
    if (heartbeat->timer && late > LEAST_STALL) {
        heartbeat->total += late;
        heartbeat->stalled(late, heartbeat->data);
    }
    return heartbeat->total;
}

static gboolean beat(gpointer heartbeat) {
    heartbeat_stalled(heartbeat);
    return G_SOURCE_CONTINUE;
}

void heartbeat_start(Heartbeat *heartbeat, void (*stalled)(Micros, gpointer), gpointer data) {
    *heartbeat = (Heartbeat){.stalled = stalled,
                             .data = data,
                             .last_beat = clock_now(),
                             .timer = loop_on_beat(PERIOD, beat, heartbeat)};
}

void heartbeat_stop(Heartbeat *heartbeat) {
    heartbeat_stalled(heartbeat);
    loop_cancel(&heartbeat->timer);
}
