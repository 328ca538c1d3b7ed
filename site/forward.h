/* Lets this machine's programs reach a server inside a sealed site, over the agent's stream. */
#pragma once

#include "site/node.h"

typedef struct Forward Forward;

/* Listens on the PostgreSQL socket of `port` in a private folder; `node` connects on to `address`.
 */
Forward *forward_new(Node *node, const char *address, int port, GError **error);
void forward_free(Forward *forward);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forward, forward_free)

/* libpq's `host`. */
const char *forward_host(const Forward *forward);
