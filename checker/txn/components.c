/* Tarjan's strongly connected components, with a stack of its own: paths are millions long. */
#include "checker/txn/graph.h"

typedef struct {
    Id state, edge;
    Id low; /* the earliest open state that it reaches */
} Frame;

typedef struct {
    const View *view;
    const Id *within;
    Id *rank; /* by state: 0 before it is reached, its place in `open` from 1, then NO_ID */
    VECTOR(Id) open;
    VECTOR(Frame) path;
    Id *component;
} ComponentSearch;

static void enter(ComponentSearch *search, Id state) {
    search->rank[state] = VECTOR_ADD(search->open, state) + 1;
    VECTOR_ADD(search->path,
               (Frame){state, view_first_edge(search->view, state), search->rank[state]});
}

static void leave(ComponentSearch *search) {
    Frame frame = search->path.at[--search->path.count];
    if (frame.low < search->rank[frame.state]) {
        Frame *caller = &search->path.at[search->path.count - 1];
        caller->low = MIN(caller->low, frame.low);
        return;
    }
    gboolean cyclic = search->open.count > frame.low;
    if (cyclic && !search->component)
        search->component = ids_new(view_states(search->view));
    while (search->open.count >= frame.low) {
        Id member = search->open.at[--search->open.count];
        search->rank[member] = NO_ID;
        if (cyclic)
            search->component[member] = frame.state;
    }
}

static void advance(ComponentSearch *search) {
    const View *view = search->view;
    const Id *within = search->within;
    Frame *frame = &search->path.at[search->path.count - 1];
    while (frame->edge != NO_ID) {
        const Edge *edge = &view->graph->edges.at[frame->edge];
        frame->edge = edge->next;
        Id next = view_follow(view, frame->state, edge);
        if (next == NO_ID || (within && within[edge->to] != within[frame->state >> view->split]))
            continue;
        if (!search->rank[next]) {
            enter(search, next);
            return;
        }
        frame->low = MIN(frame->low, search->rank[next]);
    }
    leave(search);
}

Id *view_components(const View *view, const Id *within) {
    ComponentSearch search = {
        .view = view, .within = within, .rank = g_new0(Id, view_states(view))};
    /* Most edges lead forward in time, so starting from the end keeps the paths short. */
    for (Id state = view->graph->txn_count << view->split; state-- > 0;) {
        if (search.rank[state] || (within && within[state >> view->split] == NO_ID))
            continue;
        for (enter(&search, state); search.path.count;)
            advance(&search);
    }
    g_free(search.rank);
    g_free(search.open.at);
    g_free(search.path.at);
    return search.component;
}
