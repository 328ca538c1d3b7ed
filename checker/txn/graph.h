/* Which transaction must precede which.
 *
 * The first vertices are the transactions. The rest are junctions, which let many precede many in
 * linear space: an edge into one goes on to every transaction that can be reached from it. */
#pragma once

#include "checker/txn/analysis.h"

typedef struct {
    Id to;
    Id next; /* of the same vertex */
    Id from_op;
    Id to_op : 28; /* TXN_MAX_ENTRIES fits */
    Id kind : 4;
} Edge;

typedef struct {
    Id txn_count;
    VECTOR(Id) first_edge; /* by vertex */
    VECTOR(Edge) edges;
} Graph;

/* `orders` has a bit for each Order whose edges are wanted. */
Graph graph_build(const Analysis *analysis, guint orders);
void graph_clear(Graph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, graph_clear)

/* The graph as a search for one kind of cycle sees it. It moves between states, which are the
 * vertices; or, where two rw edges may not follow each other, two for each vertex, the odd one
 * reached by an rw edge. Then every cycle of states is a cycle of the kind. */
typedef struct {
    const Graph *graph;
    guint kinds; /* a bit for each EdgeKind */
    guint split; /* 1 with two states to a vertex, else 0 */
} View;

static inline Id view_states(const View *view) {
    return view->graph->first_edge.count << view->split;
}

static inline Id view_first_edge(const View *view, Id state) {
    return view->graph->first_edge.at[state >> view->split];
}

/* Where the edge leads from the state, or NO_ID. */
static inline Id view_follow(const View *view, Id state, const Edge *edge) {
    if (!(view->kinds >> edge->kind & 1))
        return NO_ID;
    if (!view->split)
        return edge->to;
    if (edge_is_rw(edge->kind))
        return state & 1 ? NO_ID : edge->to << 1 | 1;
    return edge->to << 1 | (edge->kind == EDGE_ONWARD ? state & 1 : 0);
}

/* Each state's strongly connected component, NO_ID for one on no cycle; NULL if there is no cycle.
 * `within`, unless NULL, is the same by vertex for a view with more edges, and saves work. */
Id *view_components(const View *view, const Id *within);
