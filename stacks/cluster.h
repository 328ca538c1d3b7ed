/* Cluster files, and above all those in the lab's own format, for stacks that have no such file of
 * their own. */
#pragma once

#include "stacks/stack.h"

/* The deployment's files in order, then NULL. */
const Yaml *cluster_file(const Deployment *deployment, guint index);

/* Whether a folder's entry of this name is one of the cluster's files. */
gboolean cluster_is_file_name(const char *name);

/* The value of one --set, as a scalar whose refusal names the option. */
const Yaml *cluster_override(Deployment *deployment, const char *key);

typedef gboolean (*ClusterReader)(const Yaml *cluster, gpointer data, GError **error);

/* Reads the cluster file, and then again with --set applied, so that a refusal names its source.
 * Keys other than `keys`, "description" and those of zones are refused. */
gboolean cluster_read(const Deployment *deployment, const char *const *keys, ClusterReader read,
                      gpointer data, GError **error);

typedef gboolean (*ClusterReserved)(const char *name);

/* Adds a map of settings, which may be NULL, to the object `settings` as strings. Nested keys are
 * joined by dots. A name is refused if `reserved`, which may be NULL, says so. */
gboolean cluster_settings(const Yaml *map, ClusterReserved reserved, json_t *settings,
                          GError **error);

/* Appends such settings in the syntax of postgresql.conf. */
void cluster_append_conf(GString *out, json_t *settings);
