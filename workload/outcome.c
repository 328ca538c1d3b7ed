#include "workload/outcome.h"

#include "common/text.h"

/* Errors that a server raises before the commit record, and only then. */
static gboolean certainly_aborts(const char *sqlstate) {
    return g_strv_contains(STRV("25006", "25P02", "40001", "40P01", "57014"), sqlstate) ||
           g_str_has_prefix(sqlstate, "22") || g_str_has_prefix(sqlstate, "23") ||
           g_str_has_prefix(sqlstate, "42");
}

Outcome outcome_of_commit(const PqReply *reply) {
    if (reply->status == PQ_NOT_SENT)
        return OUTCOME_FAIL;
    if (reply->status == PQ_ERROR && !reply->warned && certainly_aborts(reply->sqlstate))
        return OUTCOME_FAIL;
    if (reply->status != PQ_OK || !pq_last(reply))
        return OUTCOME_UNKNOWN;
    if (g_str_equal(PQcmdStatus((PGresult *)pq_last(reply)), "ROLLBACK"))
        return OUTCOME_FAIL;
    return reply->warned ? OUTCOME_WARNING : OUTCOME_OK;
}

gboolean outcome_keeps_connection(const PqReply *reply) {
    if (reply->status == PQ_ERROR)
        return g_strv_contains(STRV("40001", "40P01", "23505"), reply->sqlstate);
    return reply->status == PQ_OK && !reply->warned;
}
