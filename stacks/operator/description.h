/* A YAML file that describes an operator: how to install it, what cluster to ask of it, how to
 * find that cluster's roles and logins, and how to give it orders. docs/operators.md gives the
 * format. */
#pragma once

#include "stacks/patroni/kube_store.h"

/* Of the lab's cluster. */
#define OPERATOR_CLUSTER_NAME "pglab"

typedef struct {
    const char *secret, *user, *password, *database; /* its name, and the keys of its data */
} OperatorLogin;

/* What is optional is NULL when absent. Paths are dotted, and begin at the cluster's object. */
typedef struct {
    Yaml *root;
    Arena *arena;
    const char *name, *title, *summary;
    const char *stack_name; /* as --stack has it: the name, or a user's file */

    const char *program, *space, *deployment, *lease; /* the operator itself */
    const char *version, *url, *sha256, *manifest_hint, *image_variable;

    const char *api_version, *kind, *plural;
    const char *group, *list_path, *path; /* "GROUP/", and in the API */
    const Yaml *instances, *template, *healthy;
    const char *const *keep, *const *parameters, *const *deciding; /* paths; never NULL */
    Micros rest;

    const char *role_label, *primary_label, *standby_label, *primary;
    const Yaml *synchronous, *timers;
    PatroniKube patroni; /* with a scope, its keys stand in for those five */
    const char *patroni_settings;

    const char *service;
    OperatorLogin login, admin;
    const Yaml *operations, *collect;
    Part parts[4];
    gboolean strands_standbys;
} Operator;

Operator *operator_new(const Yaml *root, GError **error);
void operator_free(Operator *op);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Operator, operator_free)
