/* The keys of a Patroni cluster file that shape the lab, and that Patroni never sees. */
#pragma once

#include "stacks/patroni/config.h"

/* Reads them from `sealed`, which is `file` and may be NULL, and removes them and the control
 * store's section from it. Adds to `problems`. */
void patroni_lab_keys_take(PatroniConfig *config, const Yaml *file, json_t *sealed,
                           GError **problems);

/* The same for a --set. Returns whether the key is one of them. */
gboolean patroni_lab_keys_set(PatroniConfig *config, const char *key, const Yaml *value,
                              GError **problems);
