/* What the kernel says of this node's listening TCP sockets. */
#pragma once

#include <glib.h>

/* Whether the port has as many connections waiting to be accepted as it may, so that the kernel
 * drops a SYN for it. */
gboolean listener_is_full(guint16 port);
