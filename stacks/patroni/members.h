/* A Patroni cluster's members: their names, and what their tags make of replication. They are
 * counted from 0, in the order of the database nodes. */
#pragma once

#include "stacks/patroni/config.h"

/* Makes as many members as there are to be instances, from those that had a file. */
void patroni_members_complete(Deployment *deployment, PatroniConfig *config, GError **problems);

/* Refuses names that are given twice. */
void patroni_members_check(const Deployment *deployment, const PatroniConfig *config,
                           GError **problems);

/* By the lab's name for its node, or else its own name; -1 if there is none. */
int patroni_member_index(const PatroniConfig *config, const char *name);

/* Its name in Patroni. */
const char *patroni_member_name(const Node *node);

/* Those of all the database nodes, as an array. */
json_t *patroni_member_names(const Deployment *deployment);

gboolean patroni_member_may_lead(const PatroniConfig *config, int member);

/* How many may. */
int patroni_candidates(const PatroniConfig *config);

/* The first that may; -1 if none may. */
int patroni_first_leader(const PatroniConfig *config);

/* What Patroni makes of a whole cluster with this leader. */
typedef struct {
    int needed; /* the standbys that must have a commit */
    int listed; /* those in the store's synchronous state */
} PatroniSynchronous;
PatroniSynchronous patroni_synchronous(const PatroniConfig *config, int leader);

/* Whether each standby streams from where its tags say, and enough of them synchronously. */
gboolean patroni_replicating(const Deployment *deployment, const Claims *claims, GError **why_not);
