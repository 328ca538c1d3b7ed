/* The remedies that are PostgreSQL's own settings, whatever manages it. */
#pragma once

#include "stacks/stack.h"

/* Sets the deployment's `commit` and `fsync` from the primary's live settings, and says that a lone
 * instance never fails over. `section` is the YAML map in which the stack's user writes parameters.
 * With NULL that is postgresql.conf, and `synchronous` is set as well. */
gboolean remedies_read_postgres(Deployment *deployment, const Instance *primary,
                                const char *section, GError **error);
