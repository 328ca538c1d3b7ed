/* Finds cycles. Components decide whether there is one of a kind, in linear time. A breadth-first
 * search then finds a first witness, and spends a bounded effort on shorter ones and other types.
 */
#include "checker/txn/graph.h"

/* In edges followed: for each further witness, and for all of one kind. */
enum { EFFORT_EACH = 20000, EFFORT_ALL = 300000 };

#define KIND(name) (1U << EDGE_##name)
#define ANY_RW (KIND(RW) | KIND(RW_PROCESS) | KIND(RW_REALTIME))

/* Each family's cycles include those of the next. */
static const struct {
    Anomaly anomaly;
    guint kinds, telling; /* the dependencies that it may have, and those that it starts from */
    guint split;
} FAMILIES[] = {
    {ANOMALY_G2_ITEM, KIND(WW) | KIND(WR) | ANY_RW, ANY_RW, 0},
    {ANOMALY_G_NONADJACENT, KIND(WW) | KIND(WR) | ANY_RW, ANY_RW, 1},
    {ANOMALY_G1C, KIND(WW) | KIND(WR), KIND(WR), 0},
    {ANOMALY_G0, KIND(WW), KIND(WW), 0},
};
enum { FAMILY_COUNT = G_N_ELEMENTS(FAMILIES) };

static const struct {
    guint added, barred;
} ORDERS[ORDER_COUNT] = {
    [ORDER_NONE] = {0, KIND(RW_PROCESS) | KIND(RW_REALTIME)},
    [ORDER_PROCESS] = {KIND(PROCESS), KIND(RW_REALTIME)},
    [ORDER_REALTIME] = {KIND(REALTIME), 0},
};

typedef struct {
    Id state, edge;
    Id before; /* the visit that it came from */
} Visit;

typedef struct {
    Analysis *analysis;
    View view;
    Order order;
    const Id *component;
    guint8 *visited; /* by state */
    VECTOR(Visit) visits;
    Id *position; /* by transaction, in the walk that is being simplified */
    gint64 effort;
} Hunt;

static Order order_of(EdgeKind kind) {
    if (kind == EDGE_REALTIME || kind == EDGE_RW_REALTIME)
        return ORDER_REALTIME;
    return kind == EDGE_PROCESS || kind == EDGE_RW_PROCESS ? ORDER_PROCESS : ORDER_NONE;
}

static Step *step_at(const GArray *steps, guint i) {
    return &g_array_index(steps, Step, i % steps->len);
}

/* Keeps the cycle if it is the shortest of its type. */
static void record(Analysis *analysis, GArray *cycle) {
    guint missed = 0;
    gboolean adjacent = FALSE;
    gboolean reads = FALSE;
    Order order = ORDER_NONE;
    for (guint i = 0; i < cycle->len; i++) {
        EdgeKind kind = step_at(cycle, i)->kind;
        missed += edge_is_rw(kind);
        adjacent |= edge_is_rw(kind) && edge_is_rw(step_at(cycle, i + 1)->kind);
        reads |= kind == EDGE_WR;
        order = MAX(order, order_of(kind));
    }
    Anomaly anomaly = adjacent      ? ANOMALY_G2_ITEM
                      : missed > 1  ? ANOMALY_G_NONADJACENT
                      : missed == 1 ? ANOMALY_G_SINGLE
                      : reads       ? ANOMALY_G1C
                                    : ANOMALY_G0;
    Finding *finding = &analysis->findings[anomaly][order];
    if (finding->cycle && finding->cycle->len <= cycle->len)
        return;
    g_clear_pointer(&finding->cycle, g_array_unref);
    finding->cycle = g_array_ref(cycle);
    finding->count = 1;
}

/* A walk of split states may pass a transaction twice. That makes two loops, and if the inner one
 * would join two rw edges, the outer one does not. */
static GArray *simplify(Hunt *hunt, const GArray *walk) {
    GArray *cycle = g_array_new(FALSE, FALSE, sizeof(Step));
    for (guint i = 0; i < walk->len; i++) {
        const Step *step = step_at(walk, i);
        hunt->position[step->from] = cycle->len;
        g_array_append_vals(cycle, step, 1);
        Id loop = hunt->position[step->to];
        if (loop >= cycle->len || step_at(cycle, loop)->from != step->to)
            continue;
        if (i + 1 == walk->len || !edge_is_rw(step->kind) ||
            !edge_is_rw(step_at(cycle, loop)->kind))
            return g_array_remove_range(cycle, 0, loop);
        g_array_set_size(cycle, loop);
    }
    return cycle;
}

/* Whether the step and the edge after it can be told as one. */
static gboolean continues(const Analysis *analysis, const Step *step, const Edge *edge) {
    if (edge->kind != step->kind)
        return edge->kind == EDGE_ONWARD;
    if (edge->kind != EDGE_WW)
        return edge->kind == EDGE_PROCESS || edge->kind == EDGE_REALTIME;
    /* Three appends in a row, unless different reads show the two pairs. */
    return step->to_op == edge->from_op && step->from != edge->to &&
           !analysis->findings[ANOMALY_INCOMPATIBLE_ORDER][ORDER_NONE].count;
}

static void extend(const Analysis *analysis, GArray *walk, Id from, const Edge *edge) {
    Step *last = walk->len ? step_at(walk, walk->len - 1) : NULL;
    if (last && continues(analysis, last, edge)) {
        last->to = edge->to;
        last->to_op = edge->to_op;
    } else {
        Step step = {edge->kind, from, edge->to, edge->from_op, edge->to_op};
        g_array_append_val(walk, step);
    }
}

/* Records the way from `start` to the visit, and back by `closing` unless it is there already. */
static void record_way(Hunt *hunt, Id start, Id visit, const Edge *closing) {
    g_autoptr(GPtrArray) edges = g_ptr_array_new();
    if (closing)
        g_ptr_array_add(edges, (gpointer)closing);
    for (; visit != NO_ID; visit = hunt->visits.at[visit].before)
        g_ptr_array_add(edges, &hunt->view.graph->edges.at[hunt->visits.at[visit].edge]);
    g_autoptr(GArray) walk = g_array_new(FALSE, FALSE, sizeof(Step));
    for (guint i = edges->len; i-- > 0;) {
        const Edge *edge = edges->pdata[i];
        extend(hunt->analysis, walk, start, edge);
        start = edge->to;
    }
    g_autoptr(GArray) cycle = simplify(hunt, walk);
    record(hunt->analysis, cycle);
}

/* Whether the order leads straight from the vertex to `txn`, however far apart they are. */
static gboolean ordered_before(const Hunt *hunt, Id vertex, Id txn) {
    const TxnHistory *history = hunt->analysis->history;
    if (hunt->order == ORDER_NONE || vertex >= history->txns.count ||
        !txn_precedes(history, vertex, txn))
        return FALSE;
    Id process = history->txns.at[txn].process;
    return hunt->order == ORDER_REALTIME || (history->txns.at[vertex].process == process &&
                                             history->processes.at[process].name != ATOM_NIL);
}

static void reach(Hunt *hunt, Id from, Id edge, Id before) {
    Id state = view_follow(&hunt->view, from, &hunt->view.graph->edges.at[edge]);
    hunt->effort++;
    if (state == NO_ID || hunt->visited[state] || hunt->component[state] != hunt->component[from])
        return;
    hunt->visited[state] = TRUE;
    VECTOR_ADD(hunt->visits, (Visit){state, edge, before});
}

/* Looks for the shortest way back to `txn` after its edge, until the effort reaches `limit`. */
static void close_cycle(Hunt *hunt, Id txn, Id first_edge, gint64 limit) {
    const View *view = &hunt->view;
    Edge shortcut = {.to = txn,
                     .kind = hunt->order == ORDER_PROCESS ? EDGE_PROCESS : EDGE_REALTIME};
    reach(hunt, txn << view->split, first_edge, NO_ID);
    for (Id i = 0; i < hunt->visits.count && hunt->effort < limit; i++) {
        Id state = hunt->visits.at[i].state;
        gboolean home = state == txn << view->split;
        if (home || ordered_before(hunt, state >> view->split, txn)) {
            record_way(hunt, txn, i, home ? NULL : &shortcut);
            break;
        }
        for (Id e = view_first_edge(view, state); e != NO_ID; e = view->graph->edges.at[e].next)
            reach(hunt, state, e, i);
    }
    while (hunt->visits.count)
        hunt->visited[hunt->visits.at[--hunt->visits.count].state] = FALSE;
}

static gboolean together(const Id *component, Id state, Id other) {
    return component && other != NO_ID && component[state] != NO_ID &&
           component[state] == component[other];
}

/* Starts from each telling edge that is on a cycle, unless it is on one that needs no order. */
static void find_witnesses(Hunt *hunt, guint telling, const Id *unordered) {
    const View *view = &hunt->view;
    const Edge *edges = view->graph->edges.at;
    gboolean first = TRUE;
    for (Id txn = 0; txn < view->graph->txn_count && hunt->effort < EFFORT_ALL; txn++) {
        Id state = txn << view->split;
        if (hunt->component[state] == NO_ID)
            continue;
        for (Id e = view_first_edge(view, state); e != NO_ID && hunt->effort < EFFORT_ALL;
             e = edges[e].next) {
            Id next = view_follow(view, state, &edges[e]);
            if (!(telling >> edges[e].kind & 1) || !together(hunt->component, state, next) ||
                together(unordered, state, next))
                continue;
            close_cycle(hunt, txn, e, first ? G_MAXINT64 : hunt->effort + EFFORT_EACH);
            if (first)
                hunt->effort = 0;
            first = FALSE;
        }
    }
}

/* Fills `components` by family. `unordered` is what that gave for ORDER_NONE. */
static void search_order(Analysis *analysis, const Graph *graph, const TxnModel *model, Order order,
                         Id **components, Id *const *unordered) {
    const Id *within = NULL;
    for (int f = 0; f < FAMILY_COUNT; f++) {
        if (model && !txn_model_forbids(model, FAMILIES[f].anomaly, order))
            continue;
        guint kinds = (FAMILIES[f].kinds | ORDERS[order].added) & ~ORDERS[order].barred;
        View view = {graph, kinds | KIND(ONWARD), FAMILIES[f].split};
        components[f] = view_components(&view, within);
        if (!components[f])
            return;
        if (!view.split)
            within = components[f];
        g_autofree guint8 *visited = g_new0(guint8, view_states(&view));
        g_autofree Id *position = g_new0(Id, graph->txn_count);
        Hunt hunt = {analysis, view, order, components[f], visited, .position = position};
        find_witnesses(&hunt, FAMILIES[f].telling, unordered ? unordered[f] : NULL);
        g_free(hunt.visits.at);
    }
}

static void free_components(Id **components) {
    for (int f = 0; f < FAMILY_COUNT; f++)
        g_free(components[f]);
}

void analysis_find_cycles(Analysis *analysis, const TxnModel *model) {
    guint orders = model ? 1U << model->order : 1U << ORDER_PROCESS | 1U << ORDER_REALTIME;
    g_auto(Graph) graph = graph_build(analysis, orders);
    Id *unordered[FAMILY_COUNT] = {NULL};
    search_order(analysis, &graph, model, ORDER_NONE, unordered, NULL);
    for (Order order = ORDER_PROCESS; order < ORDER_COUNT; order++) {
        Id *components[FAMILY_COUNT] = {NULL};
        if (orders >> order & 1)
            search_order(analysis, &graph, model, order, components, unordered);
        free_components(components);
    }
    free_components(unordered);
}
