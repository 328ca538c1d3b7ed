/* A pod's network namespace, for an agent that sees its node's processes. */
#pragma once

#include <glib.h>

/* Moves the calling thread into the one that has this IPv4 address. A socket that is made there
 * stays there. */
gboolean pod_network_enter(const char *address, GError **error);
void pod_network_leave(void);
