/* Which WAL archive a Patroni cluster gets. The files' own commands are sealed, and never run. */
#pragma once

#include "stacks/patroni/config.h"

/* The lab's keys `archive` and `archive_restore`. */
gboolean patroni_archive_read_mode(PatroniConfig *config, const Yaml *value, GError **error);
gboolean patroni_archive_read_restore(PatroniConfig *config, const Yaml *value, GError **error);

/* Finds out what the sealed files do with WAL. */
void patroni_archive_find(PatroniConfig *config);

/* After the other nodes: plans an archive if the files or the lab's keys ask for one, and takes the
 * settings that it replaces out of the configuration. */
gboolean patroni_archive_plan(Deployment *deployment, GError **error);

/* Once Patroni has said what the configuration means: puts the lab's commands into it. */
void patroni_archive_configure(Deployment *deployment);
