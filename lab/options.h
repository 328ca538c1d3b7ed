/* The options that stacks and sites bring to a command line. */
#pragma once

#include "site/site.h"

/* A command's own options (may be NULL), then those of the NULL-ended `tables`, each name once. The
 * latter's values go into `values` by name, over any that the environment gives as $PGLAB_NAME.
 * For g_free. */
GOptionEntry *option_entries(const GOptionEntry *own, const Option *const *tables, json_t *values);
