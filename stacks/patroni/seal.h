/* The one way by which a user's patroni.yml enters the lab. A value passes only if its place and
 * its shape rule out a command, a file, an address and a password; any other becomes "***". All
 * else reads the result, which a run directory can therefore keep. */
#pragma once

#include "common/yaml.h"

#define PATRONI_HIDDEN "***"

/* The file as JSON. What only hidden values told is added as the lab's own keys: the PostgreSQL
 * major, and that the control store is on the database nodes. Sealing the result changes nothing.
 */
json_t *patroni_seal(const Yaml *file);

/* The value of a --set, whose key has neither "bootstrap.dcs." nor "nodes.NAME." before it. */
json_t *patroni_seal_override(const char *key, const Yaml *value);

gboolean patroni_is_hidden(const json_t *value);

/* The sections that name a control store, in the order in which Patroni tries them. */
extern const char *const patroni_store_sections[];
