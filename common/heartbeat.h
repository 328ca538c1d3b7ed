/* Notices when this process has had no processor time for over a second. */
#pragma once

#include "common/clock.h"

typedef struct {
    void (*stalled)(Micros length, gpointer data); /* a stall has just ended */
    gpointer data;
    Micros total; /* of all stalls */
    Micros last_beat;
    guint timer;
} Heartbeat;

void heartbeat_start(Heartbeat *heartbeat, void (*stalled)(Micros, gpointer), gpointer data);
void heartbeat_stop(Heartbeat *heartbeat);

/* The length of all stalls so far, one that ended just now included. */
Micros heartbeat_stalled(Heartbeat *heartbeat);
