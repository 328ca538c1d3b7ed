/* A scenario's steps. `wait`, `repeat` and `suite` are carried out here, the rest by the nemesis.
 */
#pragma once

#include "lab/run/run.h"

gboolean steps_run(Run *run, GError **error);
