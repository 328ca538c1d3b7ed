/* From a cluster's files and each --set to one dynamic configuration, the sections of each member,
 * and the lab's own keys; all sealed. A file is a node's patroni.yml, a part that all nodes share,
 * or the dynamic configuration alone. */
#pragma once

#include "stacks/patroni/config.h"

/* Fills in `config` even where it fails. */
gboolean patroni_files_read(Deployment *deployment, PatroniConfig *config, GError **error);

/* Where a dotted key of a member, or with -1 of the dynamic configuration, was given. */
const Yaml *patroni_place_of(Deployment *deployment, int member, const char *key);

/* Whether that place is a --set. */
static inline gboolean patroni_is_by_hand(const Yaml *place) {
    return place->line == 0;
}
