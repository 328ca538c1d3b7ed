/* `when`: aims the next step at a moment. The node that sees the moment stops its own programs at
 * once, as at a breakpoint, and they go on when the fault is in force. */
#pragma once

#include "nemesis/fault.h"

/* The label of the node on which the last trigger fired. */
#define TRIGGER_NODE "that-node"

gboolean trigger_check(Nemesis *nemesis, const Yaml *args, GError **error);

/* Returns when it has fired. If it never does, that is recorded, and a failure unless the step is
 * `optional`. */
gboolean trigger_await(Nemesis *nemesis, const Yaml *args, Micros horizon, GError **error);

/* Lets the programs go on, and records the trigger. It does nothing unless one holds them. */
gboolean trigger_release(Nemesis *nemesis, GError **error);
