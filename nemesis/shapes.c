#include "nemesis/shapes.h"

gboolean links_has(const Links *links, guint from, guint to) {
    return (links->from[from] >> to & 1) != 0;
}

guint links_count(const Links *links) {
    guint count = 0;
    for (guint i = 0; i < SHAPE_MAX_NODES; i++)
        count += (guint)__builtin_popcount(links->from[i]);
    return count;
}

NodeSet links_ends(const Links *links) {
    NodeSet ends = 0;
    for (guint i = 0; i < SHAPE_MAX_NODES; i++)
        ends |= links->from[i] ? links->from[i] | 1U << i : 0;
    return ends;
}

static void add(Links *links, NodeSet from, NodeSet to) {
    for (guint i = 0; i < SHAPE_MAX_NODES; i++)
        links->from[i] |= from >> i & 1 ? to & ~(1U << i) : 0;
}

Links shape_one_way(NodeSet from, NodeSet to) {
    Links links = {0};
    add(&links, from, to);
    return links;
}

Links shape_groups(const NodeSet *groups, guint count) {
    Links links = {0};
    for (guint a = 0; a < count; a++)
        for (guint b = 0; b < count; b++)
            if (a != b)
                add(&links, groups[a], groups[b]);
    return links;
}

Links shape_halves(const guint *order, guint count) {
    NodeSet halves[2] = {0};
    for (guint i = 0; i < count; i++)
        halves[i >= count / 2] |= 1U << order[i];
    return shape_groups(halves, 2);
}

Links shape_ring(const guint *order, guint count) {
    Links links = {0};
    guint reach = (count / 2 + 1) / 2;
    for (guint i = 0; i < count; i++)
        for (guint ahead = reach + 1; ahead + reach < count; ahead++)
            add(&links, 1U << order[i], 1U << order[(i + ahead) % count]);
    return links;
}
