/* The steps that choose active faults and lift them. */
#pragma once

#include "nemesis/roles.h"

/* `heal`: all, or the faults of some names or kinds. */
gboolean healing_heal(Roles *roles, const Yaml *args, GError **error);

/* `start`: the faults that ended processes on some nodes, in a chosen order. */
gboolean healing_start(Roles *roles, const Yaml *args, GError **error);

gboolean healing_all(Nemesis *nemesis, GError **error);
