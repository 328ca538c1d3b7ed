/* The runner's end of an agent's stream, for the site's own files. */
#pragma once

#include "site/node.h"
#include "site/protocol.h"

Tunnels *channel_tunnels(const Node *node);
