/* The runner's end of an agent's stream, for the site's own files. */
#pragma once

#include "site/node.h"
#include "site/protocol.h"

/* `done` gets the result, or NULL for any failure;. */
typedef void (*CallDone)(json_t *result, gpointer data);
void call_then(Call *call, CallDone done, gpointer data);

Tunnels *channel_tunnels(const Node *node);
