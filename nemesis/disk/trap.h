/* The disk faults for a program that makes its own system calls: a seccomp filter hands each of its
 * syncs to the node's agent, which lets it go on, holds it or fails it. */
#pragma once

#include <glib.h>

#include "nemesis/disk/state.h"

/* From now on, the programs of this part have their syncs treated as `state` says. */
gboolean trap_syncs(const char *part, const DiskState *state, GError **error);

/* After a change of that state. As in the library, it ends a delay. */
void trap_reconsider(void);
