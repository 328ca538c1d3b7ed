/* The claims of a stack that has no control store: each instance is asked, from its own node, what
 * it takes itself for. */
#pragma once

#include "stacks/poll.h"

/* PostgreSQL's timeline, or null on a standby; and the names of its synchronous standbys. */
#define SURVEY_TIMELINE                               \
    "CASE WHEN NOT pg_is_in_recovery() THEN ('x' || " \
    "left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int END"
#define SURVEY_SYNCHRONOUS                                                \
    "(SELECT string_agg(application_name, ',') FROM pg_stat_replication " \
    "WHERE sync_state IN ('sync', 'quorum'))"

typedef struct {
    /* Gives one row: `leads`, a boolean, and optionally `term`, a number that grows with each
     * promotion, and `synchronous`, nodes' names between commas. */
    const char *sql;
    gboolean foreign; /* the user's, for a server that may not be able to prepare it */

    Node *primary; /* the one that was chosen last */
    gint64 term;   /* and its term */
    Deployment *deployment;
    Poll *poll;
} Survey;

void survey_clear(Survey *survey);

/* A stack's `claims`, given its Survey. The primary is the instance of the highest term that says
 * it is one. It stays that while it is silent, as it would in a client's configuration, until
 * another has a higher term. A node learns of a new primary only if it can reach it. */
void survey_claims(Survey *survey, Deployment *deployment);

/* Claims with each database node's instance at the node's own address, and no roles yet. */
void claims_init(Claims *claims, const Deployment *deployment);

/* The choice that survey_claims makes, from each instance's row, or null where it was silent. */
void survey_choose(Survey *survey, Claims *claims, const json_t *answers);
