/* One transaction: what it will do, its SQL, what it read, and its record. */
#pragma once

#include "common/pq.h"

typedef enum { PLAN_LIST_APPEND, PLAN_RW_REGISTER, PLAN_BANK } PlanKind;

/* What one node's plans are drawn from. */
typedef struct {
    PlanKind kind;
    const char *schema;
    int keys;
    gint64 next_value, value_step; /* no two nodes write the same value */
} Planner;

typedef struct TxnPlan TxnPlan;

/* It uses the keys from `first_key` on. */
TxnPlan *txn_plan_new(Planner *planner, GRand *rand, gint64 first_key, gboolean read_only);
void txn_plan_free(TxnPlan *plan);

gboolean txn_plan_writes(const TxnPlan *plan);

/* The next statement, or NULL when only COMMIT is left. */
char *txn_plan_next_sql(const TxnPlan *plan);

/* Takes that statement's result. */
void txn_plan_advance(TxnPlan *plan, const PGresult *result);

/* Appends the record's fields from `value` on. */
void txn_plan_append(const TxnPlan *plan, gboolean committed, GString *out);

char *txn_plan_setup_sql(PlanKind kind, const char *schema, int keys);

/* Gives every key and its value. */
char *txn_plan_final_sql(const char *schema);

/* Appends a value that the server sent as JSON. What is no number becomes a string, which nobody
 * wrote. */
void txn_plan_append_value(PlanKind kind, const char *value, GString *out);
