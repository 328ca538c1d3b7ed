/* TCP's keepalives and time-outs, which the kernel counts in real time, on the lab's clock. */
#pragma once

#include "site/time/filter.h"

extern const Trap socket_traps[];

/* The child has the parent's sockets too. */
void sockets_forked(const Program *parent, const Program *child);

/* Does what is due by lab_now(), and says when something next is, or NEVER. */
Micros sockets_tend(void);
