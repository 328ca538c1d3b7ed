/* Findings as JSON: the transactions, and in plain words what is wrong with them. */
#pragma once

#include "checker/txn/analysis.h"

/* Appends the witnesses of one type to the array `anomalies`. */
void witness_append(const Analysis *analysis, Anomaly anomaly, Order order, json_t *anomalies);
