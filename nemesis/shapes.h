/* The shapes of partitions, as pure functions from nodes to the directed links that are hit. */
#pragma once

#include <glib.h>

enum { SHAPE_MAX_NODES = 32 };

/* A bit for each node, by its place in the site's order. */
typedef guint32 NodeSet;

typedef struct {
    NodeSet from[SHAPE_MAX_NODES]; /* for each sender, its receivers */
} Links;

gboolean links_has(const Links *links, guint from, guint to);
guint links_count(const Links *links);

/* Every node at either end of a link. */
NodeSet links_ends(const Links *links);

/* From each of `from` to each of `to` but itself. */
Links shape_one_way(NodeSet from, NodeSet to);

/* Both ways between any two groups. Nodes of no group keep their links. */
Links shape_groups(const NodeSet *groups, guint count);

/* Between the smaller first half of `order` and the rest. A node left out bridges the halves. */
Links shape_halves(const guint *order, guint count);

/* Each node keeps its nearest neighbours around the ring, just enough for a majority, so that no
 * two see the same one. Fewer than four nodes lose nothing. */
Links shape_ring(const guint *order, guint count);
