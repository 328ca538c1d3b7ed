/* Lets this machine's programs reach a server inside a sealed site, over the agent's stream. */
#pragma once

#include "site/node.h"

typedef struct Forward Forward;

/* Listens on a PostgreSQL socket in a private folder; `node` connects on to address:5432. */
Forward *forward_new(Node *node, const char *address, GError **error);
void forward_free(Forward *forward);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forward, forward_free)

/* libpq's `host`. */
const char *forward_host(const Forward *forward);
