/* Patroni on the local site: what its files share. */
#pragma once

#include "common/postgres.h"
#include "stacks/patroni/store.h"

/* The deployment's state. */
typedef struct {
    PatroniConfig config;
    PatroniProgram program;
    Postgres *postgres;
    const Store *store;
    char *store_program;
    int store_members;
    int writes;          /* of the configuration */
    gboolean bootstraps; /* Patroni is making the cluster, which it does not while paused */
    Poll *poll;          /* of the store's members */
    Call *watches[STACK_MAX_INSTANCES]; /* of each, until its last reply is out of date */
} PatroniLab;

static inline PatroniLab *patroni_lab_of(const Deployment *deployment) {
    return deployment->state;
}

/* boot.c: the stack's `deploy`. */
gboolean patroni_boot(Deployment *deployment, GError **error);

/* local_claims.c: its `claims` and `claims_unchanged`. */
void patroni_claims(Deployment *deployment);
gboolean patroni_claims_unchanged(const Deployment *deployment);

/* keys.c */
char *patroni_await_key(Deployment *deployment, const char *key, const GRegex *wanted,
                        Micros timeout, Micros *moment, GError **error);
