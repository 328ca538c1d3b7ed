/* From a description to its row among the stacks. */
#include "common/file.h"
#include "stacks/operator/operator.h"
#include "stacks/postgres/timeline.h"

typedef struct {
    Stack stack;
    Operator *op;
} Row;

static const Option options[] = {PODS_IMAGE_OPTION, {0}};

Stack *operator_stack_new(const Yaml *root, const char *stack_name, GError **error) {
    static GSList *made;
    Operator *op = operator_new(root, error);
    if (!op)
        return NULL;
    op->stack_name = arena_text(op->arena, stack_name);
    Row *row = g_new(Row, 1);
    *row = (Row){{.name = op->name,
                  .site = "kind",
                  .summary = op->summary,
                  .clusters = arena_printf(op->arena, "stacks/%s/clusters", op->name),
                  .api_group = op->group,
                  .options = options,
                  .parts = op->parts,
                  .rewind_pattern = "pg_rewind",
                  .plan = operator_plan,
                  .deploy = operator_deploy,
                  .read_settings = operator_read_settings,
                  .claims = operator_claims,
                  .converged = operator_converged,
                  .diverged = op->strands_standbys ? timeline_find_diverged : NULL,
                  .collect = operator_collect,
                  .destroy = operator_destroy,
                  .recreate = pods_recreate,
                  .delete_pod = pods_delete_pod,
                  .cordon = pods_cordon,
                  .place_operator = operator_place},
                 op};
    operator_add_operations(op, &row->stack);
    made = g_slist_prepend(made, row);
    return &row->stack;
}

Stack *operator_stack_shipped(const char *name) {
    g_autofree char *folder = g_strconcat("stacks/", name, NULL);
    g_autofree char *path = g_strconcat(folder, "/operator.yaml", NULL);
    g_autoptr(GBytes) text = shipped_read(path);
    g_autoptr(Yaml) root = text ? yaml_load_named("operator", folder, "operator", NULL) : NULL;
    return root ? operator_stack_new(root, name, NULL) : NULL;
}

const Operator *operator_of(const Stack *stack) {
    return stack->claims == operator_claims ? ((const Row *)stack)->op : NULL;
}
