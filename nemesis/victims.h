/* The processes that a fault hits on its node, as the runner sees them. */
#pragma once

#include "nemesis/fault.h"
#include "nemesis/processes.h"

typedef struct {
    int count;  /* ever among them */
    int alive;  /* of those */
    int frozen; /* of those */
    int held;   /* of those, because a fault wants it */
    guint kinds;
    gboolean relapsed; /* a service of the node has ended by itself since a heal started it */
} Census;

struct Victims {
    guint kinds;
    Census hit;
};

/* Gives the fault its `victims`, which are in its state; reads `process`, and writes "VERB the
 * agent on n1". */
gboolean victims_plan(Fault *fault, Victims *victims, Roles *roles, const char *verb,
                      GError **error);

/* The arguments by which the node's agent finds processes of `kinds`. */
json_t *victims_wanted(const Fault *fault, guint kinds);

/* Has the node's agent act on the fault's victims, and counts them.
 *   freeze, terminate, kill: processes of `kinds` join them and get the signal
 *   note: processes of `kinds` become the victims, unharmed
 *   thaw, count: `kinds` does not matter
 *   find: counts the processes of `kinds` instead
 * The agent also learns what the active faults keep down, and starts what they no longer do. */
gboolean victims_act(Fault *fault, const char *action, guint kinds, Census *census, GError **error);

/* Waits until `settled` holds for the victims. */
gboolean victims_await(Fault *fault, const char *what, gboolean (*settled)(const Census *census),
                       Micros timeout, GError **error);

gboolean victims_gone(const Census *census);

/* Fails if the fault found nothing to hit, unless another had ended it already or the scenario
 * allows that. */
gboolean victims_found(Fault *fault, GString *seen, GError **error);

/* The `heal` and `probe` of every fault that ends processes. */
gboolean victims_revive(Fault *fault, GError **error);
gboolean victims_probe_ended(Fault *fault, gboolean applied, GString *seen, GError **error);
