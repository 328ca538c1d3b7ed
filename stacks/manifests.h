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
