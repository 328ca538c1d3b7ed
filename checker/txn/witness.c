#include "checker/txn/witness.h"

/* Longer transactions, lists and names are shortened. */
enum { OPS_SHOWN = 6, ELEMENTS_SHOWN = 5, NAME_SHOWN = 60 };

typedef struct {
    const Analysis *analysis;
    const TxnHistory *history;
    GPtrArray *phrases; /* owns every string below */
} WitnessWriter;

G_GNUC_PRINTF(2, 3) static const char *say(WitnessWriter *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *phrase = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(writer->phrases, phrase);
    return phrase;
}

static const char *atom_text(WitnessWriter *writer, Atom atom) {
    g_autoptr(json_t) json = atom_json(&writer->history->atoms, atom);
    g_autofree char *text = json_line(json);
    if (g_utf8_strlen(text, -1) <= NAME_SHOWN)
        return say(writer, "%s", text);
    return say(writer, "%.*s...", (int)(g_utf8_offset_to_pointer(text, NAME_SHOWN) - text), text);
}

static const char *txn_name(WitnessWriter *writer, Id txn) {
    return say(writer, "T%u", txn + 1);
}

static const char *who(WitnessWriter *writer, Id op) {
    return txn_name(writer, writer->history->ops.at[op].txn);
}

static Atom key_of(const WitnessWriter *writer, Id op) {
    return writer->history->keys.at[writer->history->ops.at[op].key].name;
}

static Atom value_of(const WitnessWriter *writer, Id write) {
    return writer->history->values.at[writer->history->ops.at[write].value].atom;
}

static const char *written(WitnessWriter *writer, Id write) {
    return atom_text(writer, value_of(writer, write));
}

/* The end of a version. `whole` is the list that it is the start of. */
static const char *version_text(WitnessWriter *writer, Id version, Id whole) {
    const TxnVersion *versions = writer->history->versions.at;
    if (writer->history->kind == TXN_REGISTERS)
        return atom_text(writer, versions[version].atom);
    const char *text = version == whole ? "" : " ...";
    for (int i = 0; i < ELEMENTS_SHOWN && versions[version].length; i++) {
        text = say(writer, "%s%s%s", atom_text(writer, versions[version].atom), i ? " " : "", text);
        version = versions[version].parent;
    }
    return say(writer, "[%s%s]", versions[version].length ? "... " : "", text);
}

/* Such as "appended 3 to key 1". */
static const char *action(WitnessWriter *writer, Id id) {
    const TxnOp *op = &writer->history->ops.at[id];
    const char *key = atom_text(writer, key_of(writer, id));
    if (op->value != NO_ID)
        return say(writer, "%s %s to key %s",
                   writer->history->kind == TXN_LISTS ? "appended" : "wrote", written(writer, id),
                   key);
    if (op->version == NO_ID)
        return say(writer, "read key %s", key);
    return say(writer, "read key %s as %s", key, version_text(writer, op->version, op->version));
}

static const char *event(WitnessWriter *writer, Id op) {
    return say(writer, "%s %s", who(writer, op), action(writer, op));
}

/* Of a long transaction, only the two operations that matter are shown. */
static json_t *txn_json(WitnessWriter *writer, Id id, Id op, Id other) {
    static const char *const OUTCOMES[] = {
        [TXN_UNKNOWN] = "info", [TXN_COMMITTED] = "ok", [TXN_ABORTED] = "fail"};
    const TxnHistory *history = writer->history;
    const Txn *txn = &history->txns.at[id];
    g_autoptr(GString) text = g_string_new(NULL);
    Id hidden = 0;
    for (Id i = txn->first_op; i < txn->first_op + txn->op_count; i++) {
        if (txn->op_count <= OPS_SHOWN || i == op || i == other)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", action(writer, i));
        else
            hidden++;
    }
    if (hidden)
        g_string_append_printf(text, "%s%u operations not shown", text->len ? "; " : "", hidden);
    return json_pack("{ss sI so ss ss}", "name", txn_name(writer, id), "line",
                     (json_int_t)txn->line, "process",
                     atom_json(&history->atoms, history->processes.at[txn->process].name),
                     "outcome", OUTCOMES[txn->outcome], "text", text->str);
}

static const char *ww_text(WitnessWriter *writer, const Step *step) {
    const char *first = event(writer, step->from_op);
    const char *second = who(writer, step->to_op);
    if (writer->analysis->seen[writer->history->ops.at[step->to_op].value])
        return say(writer, "%s, and a read shows %s's %s after it", first, second,
                   written(writer, step->to_op));
    return say(writer, "%s, and a read shows it without %s's %s", first, second,
               written(writer, step->to_op));
}

static const char *rw_text(WitnessWriter *writer, const Step *step) {
    const TxnHistory *history = writer->history;
    const char *read = event(writer, step->from_op);
    const char *second = who(writer, step->to_op);
    const char *value = written(writer, step->to_op);
    Id seen = version_write(history, history->ops.at[step->from_op].version);
    if (history->kind == TXN_LISTS || seen == NO_ID)
        return say(writer, "%s, without %s's %s", read, second, value);
    if (step->kind == EDGE_RW)
        return say(writer, "%s, and %s wrote %s after reading the same", read, second, value);
    return say(writer, "%s, and %s wrote %s after %s%s had committed %s", read, second, value,
               who(writer, seen), step->kind == EDGE_RW_PROCESS ? ", of its own process," : "",
               written(writer, seen));
}

static const char *step_text(WitnessWriter *writer, const Step *step) {
    const char *from = txn_name(writer, step->from);
    const char *to = txn_name(writer, step->to);
    switch (step->kind) {
    case EDGE_WW:
        return ww_text(writer, step);
    case EDGE_WR:
        return say(writer, "%s, and %s read that", event(writer, step->from_op), to);
    case EDGE_PROCESS:
        return say(writer, "one process ran %s and then %s", from, to);
    case EDGE_REALTIME:
        return say(writer, "%s had committed before %s began", from, to);
    default:
        return rw_text(writer, step);
    }
}

static gboolean has_operations(const Step *step) {
    return step->kind != EDGE_PROCESS && step->kind != EDGE_REALTIME;
}

static json_t *step_json(WitnessWriter *writer, const Step *step) {
    static const char *const KINDS[] = {[EDGE_WW] = "ww",
                                        [EDGE_WR] = "wr",
                                        [EDGE_PROCESS] = "process",
                                        [EDGE_REALTIME] = "realtime"};
    const Atoms *atoms = &writer->history->atoms;
    json_t *json = json_pack(
        "{ss ss ss ss}", "from", txn_name(writer, step->from), "to", txn_name(writer, step->to),
        "kind", edge_is_rw(step->kind) ? "rw" : KINDS[step->kind], "text", step_text(writer, step));
    if (has_operations(step)) {
        Id write = step->kind == EDGE_WR ? step->from_op : step->to_op;
        json_object_set_new(json, "key", atom_json(atoms, key_of(writer, write)));
        json_object_set_new(json, "value", atom_json(atoms, value_of(writer, write)));
    }
    return json;
}

static json_t *cycle_json(WitnessWriter *writer, const GArray *cycle) {
    json_t *txns = json_array();
    json_t *edges = json_array();
    for (guint i = 0; i < cycle->len; i++) {
        const Step *out = &g_array_index(cycle, Step, i);
        const Step *in = &g_array_index(cycle, Step, (i + cycle->len - 1) % cycle->len);
        json_array_append_new(txns,
                              txn_json(writer, out->from, has_operations(in) ? in->to_op : NO_ID,
                                       has_operations(out) ? out->from_op : NO_ID));
        json_array_append_new(edges, step_json(writer, out));
    }
    const char *text =
        say(writer, "Each of these %u transactions must precede the next, and the last the first.",
            cycle->len);
    return json_pack("{ss so so}", "text", text, "transactions", txns, "edges", edges);
}

static const char *fork_text(WitnessWriter *writer, const Case *found) {
    const TxnHistory *history = writer->history;
    const TxnVersion *versions = history->versions.at;
    Id rival = history->ops.at[found->other].version;
    while (versions[rival].length > versions[found->version].length)
        rival = versions[rival].parent;
    return say(writer, "Element %u of key %s was %s when %s read it, but %s when %s did.",
               versions[rival].length, atom_text(writer, key_of(writer, found->op)),
               atom_text(writer, versions[rival].atom), who(writer, found->other),
               atom_text(writer, versions[found->version].atom), who(writer, found->op));
}

/* The cases that are about one element of a read. */
static const char *element_text(WitnessWriter *writer, Anomaly anomaly, const Case *found) {
    const char *read =
        say(writer, "%s read key %s as %s", who(writer, found->op),
            atom_text(writer, key_of(writer, found->op)),
            version_text(writer, found->version, writer->history->ops.at[found->op].version));
    const char *element = atom_text(writer, writer->history->versions.at[found->version].atom);
    if (anomaly == ANOMALY_GARBAGE_READ)
        return say(writer, "%s, but nobody wrote %s to it.", read, element);
    const char *other = who(writer, found->other);
    Id later = writer->analysis->next_write[found->other];
    switch (anomaly) {
    case ANOMALY_DUPLICATE_ELEMENTS:
        return say(writer, "%s, with %s for the second time, though %s appended it once.", read,
                   element, other);
    case ANOMALY_REORDERED_APPENDS:
        return say(writer, "%s, with %s after %s, though %s appended %s first.", read, element,
                   written(writer, later), other, element);
    case ANOMALY_G1A:
        return say(writer, "%s, but %s, which wrote %s, failed.", read, other, element);
    case ANOMALY_G1B:
        return say(writer, "%s, but %s, which wrote %s, went on to write %s.", read, other, element,
                   written(writer, later));
    case ANOMALY_DIRTY_UPDATE:
        return say(writer, "%s, where the committed %s follows %s from %s, which failed.", read,
                   element, written(writer, found->other), other);
    default:
        return say(writer, "%s before it wrote %s itself.", read, element);
    }
}

static const char *case_text(WitnessWriter *writer, Anomaly anomaly, const Case *found) {
    switch (anomaly) {
    case ANOMALY_LOST_WRITE:
        return say(writer, "%s and was acknowledged, but in the final state %s.",
                   event(writer, found->other), event(writer, found->op));
    case ANOMALY_INTERNAL:
        return say(writer, "%s, but later %s, which its own writes do not explain.",
                   event(writer, found->other), action(writer, found->op));
    case ANOMALY_LOST_UPDATE:
        return say(writer, "%s and %s both %s, both then wrote it, and both committed.",
                   who(writer, found->other), who(writer, found->op), action(writer, found->op));
    case ANOMALY_INCOMPATIBLE_ORDER:
        return fork_text(writer, found);
    default:
        return element_text(writer, anomaly, found);
    }
}

static json_t *case_json(WitnessWriter *writer, Anomaly anomaly, const Case *found) {
    const TxnHistory *history = writer->history;
    Id reader = history->ops.at[found->op].txn;
    json_t *txns = json_pack("[o]", txn_json(writer, reader, found->op, found->other));
    if (found->other != NO_ID && history->ops.at[found->other].txn != reader)
        json_array_append_new(
            txns, txn_json(writer, history->ops.at[found->other].txn, found->other, NO_ID));
    json_t *json =
        json_pack("{ss so so}", "text", case_text(writer, anomaly, found), "key",
                  atom_json(&history->atoms, key_of(writer, found->op)), "transactions", txns);
    if (found->version != NO_ID || anomaly == ANOMALY_LOST_WRITE) {
        Atom value = found->version != NO_ID ? history->versions.at[found->version].atom
                                             : value_of(writer, found->other);
        json_object_set_new(json, "value", atom_json(&history->atoms, value));
    }
    return json;
}

static json_t *audit_json(WitnessWriter *writer, const TxnAudit *audit) {
    const char *text = say(writer,
                           "%s read balances that add up to %" G_GINT64_FORMAT
                           ", but the bank holds %" G_GINT64_FORMAT ".",
                           txn_name(writer, audit->txn), audit->sum, audit->total);
    return json_pack("{ss s[o]}", "text", text, "transactions",
                     txn_json(writer, audit->txn, NO_ID, NO_ID));
}

void witness_append(const Analysis *analysis, Anomaly anomaly, Order order, json_t *anomalies) {
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);
    WitnessWriter writer = {analysis, analysis->history, phrases};
    const Finding *finding = &analysis->findings[anomaly][order];
    g_autofree char *type = anomaly_name(anomaly, order);
    for (Id i = 0; i < MIN(finding->count, CASES_KEPT); i++) {
        const Case *found = &finding->cases[i];
        json_t *json = json_pack("{ss ss}", "type", type, "meaning", anomaly_meaning(anomaly));
        if (finding->cycle) {
            json_object_update_new(json, cycle_json(&writer, finding->cycle));
        } else {
            json_object_set_new(json, "cases", json_integer(finding->count));
            json_object_update_new(
                json, anomaly == ANOMALY_WRONG_TOTAL
                          ? audit_json(&writer, &analysis->history->audits.at[found->version])
                          : case_json(&writer, anomaly, found));
        }
        json_array_append_new(anomalies, json);
    }
}
