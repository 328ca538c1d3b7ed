/* The options that stacks and sites bring to a command line. Their callbacks get the `data` of
 * command_parse_into. */
#pragma once

#include "site/site.h"

/* A command's own options (may be NULL), as a zero-ended array of GOptionEntry. */
GArray *option_entries_new(const GOptionEntry *own);

/* Adds an option that goes to `take`, unless its name is there already. Returns whether it did. */
gboolean option_add(GArray *entries, const Option *option, GOptionArgFunc take);

/* Adds those of the NULL-ended `tables`, and gives `take` what the environment has as $PGLAB_NAME.
 * Takes `entries`, and returns them for g_free. */
GOptionEntry *option_entries_finish(GArray *entries, const Option *const *tables,
                                    GOptionArgFunc take, gpointer data);

/* All of that, for options whose values go into `values` by name. */
GOptionEntry *option_entries(const GOptionEntry *own, const Option *const *tables, json_t *values);
