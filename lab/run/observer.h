/* Keeps up with a running lab: what the stack claims, what SQL says, and who acks. It moves each
 * node's route as far as that node could know, and draws the live line. */
#pragma once

#include "lab/run/run.h"

Observer *observer_start(Run *run, const Claims *claims);
void observer_free(Observer *observer);

/* The last that the stack said. */
const Claims *observer_claims(const Observer *observer);

/* What the i-th database node's instance last said over SQL: "primary", "standby" or "down". */
const char *observer_role(const Observer *observer, guint i);

/* Whether a write called after `since` was cleanly acked: to the i-th node's clients, or to any for
 * -1. */
gboolean observer_acked(const Observer *observer, int i, Micros since);

/* How many reigns, each a server on a timeline, have acked; and the highest timeline among them. */
guint observer_reigns(const Observer *observer);
gint64 observer_highest_timeline(const Observer *observer);

/* How the lab's own questions reach the i-th node's instance; NULL if it is nowhere. */
char *observer_conninfo(const Run *run, const Claims *claims, guint i);
