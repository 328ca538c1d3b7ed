/* What a cluster file asks of Patroni, on any site. The file is a patroni.yml, or the dynamic
 * configuration alone, with the lab's own keys beside it: instances, version and etcd. */
#pragma once

#include "stacks/stack.h"

typedef struct {
    const void *tag; /* see patroni_config_of */
    json_t
        *dynamic; /* Patroni's dynamic configuration, free of all that names a command or a file */
    int instances;
    char *version; /* the release asked for, or NULL */
    int etcd_members;
    gboolean etcd_on_databases;
    char **ignored;   /* what the file sets that the lab does not carry over */
    json_t *watchdog; /* that section, or NULL */
} PatroniConfig;

/* Adds what it leaves out to the deployment's differences. */
gboolean patroni_config_read(Deployment *deployment, PatroniConfig *config, GError **error);
void patroni_config_clear(PatroniConfig *config);

/* The PatroniConfig with which the deployment's state must begin. */
PatroniConfig *patroni_config_of(const Deployment *deployment);

/* Refuses what this release would silently ignore or change; then says what the lab ignores. */
gboolean patroni_config_suits(const PatroniConfig *config, const char *version, GError **error);

/* Whether `text` is a whole release, such as 4.0.7. */
gboolean patroni_is_release(const char *text);

gboolean patroni_is_quorum(const json_t *dynamic);

/* How many standbys must have a commit; 0 if replication is asynchronous. */
int patroni_synchronous_count(const json_t *dynamic);

Timers patroni_timers(const json_t *dynamic);

/* Sets the deployment's remedies that are Patroni's own settings, from the `live` ones. */
void patroni_find_remedies(Deployment *deployment, const PatroniConfig *config, const json_t *live);
