#include "checker/txn/overwrites.h"

static gboolean is_committed_write(const Analysis *analysis, Id op) {
    return analysis->history->ops.at[op].value != NO_ID && analysis->next_write[op] == NO_ID &&
           txn_of(analysis->history, op)->outcome == TXN_COMMITTED;
}

static void follow_processes(const Analysis *analysis, Id *overwrite) {
    const TxnHistory *history = analysis->history;
    g_auto(IdMap) latest = {0};
    for (Id op = 0; op < history->ops.count; op++) {
        Id process = txn_of(history, op)->process;
        if (!is_committed_write(analysis, op) || history->processes.at[process].name == ATOM_NIL)
            continue;
        Id *before = id_map_at(&latest, process, history->ops.at[op].key);
        if (*before != NO_ID)
            overwrite[*before] = op;
        *before = op;
    }
}

/* Sweeps back through the invocations, knowing for each key which of the writes invoked from here
 * on ended first, and gives that to the transactions that committed just before. */
static void follow_clock(const Analysis *analysis, Id *overwrite) {
    const TxnHistory *history = analysis->history;
    g_autofree Id *soonest = ids_new(history->keys.count);
    g_autofree Id *ended_before = ids_new(history->txns.count); /* chains of writes */
    g_autofree Id *also = ids_new(history->ops.count);
    for (Id op = 0; op < history->ops.count; op++) {
        if (is_committed_write(analysis, op)) {
            also[op] = ended_before[txn_of(history, op)->next];
            ended_before[txn_of(history, op)->next] = op;
        }
    }
    for (Id id = history->txns.count; id-- > 0;) {
        const Txn *txn = &history->txns.at[id];
        for (Id op = txn->first_op; op < txn->first_op + txn->op_count; op++) {
            Id *best = &soonest[history->ops.at[op].key];
            if (is_committed_write(analysis, op) &&
                (*best == NO_ID || txn->next <= txn_of(history, *best)->next))
                *best = op;
        }
        for (Id op = ended_before[id]; op != NO_ID; op = also[op])
            overwrite[op] = soonest[history->ops.at[op].key];
    }
}

Id *overwrites_find(const Analysis *analysis, Order order) {
    Id *overwrite = ids_new(analysis->history->ops.count);
    (order == ORDER_PROCESS ? follow_processes : follow_clock)(analysis, overwrite);
    return overwrite;
}
