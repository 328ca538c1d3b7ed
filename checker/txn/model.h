/* Anomalies and consistency models, under Elle's names, and which model forbids what. */
#pragma once

#include <glib.h>

typedef enum {
    ANOMALY_LOST_WRITE,
    ANOMALY_GARBAGE_READ,
    ANOMALY_DUPLICATE_ELEMENTS,
    ANOMALY_INCOMPATIBLE_ORDER,
    ANOMALY_REORDERED_APPENDS,
    ANOMALY_G1A,
    ANOMALY_G1B,
    ANOMALY_DIRTY_UPDATE,
    ANOMALY_FUTURE_READ,
    ANOMALY_INTERNAL,
    ANOMALY_LOST_UPDATE,
    ANOMALY_WRONG_TOTAL,
    /* The rest are cycles, each allowed by more models than the one before. */
    ANOMALY_G0,
    ANOMALY_G1C,
    ANOMALY_G_SINGLE,
    ANOMALY_G_NONADJACENT,
    ANOMALY_G2_ITEM,
    ANOMALY_COUNT,
} Anomaly;

/* The order between transactions that a model respects, or that a cycle relies on. */
typedef enum { ORDER_NONE, ORDER_PROCESS, ORDER_REALTIME, ORDER_COUNT } Order;

typedef struct {
    const char *name;
    guint forbidden; /* a bit for each Anomaly */
    Order order;
} TxnModel;

/* Ended by a row with no name. */
extern const TxnModel txn_models[];

const TxnModel *txn_model_find(const char *name, GError **error);
gboolean txn_model_forbids(const TxnModel *model, Anomaly anomaly, Order order);

/* Such as "G-single-realtime". */
char *anomaly_name(Anomaly anomaly, Order order);

/* What it is, in a few words. */
const char *anomaly_meaning(Anomaly anomaly);
