/* From a Cluster manifest, shipped or the user's own, to the spec that the lab deploys. */
#pragma once

#include "stacks/stack.h"

/* The manifest's spec with the overrides, whose keys are below `spec`. What ties it to another
 * place (backups, secrets, scheduling, other clusters) is taken out and named in `left_out`, and
 * its memory is fitted to the lab. */
json_t *cnpg_spec(const Yaml *manifest, const json_t *overrides, json_t *left_out, GError **error);

/* How many seconds a stopping instance lets open sessions go on. */
int cnpg_spec_smart_shutdown(const json_t *spec);

/* Copies the settings that decide a failover from the `live` spec, and fails if one differs from
 * what was `asked`. */
gboolean cnpg_spec_settings(const json_t *asked, const json_t *live, json_t *settings,
                            GError **error);

/* Makes a Cluster's smartShutdownTimeout the one that takes effect, for the timers. */
void cnpg_spec_make_effective(json_t *cluster);

/* Sets the deployment's remedies that are the operator's own settings, from the `live` spec. */
void cnpg_find_remedies(Deployment *deployment, const json_t *live);
