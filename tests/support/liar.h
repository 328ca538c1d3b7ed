/* A relay in front of a real PostgreSQL that plants differences. It runs on the test's own loop. */
#pragma once

#include "suite/target.h"

typedef enum {
    LIE_REQUEST, /* `from` becomes `to` in what clients send; both are as long */
    LIE_ANSWER,  /* likewise in what the server sends */
    LIE_HANG,    /* these follow a client's message that has `from` */
    LIE_HANG_UP,
    LIE_MALFORMED,
    LIE_OVERSIZED,
    LIE_FLOOD,
} LieKind;

typedef struct {
    LieKind kind;
    const char *from, *to;
} Lie;

/* Lasts until the end of the test case, and gives the URL to reach the server through it. `lies`
 * ends with a NULL `from`, and is not copied. */
const char *liar_start(const Target *server, const Lie *lies);
