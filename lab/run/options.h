/* The sites, and the options of all sites and stacks. */
#pragma once

#include "site/site.h"

const SiteKind *site_find(const char *name, GError **error);

/* The option tables of every stack and site, NULL-ended. For g_free. */
const Option **run_option_tables(void);

/* option_entries of lab/options.h, for those. */
GOptionEntry *run_option_entries(const GOptionEntry *own, json_t *values);
