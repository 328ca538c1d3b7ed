/* Programs from conda-forge, which micromamba puts in the cache. */
#pragma once

#include <glib.h>

gboolean conda_is_available(void);

/* The folder that has the package's bin/, installed if need be. `version` may be NULL. Without
 * `install`, it is only looked for; NULL then comes with no error. */
char *conda_package(const char *name, const char *version, gboolean install, GError **error);
