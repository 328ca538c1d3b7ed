/* The runner's end of an agent's stream, for the site's own files. */
#pragma once

#include "site/node.h"
#include "site/protocol.h"

/* As node_attach, for an agent that is no process of ours. Takes the descriptors. */
gboolean channel_open(Node *node, int in, int out, NodeSink sink, gpointer data, GError **error);

Tunnels *channel_tunnels(const Node *node);
