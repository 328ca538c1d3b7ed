#include "workload/outcome.h"

#include "common/text.h"

/* Errors that a server raises before the commit record, and only then. A cancel (57014) is not
 * among them: one that comes during the commit stays pending, and any later log line raises it. */
static gboolean certainly_aborts(const char *sqlstate) {
    return g_strv_contains(STRV("25006", "25P02", "40001", "40P01"), sqlstate) ||
           g_str_has_prefix(sqlstate, "22") || g_str_has_prefix(sqlstate, "23") ||
           g_str_has_prefix(sqlstate, "42");
}

/* Then the error may have come after the commit: PostgreSQL commits before it answers a simple
 * query, and after it answers an extended one. */
static gboolean follows_success(const PqReply *reply) {
    for (guint i = 0; i < reply->results->len; i++) {
        const char *tag = PQcmdStatus(reply->results->pdata[i]);
        if (!g_strv_contains(STRV("", "BEGIN", "SET"), tag))
            return TRUE;
    }
    return FALSE;
}

Outcome outcome_of_commit(const PqReply *reply) {
    if (reply->status == PQ_NOT_SENT)
        return OUTCOME_FAIL;
    if (reply->status == PQ_ERROR && !reply->warned && certainly_aborts(reply->sqlstate) &&
        !follows_success(reply))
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
