/* A primary and its streaming standbys, made from a cluster file of `instances`, `synchronous` and
 * `parameters`: the stack `postgres`, and the base of `repmgr`. */
#pragma once

#include "stacks/postgres/instance.h"
#include "stacks/survey.h"

typedef struct {
    const void *tag; /* see streaming_of */
    int instances, synchronous;
    json_t *parameters;
    Postgres *postgres;
    Postgres upgraded[STACK_MAX_INSTANCES]; /* by node, once it has a `bindir`; borrowed */
    Survey survey;
} Streaming;

#define STREAMING_KEYS "instances", "synchronous", "parameters"

/* A ClusterReader of those keys; `streaming` starts zeroed. */
gboolean streaming_read(const Yaml *cluster, gpointer streaming, GError **error);

/* The Streaming with which the deployment's state must begin, once streaming_read has read it. */
Streaming *streaming_of(const Deployment *deployment);

/* The one that a database node runs now. */
const Postgres *streaming_postgres(const Deployment *deployment, const Node *node);

/* Those functions that take no Streaming use that one, and so fit a Stack. */
gboolean streaming_prepare(Deployment *deployment, GError **error);
void streaming_claims(Deployment *deployment);
void streaming_destroy(Deployment *deployment, gboolean keep);

/* Makes the primary n1 and its standbys, and waits until they stream as asked. */
gboolean streaming_deploy(Deployment *deployment, Streaming *streaming, GError **error);

/* Whether the primary has every standby, with as many synchronous as asked. */
gboolean streaming_whole(Deployment *deployment, const Streaming *streaming, GError **why_not);

/* Checks and records the live parameters, and gives the remedies that are among them. */
gboolean streaming_read_settings(Deployment *deployment, const Streaming *streaming,
                                 json_t *settings, GError **error);

/* Sets a parameter of a running instance, for good; NULL takes that back. */
gboolean streaming_alter(Deployment *deployment, Node *node, const char *name, const char *value,
                         GError **error);

/* Sets synchronous_standby_names on the primary, and on every other instance that answers. */
gboolean streaming_set_synchronous(Deployment *deployment, int standbys, GError **error);

/* Stops an instance with pg_ctl's `mode`. */
gboolean streaming_stop(const Streaming *streaming, Node *node, const char *mode, GError **error);

/* A fast shutdown, and a start. */
gboolean streaming_restart(Deployment *deployment, Node *node, GError **error);

/* Destroys a standby's data, and makes it again from the primary. */
gboolean streaming_recreate(Deployment *deployment, Node *node, GError **error);

/* As instance_sql, for statements whose rows do not matter. */
gboolean streaming_do(const Deployment *deployment, Node *node, const char *sql, GError **error);
