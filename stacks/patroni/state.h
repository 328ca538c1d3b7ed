/* What Patroni's keys say, whichever store holds them. `keys` has the text of each, by its name
 * below the scope: "leader", "sync", "members/NAME". `names` is an array with each database node's
 * member, or null where it has none. */
#pragma once

#include "stacks/patroni/config.h"

/* One of the keys, as the JSON that it holds; or NULL. */
json_t *patroni_key_parsed(const json_t *keys, const char *key);

/* Adds the roles to claims that have their instances. */
void patroni_read_roles(const json_t *keys, const json_t *names, Claims *claims);

/* Whether the keys list every member as running, and the standbys that `config` asks for. Until
 * they do, Patroni would not promote those that PostgreSQL waits for. */
gboolean patroni_has_recorded(const PatroniConfig *config, const json_t *keys, const json_t *names,
                              GError **why_not);
