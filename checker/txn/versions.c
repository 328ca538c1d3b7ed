/* Works out each key's order of versions from what was read, and notes what no order can explain.
 */
#include "checker/txn/analysis.h"

static gpointer link_operations(gpointer data) {
    Analysis *analysis = data;
    const TxnHistory *history = analysis->history;
    const TxnOp *ops = history->ops.at;
    g_autofree Id *latest = ids_new(history->keys.count);
    analysis->previous = ids_new(history->ops.count);
    analysis->next_write = ids_new(history->ops.count);
    for (Id op = 0; op < history->ops.count; op++) {
        Id before = latest[ops[op].key];
        if (before != NO_ID && before >= txn_of(history, op)->first_op)
            analysis->previous[op] = before;
        latest[ops[op].key] = op;
    }
    for (Id op = history->ops.count; op-- > 0;) {
        if (analysis->previous[op] != NO_ID)
            analysis->next_write[analysis->previous[op]] =
                ops[op].value != NO_ID ? op : analysis->next_write[op];
    }
    return NULL;
}

static void find_final_state(Analysis *analysis) {
    const TxnHistory *history = analysis->history;
    const TxnVersion *versions = history->versions.at;
    analysis->final_read = ids_new(history->keys.count);
    analysis->in_final = g_new0(guint8, history->values.count);
    for (Id id = history->txns.count; id-- > 0;) {
        const Txn *txn = &history->txns.at[id];
        for (Id op = txn->first_op + txn->op_count; txn->final && op-- > txn->first_op;) {
            const TxnOp *read = &history->ops.at[op];
            if (read->version == NO_ID || analysis->final_read[read->key] != NO_ID)
                continue;
            analysis->final_read[read->key] = op;
            for (Id v = read->version; versions[v].length; v = versions[v].parent)
                analysis->in_final[versions[v].value] = TRUE;
        }
    }
}

static gboolean any_cancelled_sync(const TxnHistory *history) {
    for (Id txn = 0; txn < history->txns.count; txn++)
        if (history->txns.at[txn].cancelled_sync)
            return TRUE;
    return FALSE;
}

/* PostgreSQL shows a cancelled-sync commit at once, and warns that it may not last. If a failover
 * then erases it, those who read it saw no fault of the stack. */
static void set_aside_readers(Analysis *analysis) {
    const TxnHistory *history = analysis->history;
    analysis->set_aside = g_new0(guint8, history->txns.count);
    if (!any_cancelled_sync(history))
        return;
    g_autofree guint8 *kept = g_new0(guint8, history->txns.count);
    g_autofree guint8 *erased = g_new0(guint8, history->versions.count);
    for (Id value = 0; value < history->values.count; value++) {
        Id write = history->values.at[value].write;
        if (analysis->in_final[value] && write != NO_ID)
            kept[history->ops.at[write].txn] = TRUE;
    }
    for (Id v = 0; v < history->versions.count; v++) {
        Id parent = history->versions.at[v].parent;
        Id write = version_write(history, v);
        erased[v] = (parent != NO_ID && erased[parent]) ||
                    (write != NO_ID && txn_of(history, write)->cancelled_sync &&
                     !kept[history->ops.at[write].txn]);
    }
    for (Id i = 0; i < history->ops.count; i++) {
        const TxnOp *op = &history->ops.at[i];
        if (op->version != NO_ID && erased[op->version])
            analysis->set_aside[op->txn] = TRUE;
    }
}

static void find_witnesses(Analysis *analysis) {
    const TxnHistory *history = analysis->history;
    const TxnVersion *versions = history->versions.at;
    analysis->witness = ids_new(history->versions.count);
    analysis->longest = ids_new(history->keys.count);
    analysis->seen = g_new0(guint8, history->values.count);
    for (Id key = 0; key < history->keys.count; key++)
        analysis->longest[key] = history->keys.at[key].root;
    for (Id op = 0; op < history->ops.count; op++) {
        Id v = analysis_read(analysis, op);
        if (v == NO_ID)
            continue;
        Id *longest = &analysis->longest[history->ops.at[op].key];
        if (versions[v].length > versions[*longest].length)
            *longest = v;
        for (; versions[v].length && analysis->witness[v] == NO_ID; v = versions[v].parent) {
            analysis->witness[v] = op;
            analysis->seen[versions[v].value] = TRUE;
        }
    }
}

/* Gives each version's first child that was seen, and notes the other children as forks. */
static Id *find_forks(Analysis *analysis) {
    const TxnHistory *history = analysis->history;
    Id *child = ids_new(history->versions.count);
    for (Id v = 0; v < history->versions.count; v++) {
        if (analysis->witness[v] == NO_ID)
            continue;
        Id *first = &child[history->versions.at[v].parent];
        if (*first == NO_ID)
            *first = v;
        else if (history->kind == TXN_LISTS)
            analysis_note(analysis, ANOMALY_INCOMPATIBLE_ORDER,
                          (Case){analysis->witness[v], analysis->witness[*first], v});
    }
    return child;
}

/* The walk from a key's root down to one of its leaves. */
typedef struct {
    Id leaf;
    Id *passed; /* by value: the leaf of the last walk that passed it */
    Id aborted; /* the last aborted write that no committed one has followed */
} Walk;

/* Whether the version's last element is where a committed write could have put it. */
static gboolean check_element(Analysis *analysis, const Walk *walk, Id v) {
    const TxnHistory *history = analysis->history;
    Id write = version_write(history, v);
    Case found = {analysis->witness[v], write, v};
    if (write == NO_ID) {
        analysis_note(analysis, ANOMALY_GARBAGE_READ, found);
        return FALSE;
    }
    if (walk->passed[history->versions.at[v].value] == walk->leaf) {
        analysis_note(analysis, ANOMALY_DUPLICATE_ELEMENTS, found);
        return FALSE;
    }
    if (txn_of(history, write)->outcome == TXN_ABORTED) {
        analysis_note(analysis, ANOMALY_G1A, found);
        return FALSE;
    }
    Id later = analysis->next_write[write];
    if (later != NO_ID && walk->passed[history->ops.at[later].value] == walk->leaf)
        analysis_note(analysis, ANOMALY_REORDERED_APPENDS, found);
    if (walk->aborted != NO_ID && txn_of(history, write)->outcome == TXN_COMMITTED)
        analysis_note(analysis, ANOMALY_DIRTY_UPDATE, (Case){found.op, walk->aborted, v});
    return TRUE;
}

static void pass(Analysis *analysis, Walk *walk, Id v) {
    const TxnHistory *history = analysis->history;
    const TxnVersion *version = &history->versions.at[v];
    if (analysis->sound[v] == NO_ID)
        analysis->sound[v] =
            check_element(analysis, walk, v) ? v : analysis->sound[version->parent];
    walk->passed[version->value] = walk->leaf;
    Id write = version_write(history, v);
    if (write != NO_ID && txn_of(history, write)->outcome != TXN_UNKNOWN)
        walk->aborted = txn_of(history, write)->outcome == TXN_ABORTED ? write : NO_ID;
}

/* Each leaf was written out in the history, so walking down to all of them is linear. */
static void walk_to_leaves(Analysis *analysis, const Id *child) {
    const TxnHistory *history = analysis->history;
    const TxnVersion *versions = history->versions.at;
    g_autofree Id *passed = ids_new(history->values.count);
    VECTOR(Id) path = {0};
    for (Id leaf = 0; leaf < history->versions.count; leaf++) {
        if (analysis->witness[leaf] == NO_ID || child[leaf] != NO_ID)
            continue;
        for (Id v = leaf; versions[v].length; v = versions[v].parent)
            VECTOR_ADD(path, v);
        for (Walk walk = {leaf, passed, NO_ID}; path.count;)
            pass(analysis, &walk, path.at[--path.count]);
    }
    g_free(path.at);
}

/* With no fork each list has one walk, and all can be taken at once, in the order of memory. */
static void walk_all_at_once(Analysis *analysis) {
    const TxnHistory *history = analysis->history;
    g_autofree Id *passed = ids_new(history->values.count);
    g_autofree Walk *walks = g_new(Walk, history->keys.count);
    for (Id key = 0; key < history->keys.count; key++)
        walks[key] = (Walk){analysis->longest[key], passed, NO_ID};
    for (Id v = 0; v < history->versions.count; v++)
        if (analysis->witness[v] != NO_ID)
            pass(analysis, &walks[history->ops.at[analysis->witness[v]].key], v);
}

void analysis_trace_versions(Analysis *analysis) {
    const TxnHistory *history = analysis->history;
    GThread *links = analysis_aside(analysis, link_operations);
    find_final_state(analysis);
    set_aside_readers(analysis);
    find_witnesses(analysis);
    g_autofree Id *child = find_forks(analysis);
    analysis->sound = ids_new(history->versions.count);
    for (Id key = 0; key < history->keys.count; key++)
        analysis->sound[history->keys.at[key].root] = history->keys.at[key].root;
    analysis_join(links);
    if (history->kind == TXN_LISTS &&
        !analysis->findings[ANOMALY_INCOMPATIBLE_ORDER][ORDER_NONE].count)
        walk_all_at_once(analysis);
    else
        walk_to_leaves(analysis, child);
}
