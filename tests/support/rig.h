/* A nemesis without the runner, driven by steps written as in a scenario. Everything lasts until
 * the end of the test case. */
#pragma once

#include "nemesis/nemesis.h"
#include "tests/support/testing.h"

typedef struct {
    Deployment deployment;
    Site *site;
    Nemesis *nemesis;
    json_t *events, *node_events; /* the nemesis's, and the agents' */

    /* What rig_bare_stack claims: bits by the nodes' order. */
    guint primaries, synchronous;
} Rig;

/* A stack that runs nothing, with n1 as its primary. Its agent and its store are whatever a test
 * starts with those words on the command line. */
extern const Stack rig_bare_stack;

/* The nodes n1, n2, ... and control, planned but not started. */
Rig *rig_new(const Stack *stack, const SiteKind *kind, int databases, guint32 seed);

/* Checks the steps that the test will use, and starts the local site for the bare stack. */
Rig *rig_start(int databases, const char *const *steps);

/* The same with the `postgres` stack deployed from this cluster file. */
Rig *rig_start_postgres(const char *cluster, const char *const *steps);
Rig *rig_start_stack(const char *name, const char *cluster, const char *const *steps);

gboolean rig_check(Rig *rig, const char *step, GError **error);
gboolean rig_try(Rig *rig, const char *step, GError **error);
void rig_step(Rig *rig, const char *step);

/* The newest event of this name, and a text field of it. */
const json_t *rig_last_event(const Rig *rig, const char *event);
const char *rig_last(const Rig *rig, const char *event, const char *field);

/* SQL as the superuser, from one node to the instance of another or the same. */
json_t *rig_sql(Rig *rig, const char *from, const char *to, const char *sql, Micros timeout,
                GError **error);

/* The column v, as soon as the node's server answers with a row. */
double rig_number(Rig *rig, const char *node, const char *sql);

/* Runs a shell command as the node's root; NULL if it fails. */
const char *rig_shell(Rig *rig, const char *node, const char *command);

/* Under root, runs these cases of this program again as an ordinary user; otherwise skips. */
void rig_repeat_unprivileged(gconstpointer cases);
