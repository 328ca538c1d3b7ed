/* The anomalies that one read shows, alone or beside one other operation. */
#include "checker/txn/analysis.h"

static void check_intermediate(Analysis *analysis, Id op, Id version) {
    const TxnHistory *history = analysis->history;
    Id write = version_write(history, version);
    if (write != NO_ID && analysis->next_write[write] != NO_ID &&
        txn_of(history, write) != txn_of(history, op))
        analysis_note(analysis, ANOMALY_G1B, (Case){op, write, version});
}

static void check_future(Analysis *analysis, Id op, Id version) {
    const TxnHistory *history = analysis->history;
    const TxnVersion *versions = history->versions.at;
    const Txn *txn = txn_of(history, op);
    for (Id v = version; versions[v].length; v = versions[v].parent) {
        Id write = version_write(history, v);
        if (write > op && write < txn->first_op + txn->op_count) {
            analysis_note(analysis, ANOMALY_FUTURE_READ, (Case){op, write, v});
            return;
        }
    }
}

/* A read must be the transaction's previous read of the key, with its writes since on top. */
static void check_internal(Analysis *analysis, Id op, Id version) {
    const TxnHistory *history = analysis->history;
    for (Id before = analysis->previous[op]; before != NO_ID; before = analysis->previous[before]) {
        const TxnOp *earlier = &history->ops.at[before];
        gboolean read = earlier->value == NO_ID;
        if (read ? earlier->version != version
                 : earlier->value != history->versions.at[version].value) {
            analysis_note(analysis, ANOMALY_INTERNAL, (Case){op, before, NO_ID});
            return;
        }
        if (read || history->kind == TXN_REGISTERS)
            return;
        version = history->versions.at[version].parent;
    }
}

/* A register's write may have been overwritten, unless it came after what the register holds. */
static gboolean could_be_overwritten(const TxnHistory *history, Id write, Id final) {
    if (history->kind != TXN_REGISTERS || !history->versions.at[final].length)
        return FALSE;
    Id last = version_write(history, final);
    return last == NO_ID ||
           !txn_precedes(history, history->ops.at[last].txn, history->ops.at[write].txn);
}

static void check_survival(Analysis *analysis, Id op) {
    const TxnHistory *history = analysis->history;
    const TxnOp *write = &history->ops.at[op];
    Id read = analysis->final_read[write->key];
    if (read != NO_ID && !analysis->in_final[write->value] &&
        txn_precedes(history, write->txn, history->ops.at[read].txn) &&
        !could_be_overwritten(history, op, history->ops.at[read].version))
        analysis_note(analysis, ANOMALY_LOST_WRITE, (Case){read, op, NO_ID});
}

static void check_audits(Analysis *analysis) {
    for (Id i = 0; i < analysis->history->audits.count; i++) {
        const TxnAudit *audit = &analysis->history->audits.at[i];
        if (audit->sum != audit->total)
            analysis_note(analysis, ANOMALY_WRONG_TOTAL, (Case){NO_ID, NO_ID, i});
    }
}

void analysis_check_reads(Analysis *analysis) {
    const TxnHistory *history = analysis->history;
    g_autofree Id *updated_by = ids_new(history->versions.count);
    for (Id op = 0; op < history->ops.count; op++) {
        if (history->ops.at[op].value != NO_ID)
            check_survival(analysis, op);
        Id version = analysis_read(analysis, op);
        if (version == NO_ID)
            continue;
        check_intermediate(analysis, op, version);
        check_internal(analysis, op, version);
        if (analysis->next_write[op] == NO_ID)
            continue;
        check_future(analysis, op, version);
        if (analysis->previous[op] != NO_ID)
            continue;
        if (updated_by[version] == NO_ID)
            updated_by[version] = op;
        else
            analysis_note(analysis, ANOMALY_LOST_UPDATE, (Case){op, updated_by[version], NO_ID});
    }
    check_audits(analysis);
}
