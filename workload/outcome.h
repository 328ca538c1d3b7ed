/* What an ended exchange proves about a commit. Every workload asks here. */
#pragma once

#include "common/pq.h"

typedef enum {
    OUTCOME_OK,      /* a clean ack */
    OUTCOME_WARNING, /* an ack with a warning: committed on that server, perhaps nowhere else */
    OUTCOME_FAIL,    /* certainly not committed */
    OUTCOME_UNKNOWN,
} Outcome;

/* For the exchange that commits: an autocommit statement, or COMMIT. */
Outcome outcome_of_commit(const PqReply *reply);

/* Whether the connection may be used again: not after a warning, nor to a server that only reads.
 */
gboolean outcome_keeps_connection(const PqReply *reply);

/* Run in each transaction, or the server's own setting may hide an ack's warning. It lasts through
 * the commit and no longer, so a pooler passes nothing on. */
#define OUTCOME_TRANSACTION_SQL "SET LOCAL client_min_messages = warning"

/* The same once for a connection. Only for a lab, whose pooler is in session mode. */
#define OUTCOME_SESSION_SQL "SET client_min_messages = warning"
