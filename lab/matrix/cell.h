/* One thing to run. Its `request` holds the arguments of `pglab run` by name: `scenario`, `stack`,
 * `cluster`, the flags, and maps under `set` and `workload-set`. */
#pragma once

#include "common/json.h"

enum { CELL_MOST_SEED = 1000000000 };

/* Checks the request as `run` would. A cell that its stack cannot do has the reason in
 * `unsupported`. The others have a `digest` of all that they read. */
json_t *cell_new(json_t *request, GError **error);

/* The request's flags and settings in a line, without secrets: how it differs from its config. */
json_t *cell_variant(const json_t *request);

/* The request of a run.json's `command`. */
json_t *cell_request_of(const json_t *command);

gboolean cell_is_local(const json_t *cell);

/* Each as --NAME=VALUE, so without the scenario. */
void cell_add_options(const json_t *request, gboolean with_secrets, GStrvBuilder *arguments);

/* The flags that take one value: `site`, `route`, `workload`, `hold`, and the stacks' own. */
char **cell_flag_names(void);

/* The keys that hold a map. NULL-ended. */
extern const char *const cell_map_names[];

/* A command's own options, then the flags and maps, whose values will go into `request`. For
 * g_free. */
GOptionEntry *cell_option_entries(GArray *own, json_t *request);
