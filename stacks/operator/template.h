/* Objects and patches with placeholders. A placeholder is a whole scalar: "{pod}", or a field of
 * the cluster with what stands in where that is absent or false, as in "{spec.method or any}". */
#pragma once

#include "common/yaml.h"

/* Refuses a placeholder that is neither a field nor among the NULL-ended `known`. */
gboolean template_check(const Yaml *template, const char *const *known, GError **error);

/* A key is left out if its placeholder has no value. */
json_t *template_fill(const Yaml *template, const json_t *values, const json_t *cluster);
