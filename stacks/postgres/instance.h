/* Plain PostgreSQL instances on the local site, from which the stacks there start. Inside the
 * sealed network every connection is trusted. */
#pragma once

#include "common/postgres.h"
#include "stacks/stack.h"

/* The superuser is postgres. */
#define INSTANCE_REPLICATOR "replicator"
#define INSTANCE_CONSUMER                                                                   \
    "pglab_cdc"                 /* the application_name of a walsender that is no standby's \
                                 */
#define INSTANCE_DATABASE "app" /* the clients' */

/* --pg-bindir, for a stack's `options`. */
#define INSTANCE_OPTION \
    { "pg-bindir", "DIR", "PostgreSQL's programs (default: your file's major, else the newest)" }

/* Finds PostgreSQL, exposes it to the nodes, records its version, and sets `login` and `admin`. */
Postgres *instance_prepare(Deployment *deployment, GError **error);

/* The same for a cluster file that names a major; see major_find. */
Postgres *instance_prepare_major(Deployment *deployment, int major, GError **error);

char *instance_data_dir(const Node *node);

/* Whether a parameter names a command, a file or an address, which only the lab may set. */
gboolean instance_parameter_is_reserved(const char *name);

/* A parameter's value as PostgreSQL spells it. */
char *instance_value_text(const json_t *value);

/* Makes a data folder with `parameters` (name to value; may be NULL), the roles and the clients'
 * database. */
gboolean instance_make(const Postgres *postgres, Node *node, const json_t *parameters,
                       GError **error);

/* Makes the primary so, and of every other database node a standby, as instance_clone would. Each
 * runs as the service "postgres" of `part`. The node `backup`, if any, gets a copy too. */
gboolean instance_make_cluster(Deployment *deployment, const Postgres *postgres, Node *primary,
                               const json_t *parameters, const char *part, Node *backup,
                               GError **error);

/* Makes the clients' role and database, on a primary that something else has made. */
gboolean instance_admit_clients(Node *node, GError **error);

/* Copies the primary and starts a standby of it. Its slot and application_name are its node's name.
 */
gboolean instance_clone(Deployment *deployment, const Postgres *postgres, Node *primary,
                        Node *standby, const char *part, GError **error);

/* Points a standby's files at `primary`, and gives it a slot there. */
gboolean instance_follow(const Postgres *postgres, Node *standby, Node *primary, GError **error);

/* Starts the server of an existing data folder, and waits until it answers. */
gboolean instance_start(Deployment *deployment, const Postgres *postgres, Node *node,
                        const char *part, GError **error);

/* Runs SQL as the superuser on a node's own instance. */
json_t *instance_sql(const Deployment *deployment, Node *node, const char *sql, GError **error);

/* Whether the primary has `standbys` streaming, of which at least `synchronous` count for commits.
 */
gboolean instance_replicating(const Deployment *deployment, const Instance *primary, int standbys,
                              int synchronous, GError **why_not);

/* Fails if a live setting of the instance plainly differs from `parameters`; records each. */
gboolean instance_check_parameters(const Deployment *deployment, const Instance *instance,
                                   const json_t *parameters, json_t *settings, GError **error);
