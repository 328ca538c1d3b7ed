/* How clients find the primary, where the stack has no read-write address of its own. */
#pragma once

#include "stacks/stack.h"

typedef struct {
    const char *name;
    const char *summary;
    gboolean pools; /* so it carries no replication connection */

    /* Optional: refuses what is missing, before deployment. */
    gboolean (*prepare)(Deployment *deployment, GError **error);

    /* After deployment. Returns the conninfo of the clients on this database node. */
    char *(*start)(Deployment *deployment, Node *node, const Claims *claims, GError **error);

    /* Optional: this node has learnt that the primary is now at `address`, or that there is none.
     * The route has moved once the call has succeeded. */
    Call *(*follow)(Deployment *deployment, Node *node, const char *address);

    /* The address is one node's at a time. Only a node that takes it or gives it up asks the
     * control store; the others follow what those two do. */
    gboolean floats;
} Route;

/* NULL-ended; the first is the default. */
extern const Route *const route_table[];
