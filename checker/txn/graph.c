#include "checker/txn/graph.h"

#include "checker/txn/overwrites.h"

/* Up to this many writers get an edge from each reader; more get junctions. */
enum { DIRECT_WRITERS = 3 };

typedef struct {
    Id op, next;
} OpLink;

typedef struct {
    const Analysis *analysis;
    const TxnHistory *history;
    Graph graph;
    /* By version, as chains of links: its reads, and the writes that are known to follow it. */
    Id *reads, *successors;
    VECTOR(OpLink) links;
    /* The writes that follow the version at hand, one for each transaction, and its place there. */
    VECTOR(Id) writes;
    Id *place;
} Builder;

static void add_edge(Builder *builder, Id from, Id to, EdgeKind kind, Id from_op, Id to_op) {
    Id *first = &builder->graph.first_edge.at[from];
    if (from != to)
        *first = VECTOR_ADD(builder->graph.edges, (Edge){to, *first, from_op, to_op, kind});
}

static void add_dependency(Builder *builder, Id from_op, Id to_op, EdgeKind kind) {
    const TxnOp *ops = builder->history->ops.at;
    add_edge(builder, ops[from_op].txn, ops[to_op].txn, kind, from_op, to_op);
}

/* Gives the first of them. */
static Id add_vertices(Builder *builder, Id count) {
    for (Id i = 0; i < count; i++)
        VECTOR_ADD(builder->graph.first_edge, NO_ID);
    return builder->graph.first_edge.count - count;
}

static void chain(Builder *builder, Id *head, Id op) {
    *head = VECTOR_ADD(builder->links, (OpLink){op, *head});
}

static gboolean may_have_written(const TxnHistory *history, Id op) {
    return history->ops.at[op].value != NO_ID && txn_of(history, op)->outcome != TXN_ABORTED;
}

static void add_append(Builder *builder, Id onto, Id write) {
    Id version = builder->analysis->sound[onto];
    chain(builder, &builder->successors[version], write);
    if (builder->history->versions.at[version].length)
        add_dependency(builder, version_write(builder->history, version), write, EDGE_WW);
}

/* An append that nobody read comes after the longest read. If its outcome is unknown it may never
 * have happened, but then no edge leaves its transaction, which is therefore on no cycle. */
static void order_appends(Builder *builder) {
    const Analysis *analysis = builder->analysis;
    const TxnHistory *history = builder->history;
    for (Id v = 0; v < history->versions.count; v++) {
        if (analysis->sound[v] == v && history->versions.at[v].length)
            add_append(builder, history->versions.at[v].parent, version_write(history, v));
    }
    for (Id op = 0; op < history->ops.count; op++) {
        const TxnOp *write = &history->ops.at[op];
        if (may_have_written(history, op) && !analysis->seen[write->value])
            add_append(builder, analysis->longest[write->key], op);
    }
}

static gboolean reads_own_write(const TxnHistory *history, Id read, Id version) {
    Id write = version_write(history, version);
    return write != NO_ID && txn_of(history, write) == txn_of(history, read);
}

/* Every write follows nil, and follows what its transaction had read. */
static void order_registers(Builder *builder) {
    const Analysis *analysis = builder->analysis;
    const TxnHistory *history = builder->history;
    for (Id op = 0; op < history->ops.count; op++) {
        Id version = analysis_read(analysis, op);
        if (may_have_written(history, op))
            chain(builder, &builder->successors[history->keys.at[history->ops.at[op].key].root],
                  op);
        else if (version != NO_ID && analysis->next_write[op] != NO_ID &&
                 !reads_own_write(history, op, version))
            chain(builder, &builder->successors[version], analysis->next_write[op]);
    }
}

static void add_reads(Builder *builder) {
    for (Id op = 0; op < builder->history->ops.count; op++) {
        Id read = analysis_read(builder->analysis, op);
        if (read == NO_ID)
            continue;
        Id version = builder->analysis->sound[read];
        if (version != read && builder->history->kind == TXN_REGISTERS)
            continue;
        chain(builder, &builder->reads[version], op);
        if (builder->history->versions.at[version].length)
            add_dependency(builder, version_write(builder->history, version), op, EDGE_WR);
    }
}

/* Two chains of junctions: the i-th of the first leads to the writers from i on, and the i-th of
 * the second to those up to i. So a reader that is itself a writer can reach all but itself. */
static Id add_fan(Builder *builder) {
    Id count = builder->writes.count;
    Id up = add_vertices(builder, 2 * count);
    Id down = up + count;
    for (Id i = 0; i < count; i++) {
        Id write = builder->writes.at[i];
        Id txn = builder->history->ops.at[write].txn;
        add_edge(builder, up + i, txn, EDGE_ONWARD, 0, write);
        add_edge(builder, down + i, txn, EDGE_ONWARD, 0, write);
        if (i > 0) {
            add_edge(builder, up + i - 1, up + i, EDGE_ONWARD, 0, 0);
            add_edge(builder, down + i, down + i - 1, EDGE_ONWARD, 0, 0);
        }
    }
    return up;
}

static void enter_fan(Builder *builder, Id fan, Id read) {
    Id count = builder->writes.count;
    Id txn = builder->history->ops.at[read].txn;
    Id own = builder->place[txn];
    Id after = own == NO_ID ? 0 : own + 1;
    if (after < count)
        add_edge(builder, txn, fan + after, EDGE_RW, read, 0);
    if (after > 1)
        add_edge(builder, txn, fan + count + own - 1, EDGE_RW, read, 0);
}

static void add_missed_writes(Builder *builder, Id version) {
    const OpLink *links = builder->links.at;
    const TxnOp *ops = builder->history->ops.at;
    for (Id l = builder->successors[version]; l != NO_ID; l = links[l].next) {
        Id *place = &builder->place[ops[links[l].op].txn];
        if (*place == NO_ID)
            *place = VECTOR_ADD(builder->writes, links[l].op);
    }
    Id fan = builder->writes.count > DIRECT_WRITERS ? add_fan(builder) : NO_ID;
    for (Id l = builder->reads[version]; l != NO_ID; l = links[l].next) {
        if (fan != NO_ID)
            enter_fan(builder, fan, links[l].op);
        for (Id i = 0; fan == NO_ID && i < builder->writes.count; i++)
            add_dependency(builder, links[l].op, builder->writes.at[i], EDGE_RW);
    }
    while (builder->writes.count)
        builder->place[ops[builder->writes.at[--builder->writes.count]].txn] = NO_ID;
}

static void add_process_order(Builder *builder) {
    const TxnHistory *history = builder->history;
    g_autofree Id *latest = ids_new(history->processes.count);
    for (Id id = 0; id < history->txns.count; id++) {
        const Txn *txn = &history->txns.at[id];
        if (txn->outcome == TXN_ABORTED || history->processes.at[txn->process].name == ATOM_NIL)
            continue;
        if (latest[txn->process] != NO_ID)
            add_edge(builder, latest[txn->process], id, EDGE_PROCESS, 0, 0);
        if (txn->outcome == TXN_COMMITTED)
            latest[txn->process] = id;
    }
}

/* A chain of junctions, one for each run of invocations that no commit interrupts. */
static void add_realtime_order(Builder *builder) {
    const TxnHistory *history = builder->history;
    g_autofree Id *junction = ids_new(history->txns.count);
    for (Id id = 0; id < history->txns.count; id++) {
        Id next = history->txns.at[id].next;
        if (next >= history->txns.count)
            continue;
        if (junction[next] == NO_ID)
            junction[next] = add_vertices(builder, 1);
        add_edge(builder, id, junction[next], EDGE_REALTIME, 0, 0);
    }
    Id current = NO_ID;
    for (Id id = 0; id < history->txns.count; id++) {
        if (junction[id] != NO_ID && current != NO_ID)
            add_edge(builder, current, junction[id], EDGE_ONWARD, 0, 0);
        if (junction[id] != NO_ID)
            current = junction[id];
        if (current != NO_ID && history->txns.at[id].outcome != TXN_ABORTED)
            add_edge(builder, current, id, EDGE_ONWARD, 0, 0);
    }
}

/* A register's readers also missed the write that the model's order puts after the one they saw. */
static void add_overwrites(Builder *builder, Order order) {
    const TxnHistory *history = builder->history;
    g_autofree Id *overwrite = overwrites_find(builder->analysis, order);
    for (Id op = 0; op < history->ops.count; op++) {
        Id version = analysis_read(builder->analysis, op);
        Id write = version == NO_ID ? NO_ID : version_write(history, version);
        if (write != NO_ID && overwrite[write] != NO_ID)
            add_dependency(builder, op, overwrite[write],
                           order == ORDER_PROCESS ? EDGE_RW_PROCESS : EDGE_RW_REALTIME);
    }
}

static void add_dependencies(Builder *builder) {
    const TxnHistory *history = builder->history;
    builder->reads = ids_new(history->versions.count);
    builder->successors = ids_new(history->versions.count);
    builder->place = ids_new(history->txns.count);
    (history->kind == TXN_REGISTERS ? order_registers : order_appends)(builder);
    add_reads(builder);
    for (Id version = 0; version < history->versions.count; version++) {
        if (builder->reads[version] != NO_ID)
            add_missed_writes(builder, version);
    }
    g_free(builder->reads);
    g_free(builder->successors);
    g_free(builder->place);
    g_free(builder->links.at);
    g_free(builder->writes.at);
}

Graph graph_build(const Analysis *analysis, guint orders) {
    Builder builder = {.analysis = analysis, .history = analysis->history};
    builder.graph.txn_count = analysis->history->txns.count;
    add_vertices(&builder, builder.graph.txn_count);
    add_dependencies(&builder);
    if (orders >> ORDER_PROCESS & 1)
        add_process_order(&builder);
    if (orders >> ORDER_REALTIME & 1)
        add_realtime_order(&builder);
    /* The clock respects each process's order, so what that shows holds for it too. */
    for (Order order = ORDER_PROCESS; order < ORDER_COUNT; order++) {
        if (analysis->history->kind == TXN_REGISTERS && orders >> order)
            add_overwrites(&builder, order);
    }
    return builder.graph;
}

void graph_clear(Graph *graph) {
    g_free(graph->first_edge.at);
    g_free(graph->edges.at);
}
