/* Kubernetes manifests as users keep them: several documents to a file, as Helm prints them, and
 * `kind: List`, as kubectl does. */
#pragma once

#include "common/yaml.h"

/* A file's objects, as Yaml. Empty documents are none. */
GPtrArray *manifests_load(const char *path, GError **error);

/* The node, or the scalar, at a dotted path of an object; or NULL. */
const Yaml *manifest_at(const Yaml *object, const char *path);
const char *manifest_text(const Yaml *object, const char *path);

/* Whether it is of this kind, in an API group that begins so. */
gboolean manifest_is(const Yaml *object, const char *group, const char *kind);

/* "NAMESPACE/NAME", or its name alone; and whether `name` is either. */
char *manifest_name(const Yaml *object);
gboolean manifest_is_called(const Yaml *object, const char *name);

/* Whether an object of this kind changes what a failure does. */
gboolean manifest_kind_decides(const char *kind);

/* For a run directory, which keeps no secret: an object's kind and name; and a node's shape, with
 * "***" for each scalar but those at the NULL-ended `telling` keys. */
json_t *manifest_heading(const Yaml *object);
json_t *manifest_hidden(const Yaml *node, const char *const *telling);
