/* Judges a transaction history. docs/transactions.md describes the report. */
#pragma once

#include "checker/txn/model.h"
#include "common/error.h"
#include "history/txn/history.h"

typedef struct {
    const TxnModel *model;
    gboolean survey;   /* also say which models hold */
    gboolean allowed;  /* also list the types found that the model allows */
    gboolean partial;  /* records are missing, so a value with no writer proves nothing */
    GPtrArray *doubts; /* reasons why the history cannot support "holds"; may be NULL */
} TxnQuestion;

json_t *txn_check(const TxnHistory *history, const TxnQuestion *question);

ExitStatus txn_report_status(const json_t *report);
