/* `sql`: statements on one instance, and perhaps the rows that they must give. */
#include "nemesis/operation.h"
#include "nemesis/query.h"

enum { ROWS_RECORDED = 20 };

typedef struct {
    Query query;
    size_t rows;
} SqlStep;

static gboolean plan(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    Query *query = &((SqlStep *)fault->state)->query;
    if (!query_read(fault->deployment, fault->args, query, error))
        return FALSE;
    if (query->expect && fault_may_fail(fault))
        return yaml_error(query->expect, error,
                          "a statement that may fail cannot be expected to give rows; remove "
                          "'expect' or 'may_fail'");
    fault->statement = query->statement;
    g_string_printf(fault->text, "run SQL on %s%s", fault->node->name,
                    query->superuser ? " as the superuser" : "");
    return operation_possible(fault, TRUE, error);
}

static gboolean apply(Fault *fault, GError **error) {
    SqlStep *statement = fault->state;
    const Yaml *expect = statement->query.expect;
    g_autoptr(json_t) rows = query_run(fault->deployment, &statement->query, fault->node, error);
    if (!rows)
        return FALSE;
    g_autofree char *mismatch = expect ? query_mismatch(expect, rows) : NULL;
    if (mismatch)
        fault->mismatch = g_strdup_printf("on %s the SQL of line %d %s", fault->node->name,
                                          fault->args->line, mismatch);
    statement->rows = json_array_size(rows);
    while (json_array_size(rows) > ROWS_RECORDED)
        json_array_remove(rows, json_array_size(rows) - 1);
    json_object_set(fault->details, "rows", rows);
    return TRUE;
}

static gboolean probe(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen,
                      GError **error G_GNUC_UNUSED) {
    g_string_printf(seen, "the server ran it; rows: %zu", ((SqlStep *)fault->state)->rows);
    return TRUE;
}

const FaultKind fault_sql = {
    .name = "sql",
    .summary = "run statements on an instance, and compare their rows with the expected ones",
    .traits = TRAIT_STAGING | TRAIT_RUNS_SQL,
    .keys = STRV(QUERY_KEYS),
    .state_size = sizeof(SqlStep),
    .each_node = TRUE,
    .plan = plan,
    .apply = apply,
    .probe = probe,
};
