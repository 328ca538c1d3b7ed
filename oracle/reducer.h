/* Shrinks a script while its last statement still shows what it showed. */
#pragma once

#include "oracle/script.h"

typedef gboolean (*StillFails)(const Script *script, gpointer data);

/* Changes `script` in place, until no one step makes it shorter. No candidate is tried twice. */
void reducer_shrink(Script *script, StillFails still_fails, gpointer data);
