/* What a cluster's files ask of Patroni, on any site. It is known in two stages: as the sealed
 * files say it (files.h), which is enough to plan the nodes, and then as Patroni means it
 * (meaning.h). */
#pragma once

#include "stacks/stack.h"

typedef struct {
    const char *yours;  /* the section that the files have, such as "etcd3"; or NULL */
    json_t *settings;   /* that section */
    const char *chosen; /* the section of the one that the key `store` names, or NULL */
    int members;        /* as the lab's own key says, or 0 */
    int on_databases;
} PatroniStore;

typedef struct {
    const char *mode;       /* the files' archive_mode, if they have an archive_command in use */
    gboolean restores;      /* they have a restore_command */
    const char *asked_mode; /* by the lab's own keys */
    Maybe asked_restore;
} PatroniArchive;

typedef struct {
    const void *tag;    /* see patroni_config_of */
    json_t *dynamic;    /* Patroni's dynamic configuration */
    json_t *members;    /* each one's own: name, tags, watchdog, postgresql and bootstrap */
    json_t *parameters; /* in the second stage: all that Patroni sets on every server */
    int instances;
    char *version;      /* the release asked for, or NULL */
    int postgres_major; /* that the files name, or 0 */
    PatroniStore store;
    PatroniArchive archive;

    /* Where they came from. */
    const Yaml *dynamic_source, *sources[STACK_MAX_INSTANCES];
    json_t *common_tags; /* {"tags": those of a --set for all members} */
} PatroniConfig;

/* The first stage. Even where it fails, the second may follow, to find more problems. */
gboolean patroni_config_read(Deployment *deployment, PatroniConfig *config, GError **error);
void patroni_config_clear(PatroniConfig *config);

/* The end of the second: adds to `problems` why such a cluster would take no write. */
void patroni_config_check(Deployment *deployment, GError **problems);

/* The PatroniConfig with which the deployment's state must begin. */
PatroniConfig *patroni_config_of(const Deployment *deployment);

/* One of a member's own sections, by its dotted key; or NULL. */
json_t *patroni_member_has(const PatroniConfig *config, int member, const char *key);

/* Refuses a release that is too old for the lab, or for the files. */
gboolean patroni_config_suits(const PatroniConfig *config, const char *version, GError **error);

/* Fails if a key of the `live` dynamic configuration is not as asked. */
gboolean patroni_config_is_live(const PatroniConfig *config, const json_t *live, GError **error);

/* Whether `text` is a whole release, such as 4.0.7. */
gboolean patroni_is_release(const char *text);

/* Whether Patroni reads this as true. */
gboolean patroni_is_on(const json_t *value);

gboolean patroni_is_quorum(const json_t *dynamic);

/* How many standbys must have a commit; 0 if replication is asynchronous. */
int patroni_synchronous_count(const json_t *dynamic);

/* How many permanent logical slots Patroni itself keeps on the standbys. */
int patroni_logical_slots(const PatroniConfig *config);

Timers patroni_timers(const json_t *dynamic);

/* Sets the deployment's remedies that are Patroni's own settings, from the `live` ones. */
void patroni_find_remedies(Deployment *deployment, const PatroniConfig *config, const json_t *live);

/* Where a user keeps the dynamic configuration: what --set has before its keys, and in words. */
typedef struct {
    const char *prefix, *words;
} PatroniPlace;

/* Those of them that an operator leaves to its user too: all but the watchdog and the timers. */
void patroni_find_dynamic_remedies(Deployment *deployment, const PatroniPlace *place,
                                   const PatroniConfig *config, const json_t *live);

/* design.c: from the live dynamic configuration. */
void patroni_declare_design(Deployment *deployment, const json_t *live);
