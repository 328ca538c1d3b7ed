/* The stack of a described server. It is the same on every site but for how programs are run. */
#pragma once

#include "stacks/described/description.h"
#include "stacks/survey.h"

typedef struct Launcher Launcher;

/* A described stack's state. */
typedef struct {
    Description *description;
    const Launcher *launcher;
    int instances;
    json_t *settings, *node_settings; /* of every node; and by node name */
    char *survey_sql;
    Survey survey;

    /* On kind. */
    const char *built_image;    /* from this machine's programs, if no image is named */
    int commands;               /* how many have run */
    Node *served, *next_served; /* the one that the Service selects; and will, after `patch` */
    struct KubeCall *patch;
    guint follow_timer;
} DescribedServer;

struct Launcher {
    Part store; /* the site's control store, if it has one */

    /* Refuses what is missing, before the site starts. */
    gboolean (*prepare)(Deployment *deployment, GError **error);

    /* The folder {dir}, as the node's programs see it. */
    char *(*dir)(const Node *node);

    /* Makes {dir} on a node, with the files in the object `files`. */
    gboolean (*put_files)(Deployment *deployment, Node *node, json_t *files, GError **error);

    /* Runs a command to its end, and gives its output. */
    char *(*run)(Deployment *deployment, Node *node, char **argv, GError **error);

    gboolean (*serve)(Deployment *deployment, Node *node, char **argv, GError **error);
};

/* On this machine; or NULL. A path is relative to the description. A bare name is looked for in
 * --bindir, then on PATH. */
char *server_find_program(const Deployment *deployment, const char *name);

/* Those of all the commands that the deployment will run; fails, with the remedy, if one is
 * missing. */
char **server_find_programs(const Deployment *deployment, GError **error);

/* For the sites' rows. */
gboolean server_plan(Deployment *deployment, const Launcher *launcher, GError **error);
gboolean server_prepare(Deployment *deployment, GError **error);
gboolean server_deploy(Deployment *deployment, GError **error);
gboolean server_read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error);
void server_claims(Deployment *deployment);
gboolean server_converged(Deployment *deployment, GError **why_not);
void server_destroy(Deployment *deployment, gboolean keep);
