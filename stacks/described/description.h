/* A YAML file that describes a server which speaks PostgreSQL's protocol: how to initialise, start
 * and join it, and how to ask it questions. docs/described-servers.md gives the format. */
#pragma once

#include "common/yaml.h"

/* Strings and nodes are borrowed from `root`. What is optional is NULL when absent. */
typedef struct {
    Yaml *root;
    const char *name, *summary;
    const char *install, *image;
    int port;

    const Yaml *files;                          /* name to contents */
    const Yaml *init, *join, *enrol;            /* lists of commands */
    const Yaml *start, *start_joined, *version; /* commands */
    const Yaml *setting;                        /* the arguments of `start` for one setting */
    const Yaml *cluster_check;                  /* a command */
    const char *cluster_check_prints;

    const char *login, *admin;
    char **setup;
    const char *ready, *primary, *server, *timeline;
    gboolean any_node_acks;
    Micros horizon, settle, recovery;
    int restart; /* a Restart's `when` */
} Description;

Description *description_new(const Yaml *root, GError **error);
void description_free(Description *description);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Description, description_free)

/* `text` with each {placeholder} replaced by its string in `values`. */
char *description_fill(const char *text, const json_t *values);

/* Adds a command's words, filled in. */
void description_add_words(GStrvBuilder *argv, const Yaml *command, const json_t *values);
