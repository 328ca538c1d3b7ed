/* From the words that name nodes in a step to the nodes. The stack is asked once for a step, so a
 * role means the same node throughout it. If it cannot say, or names nobody, the role means its
 * last holder. */
#pragma once

#include "nemesis/fault.h"

struct Roles {
    Nemesis *nemesis;
    gboolean checking; /* nothing is deployed yet, so roles are guessed */
    gboolean guessed;  /* and one was: which nodes coincide is not known */
    gboolean records;  /* taking a last holder is an event */

    gboolean asked;
    Claims claims;
    Node *drawn;   /* `random` */
    guint32 named; /* bits by the site's order: the nodes that are not `others` */
};

/* The nodes of one word or a list of words, in that order, each once; at least one. */
GPtrArray *roles_resolve(Roles *roles, const Yaml *words, GError **error);

/* The nodes of the step's `node`, in its `order`, and its `gap` between them. */
GPtrArray *roles_sequence(Roles *roles, const Yaml *args, Micros *gap, GError **error);

/* As roles_resolve, for exactly one node. */
Node *roles_resolve_one(Roles *roles, const Yaml *words, GError **error);

/* The `label` step: gives names to today's holders of roles. */
gboolean roles_label(Roles *roles, const Yaml *args, GError **error);

/* The stack's claims, or if it cannot answer, the last that it gave. */
gboolean roles_ask_stack(Deployment *deployment, Claims *claims, GError **error);

/* A node's place in the site's order. */
guint node_index(const Site *site, const Node *node);
