#include "checker/txn/model.h"

#include "common/error.h"

#define BIT(anomaly) (1U << ANOMALY_##anomaly)

enum {
    READ_UNCOMMITTED = BIT(LOST_WRITE) | BIT(GARBAGE_READ) | BIT(DUPLICATE_ELEMENTS) | BIT(G0),
    READ_COMMITTED = READ_UNCOMMITTED | BIT(INCOMPATIBLE_ORDER) | BIT(REORDERED_APPENDS) |
                     BIT(G1A) | BIT(G1B) | BIT(G1C) | BIT(DIRTY_UPDATE) | BIT(FUTURE_READ),
    NO_READ_SKEW =
        READ_COMMITTED | BIT(LOST_UPDATE) | BIT(WRONG_TOTAL) | BIT(G_SINGLE) | BIT(G_NONADJACENT),
    SNAPSHOT_ISOLATION = NO_READ_SKEW | BIT(INTERNAL),
    REPEATABLE_READ = NO_READ_SKEW | BIT(G2_ITEM),
    SERIALIZABLE = SNAPSHOT_ISOLATION | REPEATABLE_READ,
};

const TxnModel txn_models[] = {
    {"read-uncommitted", READ_UNCOMMITTED, ORDER_NONE},
    {"read-committed", READ_COMMITTED, ORDER_NONE},
    {"snapshot-isolation", SNAPSHOT_ISOLATION, ORDER_NONE},
    {"repeatable-read", REPEATABLE_READ, ORDER_NONE},
    {"serializable", SERIALIZABLE, ORDER_NONE},
    {"strong-session-read-uncommitted", READ_UNCOMMITTED, ORDER_PROCESS},
    {"strong-session-read-committed", READ_COMMITTED, ORDER_PROCESS},
    {"strong-session-snapshot-isolation", SNAPSHOT_ISOLATION, ORDER_PROCESS},
    {"strong-session-repeatable-read", REPEATABLE_READ, ORDER_PROCESS},
    {"strong-session-serializable", SERIALIZABLE, ORDER_PROCESS},
    {"strong-read-uncommitted", READ_UNCOMMITTED, ORDER_REALTIME},
    {"strong-read-committed", READ_COMMITTED, ORDER_REALTIME},
    {"strong-snapshot-isolation", SNAPSHOT_ISOLATION, ORDER_REALTIME},
    {"strict-serializable", SERIALIZABLE, ORDER_REALTIME},
    {NULL, 0, ORDER_NONE},
};

static const struct {
    const char *name, *meaning;
} ANOMALIES[ANOMALY_COUNT] = {
    [ANOMALY_LOST_WRITE] = {"lost-write", "an acknowledged write is not in the final state"},
    [ANOMALY_GARBAGE_READ] = {"garbage-read", "a read of a value that nobody wrote"},
    [ANOMALY_DUPLICATE_ELEMENTS] = {"duplicate-elements", "an append took effect twice"},
    [ANOMALY_INCOMPATIBLE_ORDER] = {"incompatible-order", "two reads disagree about a list's past"},
    [ANOMALY_REORDERED_APPENDS] = {"reordered-appends", "a transaction's appends are out of order"},
    [ANOMALY_G1A] = {"G1a", "a read of an aborted write"},
    [ANOMALY_G1B] = {"G1b", "a read of a transaction's intermediate state"},
    [ANOMALY_DIRTY_UPDATE] = {"dirty-update", "a committed write on top of an aborted one"},
    [ANOMALY_FUTURE_READ] = {"future-read", "a read of the transaction's own later write"},
    [ANOMALY_INTERNAL] = {"internal", "a read contradicts its own transaction"},
    [ANOMALY_LOST_UPDATE] = {"lost-update", "two transactions update the same version"},
    [ANOMALY_WRONG_TOTAL] = {"wrong-total", "the bank's balances do not add up"},
    [ANOMALY_G0] = {"G0", "a cycle of writes"},
    [ANOMALY_G1C] = {"G1c", "a cycle of writes and reads of them"},
    [ANOMALY_G_SINGLE] = {"G-single", "a cycle with one missed write, as in read skew"},
    [ANOMALY_G_NONADJACENT] = {"G-nonadjacent",
                               "a cycle with missed writes, no two in a row, as in a long fork"},
    [ANOMALY_G2_ITEM] = {"G2-item", "a cycle with two missed writes in a row, as in write skew"},
};

const TxnModel *txn_model_find(const char *name, GError **error) {
    if (g_str_equal(name, "strong-serializable"))
        name = "strict-serializable";
    const char *names[G_N_ELEMENTS(txn_models)] = {NULL};
    for (int i = 0; txn_models[i].name; i++) {
        names[i] = txn_models[i].name;
        if (g_str_equal(names[i], name))
            return &txn_models[i];
    }
    error_unknown(error, "model", name, names);
    return NULL;
}

gboolean txn_model_forbids(const TxnModel *model, Anomaly anomaly, Order order) {
    return (model->forbidden >> anomaly & 1) && order <= model->order;
}

char *anomaly_name(Anomaly anomaly, Order order) {
    static const char *const SUFFIXES[ORDER_COUNT] = {"", "-process", "-realtime"};
    return g_strconcat(ANOMALIES[anomaly].name, SUFFIXES[order], NULL);
}

const char *anomaly_meaning(Anomaly anomaly) {
    return ANOMALIES[anomaly].meaning;
}
