/* The sides of a network fault, from the words that name them. */
#pragma once

#include "nemesis/fault.h"
#include "nemesis/shapes.h"

/* Reads each of `count` sides into `sets`. A fault that parts its sides may not have a node on two
 * of them: that is refused when the words show it, and otherwise fails when the step comes. But
 * where the store runs on the database nodes, `control` leaves a node to the side that names it. */
gboolean sides_read(const Fault *fault, Roles *roles, const Yaml *const *sides, guint count,
                    NodeSet *sets, GError **error);
