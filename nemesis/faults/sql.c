/* `sql`: statements on one instance. They run under the clients' account, which is no superuser,
 * so that a scenario cannot reach a shell or a file. */
#include "nemesis/operation.h"
#include "nemesis/quantity.h"

enum { ROWS_RECORDED = 20 };

typedef struct {
    Micros timeout;
    size_t rows;
} Statement;

static gboolean plan(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    Statement *statement = fault->state;
    const Yaml *run = yaml_require(fault->args, "run", error);
    statement->timeout = SECONDS(10);
    if (!run || !yaml_text(run, &fault->statement, error) ||
        !quantity_duration(yaml_get(fault->args, "timeout"), MILLIS(100), SECONDS(3600),
                           &statement->timeout, error))
        return FALSE;
    if (!fault->statement[strspn(fault->statement, " \t\r\n")])
        return yaml_error(run, error, "'run' needs a statement");
    g_string_printf(fault->text, "run SQL on %s", fault->node->name);
    return operation_possible(fault, TRUE, error);
}

static gboolean apply(Fault *fault, GError **error) {
    Statement *statement = fault->state;
    g_autoptr(json_t) rows = operation_sql(fault, fault->node, fault->deployment->login,
                                           fault->statement, statement->timeout, error);
    if (!rows)
        return FALSE;
    statement->rows = json_array_size(rows);
    while (json_array_size(rows) > ROWS_RECORDED)
        json_array_remove(rows, json_array_size(rows) - 1);
    json_object_set(fault->details, "rows", rows);
    return TRUE;
}

static gboolean probe(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen,
                      GError **error G_GNUC_UNUSED) {
    g_string_printf(seen, "the server ran it; rows: %zu", ((Statement *)fault->state)->rows);
    return TRUE;
}

const FaultKind fault_sql = {
    .name = "sql",
    .summary = "run statements on an instance, as the clients' unprivileged user",
    .traits = TRAIT_STAGING | TRAIT_RUNS_SQL,
    .keys = STRV("run", "timeout"),
    .state_size = sizeof(Statement),
    .each_node = TRUE,
    .plan = plan,
    .apply = apply,
    .probe = probe,
};
