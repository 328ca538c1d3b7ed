#include "site/time/sockets.h"

const Trap socket_traps[] = {{0}};

void sockets_forked(const Program *parent G_GNUC_UNUSED, const Program *child G_GNUC_UNUSED) {
}

Micros sockets_tend(void) {
    return NEVER;
}
