/* PostgreSQL's parameters, changed while it runs. */
#pragma once

#include "stacks/stack.h"

/* Of the stacks whose state is a Streaming: the keys are parameters.NAME, set by ALTER SYSTEM. */
extern const Reloading reload_by_alter_system;

/* Refuses a parameter that only the lab may set. */
gboolean reload_check_parameter(const char *name, GError **error);

/* Whether the instance has the value, or will have it after a restart. Null is any value. */
gboolean reload_has_parameter(const Deployment *deployment, const Instance *instance,
                              const char *name, const json_t *value, GError **why_not);
