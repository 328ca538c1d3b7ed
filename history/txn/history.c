#include "history/txn/history.h"

#include "common/error.h"

TxnHistory *txn_history_new(void) {
    TxnHistory *history = g_new0(TxnHistory, 1);
    atoms_init(&history->atoms);
    return history;
}

void txn_history_seal(TxnHistory *history) {
    for (Id key = 0; key < history->keys.count; key++)
        g_clear_pointer(&history->keys.at[key].run.at, g_free);
    id_map_clear(&history->key_ids);
    id_map_clear(&history->value_ids);
    id_map_clear(&history->process_ids);
    id_map_clear(&history->later_children);
}

void txn_history_free(TxnHistory *history) {
    txn_history_seal(history);
    atoms_clear(&history->atoms);
    g_free(history->txns.at);
    g_free(history->ops.at);
    g_free(history->keys.at);
    g_free(history->values.at);
    g_free(history->versions.at);
    g_free(history->processes.at);
    g_free(history->audits.at);
    g_free(history);
}

static Id key_id(TxnHistory *history, Atom name) {
    Id *id = id_map_at(&history->key_ids, 0, name);
    if (*id == NO_ID) {
        Id root = VECTOR_ADD(history->versions, (TxnVersion){ATOM_NIL, NO_ID, NO_ID, NO_ID, 0});
        *id = VECTOR_ADD(history->keys, (TxnKey){.name = name, .root = root});
    }
    return *id;
}

static Id value_id(TxnHistory *history, Id key, Atom atom) {
    TxnKey *of = &history->keys.at[key];
    if (!of->run.count)
        of->run_start = atom;
    guint64 place = (guint64)atom - (guint64)of->run_start;
    if (place == of->run.count && !of->run_ended) {
        Id id = VECTOR_ADD(history->values, (TxnValue){atom, NO_ID});
        VECTOR_ADD(of->run, id);
    }
    if (place < of->run.count)
        return of->run.at[place];
    of->run_ended = TRUE;
    Id *id = id_map_at(&history->value_ids, key, atom);
    if (*id == NO_ID)
        *id = VECTOR_ADD(history->values, (TxnValue){atom, NO_ID});
    return *id;
}

static Id process_id(TxnHistory *history, Atom name) {
    Id *id = id_map_at(&history->process_ids, 0, name);
    if (*id == NO_ID)
        *id = VECTOR_ADD(history->processes, (TxnProcess){name, NO_ID});
    return *id;
}

static Id child_version(TxnHistory *history, Id key, Id parent, Atom atom) {
    TxnVersion *above = &history->versions.at[parent];
    Id *id = &above->first_child;
    if (*id != NO_ID && history->versions.at[*id].atom != atom)
        id = id_map_at(&history->later_children, parent, atom);
    if (*id != NO_ID)
        return *id;
    *id = history->versions.count;
    TxnVersion child = {atom, value_id(history, key, atom), parent, NO_ID, above->length + 1};
    return VECTOR_ADD(history->versions, child);
}

static gboolean decide_kind(TxnHistory *history, gboolean list, GError **error) {
    TxnKind kind = list ? TXN_LISTS : TXN_REGISTERS;
    if (history->kind != TXN_UNDECIDED && history->kind != kind)
        return error_set(error, ERROR_INPUT, "the history mixes lists and registers");
    history->kind = kind;
    return TRUE;
}

static gboolean written_twice(const TxnHistory *history, const TxnOp *first, GError **error) {
    g_autoptr(json_t) pair =
        json_pack("{soso}", "key", atom_json(&history->atoms, history->keys.at[first->key].name),
                  "value", atom_json(&history->atoms, history->values.at[first->value].atom));
    g_autofree char *text = json_line(pair);
    error_set(error, ERROR_INPUT, "%s is written twice: also by the transaction of line %u", text,
              history->txns.at[first->txn].line);
    return error_hint(error, "a read must tell who wrote it, so write each value of a key once");
}

static gboolean invoke(TxnHistory *history, const TxnRecord *record, Id process, guint32 line,
                       GError **error) {
    Id txn = VECTOR_ADD(history->txns, (Txn){.first_op = history->ops.count,
                                             .op_count = record->micros.count,
                                             .process = process,
                                             .next = NO_ID,
                                             .line = line});
    history->processes.at[process].open = txn;
    for (Id i = 0; i < record->micros.count; i++) {
        const Micro *micro = &record->micros.at[i];
        TxnOp op = {txn, key_id(history, micro->key), NO_ID, NO_ID};
        if (micro->kind != MICRO_READ) {
            if (!decide_kind(history, micro->kind == MICRO_APPEND, error))
                return FALSE;
            op.value = value_id(history, op.key, record->elements.at[micro->first]);
            TxnValue *value = &history->values.at[op.value];
            if (value->write != NO_ID)
                return written_twice(history, &history->ops.at[value->write], error);
            value->write = history->ops.count;
        }
        VECTOR_ADD(history->ops, op);
    }
    return TRUE;
}

static gboolean same_operations(const TxnHistory *history, const TxnRecord *record,
                                const Txn *txn) {
    if (record->micros.count != txn->op_count)
        return FALSE;
    for (Id i = 0; i < txn->op_count; i++) {
        const Micro *micro = &record->micros.at[i];
        const TxnOp *op = &history->ops.at[txn->first_op + i];
        if (history->keys.at[op->key].name != micro->key ||
            (micro->kind == MICRO_READ) != (op->value == NO_ID))
            return FALSE;
        if (op->value != NO_ID &&
            history->values.at[op->value].atom != record->elements.at[micro->first])
            return FALSE;
    }
    return TRUE;
}

static gboolean commit(TxnHistory *history, const TxnRecord *record, Id id, GError **error) {
    Txn *txn = &history->txns.at[id];
    if (!same_operations(history, record, txn))
        return error_set(error, ERROR_INPUT,
                         "the operations are not those that were invoked on line %u", txn->line);
    for (Id i = 0; i < txn->op_count; i++) {
        const Micro *micro = &record->micros.at[i];
        TxnOp *op = &history->ops.at[txn->first_op + i];
        if (micro->kind != MICRO_READ)
            continue;
        if ((micro->list || micro->count) && !decide_kind(history, micro->list, error))
            return FALSE;
        Id version = history->keys.at[op->key].root;
        for (Id e = micro->first; e < micro->first + micro->count; e++)
            version = child_version(history, op->key, version, record->elements.at[e]);
        op->version = version;
    }
    txn->outcome = TXN_COMMITTED;
    txn->next = history->txns.count;
    txn->final = (guint8)record->head.final;
    if (record->head.audit)
        VECTOR_ADD(history->audits, (TxnAudit){id, record->head.sum, record->head.total});
    return TRUE;
}

static gboolean complete(TxnHistory *history, const TxnRecord *record, Id id, guint32 line,
                         GError **error) {
    Txn *txn = &history->txns.at[id];
    if (record->head.type == RECORD_OK && !commit(history, record, id, error))
        return FALSE;
    if (record->head.type == RECORD_FAIL)
        txn->outcome = TXN_ABORTED;
    txn->cancelled_sync = record->head.type == RECORD_INFO && record->head.cancelled_sync;
    txn->line = line;
    history->processes.at[txn->process].open = NO_ID;
    return TRUE;
}

static gboolean check_value(const struct RecordHead *head, GError **error) {
    if (head->has_value && !head->value_problem)
        return TRUE;
    error_set(error, ERROR_INPUT, "the value is not a transaction: %s",
              head->has_value ? head->value_problem : "there is none");
    return error_hint(error, "list-append and rw-register histories are read, with values such as "
                             "[[\"append\", 1, 2], [\"r\", 1, [2]]]");
}

static gboolean add_completed(TxnHistory *history, const TxnRecord *record, Id process,
                              guint32 line, GError **error) {
    if (record->head.type == RECORD_INVOKE)
        return error_set(error, ERROR_INPUT,
                         "an invocation, but on line %u a process completes what it did not invoke",
                         history->txns.at[0].line);
    return check_value(&record->head, error) && invoke(history, record, process, line, error) &&
           complete(history, record, history->txns.count - 1, line, error);
}

gboolean txn_history_add(TxnHistory *history, const TxnRecord *record, guint32 line,
                         GError **error) {
    const struct RecordHead *head = &record->head;
    if (head->nemesis)
        return TRUE;
    if (head->type == RECORD_UNTYPED)
        return error_set(error, ERROR_INPUT, "`type` must be invoke, ok, fail or info");
    if (MAX(MAX(history->ops.count, history->txns.count), history->versions.count) >
        TXN_MAX_ENTRIES)
        return error_set(error, ERROR_INPUT, "the history is past the limit of %d operations",
                         TXN_MAX_ENTRIES);
    Id process = process_id(history, head->process);
    Id open = history->processes.at[process].open;
    /* Such as a client's set-up, or a note in the log: nothing that a transaction could see. */
    if (head->foreign && open == NO_ID && (head->type != RECORD_INVOKE || !head->has_value) &&
        (!head->has_value || head->value_problem || !record->micros.count)) {
        if (head->type == RECORD_OK && head->has_value && !history->foreign_line)
            history->foreign_line = line;
        return TRUE;
    }
    if (!history->txns.count)
        history->no_invocations = head->type != RECORD_INVOKE;
    if (history->no_invocations)
        return add_completed(history, record, process, line, error);
    if (head->type == RECORD_INVOKE && open != NO_ID)
        return error_set(error, ERROR_INPUT,
                         "the process invokes again before its invocation of line %u has completed",
                         history->txns.at[open].line);
    if (head->type != RECORD_INVOKE && open == NO_ID)
        return error_set(error, ERROR_INPUT, "the process completes what it did not invoke");
    if ((head->type == RECORD_INVOKE || head->type == RECORD_OK) && !check_value(head, error))
        return FALSE;
    return head->type == RECORD_INVOKE ? invoke(history, record, process, line, error)
                                       : complete(history, record, open, line, error);
}
